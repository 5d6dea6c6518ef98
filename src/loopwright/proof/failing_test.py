"""Judge a patch that is meant to add a failing test, and nothing else."""

import re
from collections.abc import Sequence

from loopwright.ecosystems import is_manifest
from loopwright.models.config import Config
from loopwright.models.gate import Gate
from loopwright.models.reproductions import MAX_TEST_BYTES, SeenFailure
from loopwright.policy.gate import decide
from loopwright.proof.baseline import output_of
from loopwright.proof.comparison import newly_red
from loopwright.proof.crossed_trees import cross
from loopwright.proof.file_kinds import is_test_setting
from loopwright.proof.reports import CANNOT_LOAD, cannot_load
from loopwright.proof.step_runner import Clock, StepRunner, Worktree
from loopwright.proof.verification import StepRun, applies, is_linter, timeout_after
from loopwright.text.console import cut, printable
from loopwright.text.names import listed
from loopwright.text.secrets import Secrets
from loopwright.text.visible import without_invisibles
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.git import Git

_MOST_NAMES = 10
_LONGEST_OUTPUT = 2000
_COULD_NOT_RUN = (None, 126, 127)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!$)")


def objection_to(
    git: Git, config: Config, gate: Gate, secrets: Secrets, base: str, patch: bytes
) -> str | None:
    """Why the patch is not just a test that a person can read in full. It runs no code of the repository."""
    if not patch:
        return "No file is changed."
    if len(patch) > MAX_TEST_BYTES:
        return f"The patch has {len(patch):,} bytes, and the limit is {MAX_TEST_BYTES:,}."
    head = git.apply(base, patch)
    changes = changes_between(git, base, head, secrets)
    if not (decision := decide(gate, "commit", changes)).allowed:
        return decision.reason
    if odd := [each.path for each in changes if each.special_kind or each.status not in ("A", "M")]:
        return f"Only plain text files may be added or edited, and none moved or removed: {listed(odd)}."
    if not _is_readable(patch):
        return "The patch is not UTF-8, or adds characters that cannot be seen. Write those as escapes."
    tests_alone = cross(git, config, base, head, changes, ()).old_source
    others = {each.path for each in changes_between(git, tests_alone, head)}
    others |= {each.path for each in changes if is_test_setting(each.path) or is_manifest(each.path)}
    return f"Only tests may change, and not {listed(sorted(others))}." if others else None


def _is_readable(patch: bytes) -> bool:
    try:
        added = [line for line in patch.decode().split("\n") if line.startswith("+")]
    except UnicodeDecodeError:
        return False
    return all(without_invisibles(line) == line and not _CONTROL.search(line) for line in added)


def see_it_fail(
    checkout: Checkout, config: Config, baseline: Sequence[StepRun], patch: bytes
) -> SeenFailure | str:
    """What fails twice with the patch and did not on the base, or else why nothing counts."""
    head = checkout.git.apply(checkout.base, patch)
    paths = [change.path for change in changes_between(checkout.git, checkout.base, head)]
    worktree, clock, red = Worktree(checkout, paths), Clock(checkout, config), []
    for before in (run for run in baseline if applies(run.step, paths) and not is_linter(run.step)):
        runner = StepRunner(worktree, clock, checkout.base, before, head)
        after = runner.run(head, "the new test", timeout_after(before))
        if names := _failing_tests(before, after)[:_MOST_NAMES]:
            if not runner.stay_red(head, "the new test", names, runner.selectors(after, names)):
                return "There was no time to run the test again."
            if steady := [name for name in names if name not in runner.flaky]:
                return SeenFailure(names=[cut(name, 300) for name in steady], output=_output(after, steady))
            return f"The failure does not come every time: {listed(names)}."
        if newly_red(before, after):
            red.append(after)
    if red:
        why = "A test that does not load, compile or end shows nothing about the bug."
        return f"{why}\n\n{cut(output_of(red), _LONGEST_OUTPUT)}"
    return "With the new test, nothing fails under the `verify` commands that did not fail before."


def _failing_tests(before: StepRun, after: StepRun) -> list[str]:
    names = newly_red(before, after)
    if before.cases or after.cases:
        return [name for name in names if name in after.cases and not cannot_load(after.cases[name])]
    has_run = after.done.code not in _COULD_NOT_RUN and not CANNOT_LOAD.search(after.done.output)
    return names if has_run else []


def _output(run: StepRun, names: Sequence[str]) -> str:
    """The tests' own messages where the report has them, since the whole output may hold older failures."""
    messages = [run.cases[name].message.strip() for name in names if name in run.cases]
    said = "\n".join(dict.fromkeys(messages)) if messages and all(messages) else output_of([run])
    return cut(printable(said), _LONGEST_OUTPUT)
