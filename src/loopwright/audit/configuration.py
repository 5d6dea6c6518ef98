"""loop.yaml and gate.yaml load, and all that they name exists."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from loopwright.agents.engines import given_up
from loopwright.audit.findings import Found, Problem, Unchecked, some
from loopwright.audit.subject import MISNAMED, Subject, is_set_up
from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.loops.loop_md import LOOP_MD
from loopwright.loops.loop_md.drift import disagreements
from loopwright.loops.prompted import read_prompt
from loopwright.loops.slash_commands import expanded
from loopwright.models.agents import Role
from loopwright.models.config import CONFIG_FILE
from loopwright.models.gate import GATE_FILE
from loopwright.models.load import load_gate
from loopwright.models.loops import Level
from loopwright.models.yaml_text import MAX_BYTES
from loopwright.policy.prices import pricing_of


def is_valid(subject: Subject) -> Found:
    files = subject.files
    misnamed = {wrong: right for wrong, right in MISNAMED.items() if wrong in files and right not in files}
    yield from (
        Problem(f"{wrong} is not read.", f"Rename it to {right}.") for wrong, right in misnamed.items()
    )
    if not (misnamed or is_set_up(files)):
        yield Problem("Loopwright is not set up here.", "Run `loopwright init`.")
    for findings in (_in_gate(subject), _in_config(subject)):
        try:
            yield from findings
        except LoopError as error:
            yield Problem(error.cause, error.fix)
    if subject.uncommitted:
        cause = f"Not on {subject.branch} yet: {some(subject.uncommitted)}."
        how = "Commit" if subject.is_local else "Commit and push"
        yield Problem(cause, f"{how} once the rest is in order: the loop reads only {subject.branch}.")


def _in_gate(subject: Subject) -> Found:
    notes: list[str] = []
    load_gate(subject.files.get(GATE_FILE), warn=notes.append)
    yield from notes


def _in_config(subject: Subject) -> Found:
    config = load_config(subject.files.get(CONFIG_FILE))
    if not config.loops:
        yield Problem(f"{CONFIG_FILE} has no loop.", "Add `daily-triage:` under `loops`.")
    for loop in (loop for loop in config.loops.values() if loop and (loop.prompt or loop.file)):
        if prompt := loop.prompt or read_prompt(subject.forge.mirror, subject.commit, loop.file or ""):
            expanded(subject.forge.mirror, subject.commit, prompt)
        else:
            yield Problem(f"The prompt {loop.file} is missing or empty.", "Write it, and commit it.")
    agents = (each.agents.playing(role) for each in config.for_every_loop for role in get_args(Role))
    for model in dict.fromkeys(model for agent in agents if agent.uses_a_model for model in agent.models):
        try:
            pricing_of(model, config.prices)
        except LoopError as error:
            yield Problem(error.cause, error.fix, "L2")


def warnings(subject: Subject, level: Level) -> Iterator[str]:
    with suppress(Unchecked):
        promises: dict[tuple[str, str], list[str]] = {}
        for loss in given_up(subject.config):
            promises.setdefault((loss.setting, loss.why), []).append(loss.promise)
        for (setting, why), lost in promises.items():
            yield f"`{setting}` in {CONFIG_FILE} gives up: {', '.join(lost)}. {why}"
        page = (subject.forge.mirror.read(subject.commit, LOOP_MD) or b"")[:MAX_BYTES]
        for how in disagreements(page.decode("utf-8-sig", errors="replace"), subject.config, subject.caller):
            yield f"{how}. Only {CONFIG_FILE} counts, so change whichever is out of date."
        # At L0 nothing runs, which the next steps already say.
        for name, loop in subject.config.loops.items():
            if loop and loop.level > level > "L0":
                yield f"{name} is set to {loop.level}, and only what {level} needs was shown to hold."
