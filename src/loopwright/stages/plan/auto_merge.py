"""L3: merge a pull request that has earned it, or say what it lacks."""

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.facts import TaskUpdates
from loopwright.models.ledger import LedgerEntry
from loopwright.models.paths import STATE_MD
from loopwright.models.pulls import Pull
from loopwright.models.state import State, TaskRecord
from loopwright.policy import levels
from loopwright.policy.gate import decide
from loopwright.render.markdown import inline
from loopwright.stages.context import Context, Rules
from loopwright.stages.transaction import commit_state
from loopwright.tasks import auto_merge, feedback, lifecycle
from loopwright.tasks.claims import Scope
from loopwright.workspace.changes import changes_between

_COMMITS_SEARCHED = 200
_BEGUN = "its merge was begun and has not finished, and is tried again a day later"


def merge_one(context: Context, rules: Rules, scope: Scope) -> list[str]:
    """At most one a tick, since each merge outdates the proofs of the rest. Returns what happened."""
    if not any(loop.level == "L3" for name in rules.config.loops if (loop := rules.config.loop(name))):
        return []
    if not (earned := _first_that_has_earned_it(context, rules, context.store.read().state, scope)):
        return []
    state = _amend(context, rules, earned, merge_due=True, merge_tried=context.clock(), missing=[_BEGUN])
    record = state.tasks.get(earned.task.id)
    # Everything is read once more, so that the merge follows its conditions at once.
    alone = state.replace(tasks={record.task.id: record.replace(pull=earned.pull)} if record else {})
    if not record or not record.pull or not record.pull.merge_due:
        return []
    if not _first_that_has_earned_it(context, context.rules(), alone, scope):
        _amend(context, rules, record, merge_due=False, merge_tried=None, missing=[])
        return []
    try:
        context.forge.merge(record.task, record.pull)
    except LoopError as error:
        # The answer may be all that was lost, so it stays due until the pull request is seen to be open.
        _amend(context, rules, record, missing=[error.cause.rstrip(".")])
        return [f"{record.task.name}: not merged. {error.cause}"]
    return [f"{record.task.name}: merged."]


def reverts(context: Context, rules: Rules, state: State) -> tuple[State, list[LedgerEntry]]:
    if not state.landed:
        return state, []
    mirror = context.forge.mirror
    mirror.deepen(rules.commit, _COMMITS_SEARCHED)
    messages = mirror.word("log", f"-{_COMMITS_SEARCHED}", "--format=%B", rules.commit)
    return feedback.notice_reverts(state, messages, context.run_at())


def await_merge(
    context: Context, rules: Rules, state: State, record: TaskRecord, pull: Pull, updates: TaskUpdates
) -> TaskRecord:
    assert updates.pull
    lacking = _lacking(context, rules, record, pull, updates)
    pull = pull.replace(merge_due=False)
    is_stuck = updates.pull.conflicted and updates.pull.head == pull.commit and not updates.is_withdrawn
    if (not lacking or is_stuck) and _is_outdated(context, rules, record, pull):
        if pull.refreshes >= auto_merge.MOST_REFRESHES:
            lacking.append(f"its base has moved {pull.refreshes} times while it waited")
        elif any(
            other.step == "reprove" and other.status in ("queued", "working")
            for other in state.tasks.values()
        ):
            lacking.append("it is outdated, and another pull request is brought up to date first")
        else:
            pull = pull.replace(refreshes=pull.refreshes + 1, missing=[], merge_tried=None)
            return context.run_at().move(
                record, "queued", "Bringing it up to date.", step="reprove", pull=pull
            )
    was_refused = not lacking and not auto_merge.may_try(pull, context.clock())
    return record.replace(pull=pull if was_refused else pull.replace(missing=lacking))


def _first_that_has_earned_it(
    context: Context, rules: Rules, state: State, scope: Scope
) -> TaskRecord | None:
    waiting = [
        record
        for record in sorted(state.tasks.values(), key=lambda record: record.since)
        if record.status == "review" and not lifecycle.is_busy(record) and scope.covers(record.task)
        if record.open_pull and auto_merge.may_try(record.open_pull, context.clock())
        if levels.may_merge(state, rules.config, record.task.loop)
    ]
    all_updates = context.forge.task_updates(waiting, rules.commit)
    for record in waiting:
        pull, updates = record.open_pull, all_updates.get(record.task.id, TaskUpdates())
        if not pull or not updates.pull or updates.pull.state != "open":
            continue
        heard = feedback.read_comments(record, updates, context.run_at())
        if heard.status != "review" or _lacking(context, rules, heard, pull, updates):
            continue
        if _is_outdated(context, rules, record, pull):
            continue
        # A revert can put the base back as it was, and then outdates nothing.
        if levels.may_merge(reverts(context, rules, state)[0], rules.config, record.task.loop):
            return None if context.forge.pause_label() else record
    return None


def _lacking(
    context: Context, rules: Rules, record: TaskRecord, pull: Pull, updates: TaskUpdates
) -> list[str]:
    assert updates.pull
    forge, config = context.forge, rules.config
    for commit in (pull.base, pull.commit):
        forge.mirror.fetch_commit(commit)
    changes = changes_between(forge.mirror, pull.base, pull.commit, context.secrets(config))
    terms = auto_merge.Terms(
        gate=decide(rules.gate, "auto-merge", changes),
        required_checks=config.required_checks,
        has_own_token=forge.publishes_as_itself,
        base_branch=record.task.target or forge.default_branch(),
        as_listed=inline,
    )
    waited = context.clock() - record.since
    return [*auto_merge.objections(record, updates), *auto_merge.missing(pull, updates.pull, terms, waited)]


def _is_outdated(context: Context, rules: Rules, record: TaskRecord, pull: Pull) -> bool:
    mirror = context.forge.mirror
    tip = mirror.fetch(record.task.target) if record.task.target else rules.commit
    return not tip or any(change.names != (STATE_MD,) for change in changes_between(mirror, pull.base, tip))


def _amend(context: Context, rules: Rules, record: TaskRecord, **changes: object) -> State:
    def amended(stored: Stored) -> StateUpdate | None:
        if stored.state.tasks.get(record.task.id) != record or not record.pull:
            return None
        state = stored.state.with_record(record.replace(pull=record.pull.replace(**changes)))
        return StateUpdate(state, f"Merge {record.task.id}", context.clock())

    return commit_state(context, rules.config, amended)
