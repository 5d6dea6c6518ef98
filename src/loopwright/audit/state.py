"""The state is fresh, and agrees with the forge."""

from collections.abc import Iterator
from datetime import timedelta

from loopwright.audit.findings import Found, Problem, Unchecked, some
from loopwright.audit.subject import Subject
from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH, Store
from loopwright.loops.registry import loop_named
from loopwright.models.config import CONFIG_FILE
from loopwright.models.facts import TaskUpdates
from loopwright.models.state import State, TaskRecord
from loopwright.policy.levels import pause_on
from loopwright.policy.schedule.cadence import format_time, next_slot, timing_of
from loopwright.policy.schedule.callers import LATE
from loopwright.workspace.git import EMAIL

_HEARTBEAT = timedelta(days=1)


def _has_run(subject: Subject) -> bool:
    """Whether a loop has run. A workflow keeps its state on GitHub, so a clone without one shows nothing."""
    found = subject.forge.mirror.fetch(STATE_BRANCH) is not None
    if not found and subject.caller and isinstance(subject.github, LoopError):
        raise subject.github
    return found


def _how_to_run(subject: Subject) -> str:
    if isinstance(subject.github, LoopError):
        return "Run `loopwright run`."
    return "Start the workflow from the Actions tab, and read its log if it fails."


def is_fresh(subject: Subject) -> Found:
    config, store = subject.config, Store(subject.forge.mirror)
    state = State()
    if _has_run(subject):
        try:
            state = store.read().state
        except LoopError as error:
            yield Problem(error.cause, error.fix, "L1")
            return
    # A loop at L0 records nothing, so what it last recorded tells nothing.
    recording = [name for name in config.loops if (loop := config.loop(name)) and loop.level != "L0"]
    records = {name: state.loops[name] for name in recording if name in state.loops}
    if not recording:
        yield Problem("No loop is above L0, so there is no state.", f"Raise one to L1 in {CONFIG_FILE}.")
    elif not records:
        yield Problem("No loop has run yet.", _how_to_run(subject))
    slack = _HEARTBEAT + LATE + (subject.caller.longest_gap if subject.caller else timedelta())
    for name, record in records.items():
        settings = config.loop(name)
        assert settings
        due = next_slot(timing_of(settings, loop_named(name).every, record, record.last_run), record.last_run)
        if subject.now > due + slack:
            pause = pause_on(state, name)
            fix = f"End the pause: {pause}." if pause else _how_to_run(subject)
            yield Problem(f"{name} last ran at {format_time(record.last_run)}.", fix)


def _disagreements(subject: Subject, record: TaskRecord, updates: TaskUpdates) -> Iterator[str]:
    name, lease = record.task.name, record.claim.lease if record.claim else record.delivery
    if lease and (lease.deadline < subject.now or not subject.forge.is_running(lease.run)):
        yield f"{name} is held by a run that has ended"
    elif record.open_pull and updates.pull and updates.pull.state != "open":
        yield f"the pull request of {name} is {updates.pull.state}"
    elif updates.is_withdrawn:
        yield f"{name} is closed"


def agrees(subject: Subject) -> Found:
    forge, store = subject.forge, Store(subject.forge.mirror)
    if not _has_run(subject):
        raise Unchecked("There is no state yet.")
    stored = store.read()
    try:
        sum(1 for _ in store.ledger(stored, f"{subject.now:%Y-%m}"))
    except LoopError as error:
        yield Problem(error.cause, error.fix)
    records = [record for record in stored.state.tasks.values() if record.status != "done"]
    updates = forge.task_updates(records, subject.commit)
    found = [
        said for r in records for said in _disagreements(subject, r, updates.get(r.task.id, TaskUpdates()))
    ]
    if found:
        fix = f"The next tick catches up. {_how_to_run(subject)}"
        yield Problem(f"The state is behind: {some(found)}.", fix)
    known = {record.task.branch for record in stored.state.tasks.values()}
    ours = (
        pull for pull in forge.facts.open_pulls() if pull.branch.startswith("agent/") and not pull.from_fork
    )
    for pull in (pull for pull in ours if pull.branch not in known):
        forge.mirror.fetch_commit(pull.head)
        if forge.mirror.word("log", "-1", "--format=%ce", pull.head) == EMAIL:
            yield Problem(
                f"The loop opened #{pull.number}, and the state has no record of it.",
                "Merge or close it yourself: no tick will follow it.",
            )
