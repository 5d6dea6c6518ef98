"""L3: merge a pull request that nothing blocks, bring an outdated one up to date, and notice reverts."""

from collections.abc import Callable, Iterable

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.facts import TaskUpdates
from loopwright.models.ledger import LedgerEntry
from loopwright.models.paths import STATE_MD
from loopwright.models.pulls import Pull
from loopwright.models.reasons import MergeCode
from loopwright.models.state import State, TaskRecord
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.publish.merge_blockers import merge_blockers
from loopwright.stages.transaction import commit_state
from loopwright.tasks import auto_merge, feedback, transitions
from loopwright.tasks.claims import Scope
from loopwright.tasks.phase import Phase, is_busy, phase_of
from loopwright.tasks.pull_endings import notice_reverts
from loopwright.workspace.changes import changes_between

_COMMITS_SEARCHED = 200


def merge_one(context: Context, rules: Rules, scope: Scope) -> list[str]:
    """Merge at most one, since each merge outdates the proofs of the rest. Returns what happened."""
    if not any(loop and loop.level == "L3" for loop in rules.config.loops.values()):
        return []
    state = context.store.read().state
    in_scope = (record for record in state.tasks.values() if scope.covers(record.task))
    if not (chosen := _first_mergeable(context, rules, state, in_scope)):
        return []
    run_at = context.run_at()
    state = _commit(context, rules, chosen, lambda record: transitions.begin_merge(record, run_at))
    record = state.tasks.get(chosen.task.id)
    if not (record and record.pull and record.pull.merge_due and context.run.id in record.pull.merge_runs):
        return []
    # Everything is read once more, so that the merge follows its conditions at once.
    if not _first_mergeable(context, context.rules(), state, [transitions.cancel_merge(record, run_at)]):
        _commit(context, rules, record, lambda record: transitions.cancel_merge(record, run_at))
        return []
    try:
        context.forge.merge(record.task, record.pull)
    except LoopError as error:
        if error.is_transient:
            # The answer may be all that was lost. If not, the next tick tries again.
            return [f"{record.task.name}: its merge is not confirmed. {error.cause}"]
        refusal = MergeCode.MERGE_REFUSED.reason(cause=error.cause.rstrip("."))
        _commit(context, rules, record, lambda record: transitions.cancel_merge(record, run_at, refusal))
        return [f"{record.task.name}: not merged. {error.cause}"]
    return [f"{record.task.name}: merged."]


def find_reverts(context: Context, rules: Rules, state: State) -> tuple[State, list[LedgerEntry]]:
    if not state.landed:
        return state, []
    mirror = context.forge.mirror
    mirror.deepen(rules.commit, _COMMITS_SEARCHED)
    messages = mirror.word("log", f"-{_COMMITS_SEARCHED}", "--format=%B", rules.commit)
    return notice_reverts(state, messages, context.run_at())


def await_merge(
    context: Context, rules: Rules, state: State, record: TaskRecord, updates: TaskUpdates
) -> TaskRecord:
    """Record what blocks the merge. If only the base has moved, queue the patch to be proven again."""
    pull, view = record.open_pull, updates.pull
    assert pull and view
    blockers = merge_blockers(context, rules, record, updates)
    is_stuck = view.conflicted and view.head == pull.commit and not updates.is_withdrawn
    if (not blockers or is_stuck) and _is_outdated(context, rules, record, pull):
        if pull.refreshes >= auto_merge.MOST_REFRESHES:
            blockers.append(MergeCode.BASE_KEEPS_MOVING.reason(times=pull.refreshes))
        elif any(map(_is_being_reproved, state.tasks.values())):
            blockers.append(MergeCode.WAITS_FOR_UPDATE.reason())
        else:
            return transitions.refresh(record, context.run_at())
    was_refused = not blockers and not auto_merge.may_try(pull, context.clock())
    return record if was_refused else transitions.set_merge_blockers(record, blockers)


def _is_being_reproved(record: TaskRecord) -> bool:
    return record.step == "reprove" and record.status in ("queued", "working")


def _first_mergeable(
    context: Context, rules: Rules, state: State, records: Iterable[TaskRecord]
) -> TaskRecord | None:
    """The pull request that has waited longest, of those that nothing blocks."""
    waiting = [
        record
        for record in sorted(records, key=lambda record: record.since)
        if _is_waiting(record) and not is_busy(record)
        if record.open_pull and auto_merge.may_try(record.open_pull, context.clock())
        if levels.may_merge(state, rules.config, record.task.loop)
    ]
    all_updates = context.forge.task_updates(waiting, rules.commit)
    for record in waiting:
        pull, updates = record.open_pull, all_updates.get(record.task.id, TaskUpdates())
        if not pull or not updates.pull or updates.pull.state != "open":
            continue
        listening = feedback.Listening.of(rules.config, record, may_read=False)
        read = feedback.read_comments(record, updates, context.run_at(), listening)
        if phase_of(read) is not Phase.IN_REVIEW or merge_blockers(context, rules, read, updates):
            continue
        if _is_outdated(context, rules, record, pull):
            continue
        # A revert can put the base back as it was, and then outdates nothing.
        if levels.may_merge(find_reverts(context, rules, state)[0], rules.config, record.task.loop):
            return None if context.forge.pause_label() else record
    return None


def _is_outdated(context: Context, rules: Rules, record: TaskRecord, pull: Pull) -> bool:
    mirror = context.forge.mirror
    tip = mirror.fetch(record.task.target) if record.task.target else rules.commit
    return not tip or any(change.names != (STATE_MD,) for change in changes_between(mirror, pull.base, tip))


def _commit(
    context: Context, rules: Rules, record: TaskRecord, transition: Callable[[TaskRecord], TaskRecord]
) -> State:
    """Store the transition, unless another run has meanwhile taken this commit out of review."""

    def decide(stored: Stored) -> StateUpdate | None:
        now = stored.state.tasks.get(record.task.id)
        if not now or not _is_waiting(now) or not (now.pull and record.pull):
            return None
        if now.pull.commit != record.pull.commit:
            return None
        return StateUpdate(stored.state.with_record(transition(now)), f"Merge {now.task.id}", context.clock())

    return commit_state(context, rules.config, decide)


def _is_waiting(record: TaskRecord) -> bool:
    return phase_of(record) in (Phase.IN_REVIEW, Phase.MERGING)
