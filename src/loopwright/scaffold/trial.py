"""Try the suggestions in the sandbox, so that a linter which is already red does not block every patch."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from loopwright.ecosystems import from_all
from loopwright.ecosystems.project import Sourced
from loopwright.ecosystems.versions import Pin
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE
from loopwright.models.verify import Verify
from loopwright.proof.baseline import run_baseline
from loopwright.proof.diagnosis import diagnosis_of
from loopwright.proof.verification import StepRun, is_linter
from loopwright.scaffold.adopt import Adoption
from loopwright.scaffold.config_text import config_text
from loopwright.scaffold.suggestions import Suggested
from loopwright.text.console import printable
from loopwright.text.names import listed
from loopwright.workspace.installed import find
from loopwright.workspace.preparation import prepared


def is_installed(environ: Mapping[str, str], tool: str, version: str) -> bool:
    return find(Pin(tool, version, CONFIG_FILE), environ) is not None


def tried(
    clone: Clone, suggested: Suggested, environ: Mapping[str, str], say: Callable[[str], None]
) -> Suggested:
    """The suggestions after one run on the default branch, with a note of how each command did."""
    try:
        runs = _runs(clone, suggested, environ, say)
    except LoopError as error:
        failed = replace(suggested, results=[f"{error.cause}\n{error.fix}"])
        present = {
            tool: each
            for tool, each in suggested.toolchains.items()
            if is_installed(environ, tool, each.value)
        }
        if not (
            absent := [
                f"{tool} {each.value}" for tool, each in suggested.toolchains.items() if tool not in present
            ]
        ):
            return failed
        # Not every version can be downloaded, and the one at hand often does as well.
        note = f"CI uses {listed(absent)}, with which the set-up failed here. It is left out of `toolchains`."
        suggested = replace(suggested, toolchains=present, notes=[*suggested.notes, note])
        try:
            runs = _runs(clone, suggested, environ, say)
        except LoopError:
            return failed
    if (second := suggested.second_choice) and not _tests_pass(runs):
        # A release that is newer than the project can break a test, and CI vouches for the others too.
        with suppress(LoopError):
            if _tests_pass(again := _runs(clone, second, environ, say)):
                note = f"Tests fail here with {_versions(suggested)}, so CI's {_versions(second)} is used."
                suggested, runs = replace(second, notes=[*second.notes, note]), again
    steps = [
        Sourced(step, each.source)
        for each, run in zip(suggested.verify, runs, strict=True)
        if (step := kept(run))
    ]
    return replace(suggested, verify=steps, results=list(map(_result, runs)))


def _tests_pass(runs: Sequence[StepRun]) -> bool:
    return all(run.green or is_linter(run.step) for run in runs)


def _versions(suggested: Suggested) -> str:
    return listed(f"{tool} {each.value}" for tool, each in suggested.toolchains.items())


def _runs(
    clone: Clone, suggested: Suggested, environ: Mapping[str, str], say: Callable[[str], None]
) -> list[StepRun]:
    config = load_config(config_text(Adoption({}), suggested).encode())
    commit = clone.commit_of(f"refs/heads/{clone.default_branch()}")
    with prepared(clone.git, commit, config, environ, threading.Event(), say=say) as checkout:
        return run_baseline(checkout, config, None)


def kept(run: StepRun) -> Verify | None:
    """The step to keep. A red linter may not get worse, or goes if its complaints cannot be counted."""
    if run.green or not is_linter(run.step):
        return run.step
    output = printable(run.done.output)
    counts = {
        each: len(re.findall(each, output, re.MULTILINE)) for each in from_all(lambda each: each.complaints)
    }
    pattern = max(counts, key=counts.__getitem__)
    if not counts[pattern] or run.done.code in (None, 126, 127):
        return None
    # Any other exit status, such as a crash's, still fails.
    return run.step.replace(run=f"{run.step.run} || test $? = {run.done.code}", ratchet=pattern)


def _result(run: StepRun) -> str:
    command, step = listed([run.step.run]), kept(run)
    if not step:
        return f"{command} already fails, and was left out."
    if step != run.step:
        count = replace(run, step=step).ratchet_count
        return (
            f"{command} already fails, so it got a `ratchet`: its count of complaints, {count}, may not grow."
        )
    if found := diagnosis_of(run):
        return f"{found.cause}\n{found.fix}"
    return f"{command} passes" + (f", with {len(run.named('passed')):,} tests." if run.cases else ".")
