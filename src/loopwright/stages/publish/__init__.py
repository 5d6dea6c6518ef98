"""Bring the forge up to date with the records that this run owes it: pull requests, labels and comments."""

from contextlib import suppress
from dataclasses import dataclass, field

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Publication
from loopwright.models.reasons import NoteCode
from loopwright.models.state import State, TaskRecord
from loopwright.policy import levels
from loopwright.render.markdown import inline
from loopwright.render.task_status import status_comment, task_status
from loopwright.stages.context import Context, Rules
from loopwright.stages.publish.merge_blockers import merge_blockers
from loopwright.stages.publish.overlaps import note_overlaps, shared_files
from loopwright.stages.publish.push import push_publication
from loopwright.stages.publish.slack import notify
from loopwright.stages.transaction import commit_state
from loopwright.tasks import backoff, transitions
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.publishing import Published, after_publishing
from loopwright.tasks.waiting import notification_key


@dataclass
class _Delivery:
    """How far one record has come. What is done is recorded even if a later step fails."""

    before: TaskRecord
    after: TaskRecord
    entries: list[LedgerEntry] = field(default_factory=list)


def publish(context: Context, rules: Rules, state: State) -> tuple[State, list[LoopError]]:
    """Deliver each record that this run owes. What fails stays owed, and stops no other task."""
    deliveries, errors = [], []
    for record in list(state.tasks.values()):
        if not record.delivery or record.delivery.run != context.run:
            continue
        if record.intent and (hold := levels.hold_on(state, rules.config, record.task)):
            context.say(f"{record.task.name}: kept and not published, because {hold}.")
            continue
        deliveries.append(delivery := _Delivery(record, record))
        try:
            if record.intent:
                _publish_patch(context, rules, state, record.intent, delivery)
            if delivery.after.delivery:
                delivery.after = _show_status(context, rules, state, delivery.after)
        except LoopError as error:
            errors.append(error)
        state = state.with_record(delivery.after)
    try:
        return _record(context, rules, state, deliveries), errors
    except LoopError as error:
        return state, [*errors, error]


def _publish_patch(
    context: Context, rules: Rules, state: State, publication: Publication, delivery: _Delivery
) -> None:
    task = delivery.before.task
    result = push_publication(context, rules, delivery.before, publication)
    delivery.after, delivery.entries = after_publishing(delivery.before, result, context.run_at())
    if not isinstance(result, Published):
        context.say(f"{task.name}: not published. {delivery.after.note}")
        return
    context.say(f"{task.name}: published on {task.branch} ({publication.account.verdict}): {result.pull.url}")
    if phase_of(delivery.after) is Phase.IN_REVIEW and levels.may_merge(state, rules.config, task.loop):
        # Whose turn it is depends on what blocks the merge, and people are told that next.
        updates = context.forge.task_updates([delivery.after], rules.commit)[task.id]
        blockers = merge_blockers(context, rules, delivery.after, updates)
        delivery.after = transitions.set_merge_blockers(delivery.after, blockers)


def _show_status(context: Context, rules: Rules, state: State, record: TaskRecord) -> TaskRecord:
    """Update the label and the comment, and delete the branch of a pull request that has ended."""
    forge, task, phase = context.forge, record.task, phase_of(record)
    if phase is Phase.IN_REVIEW:
        note_overlaps(context, state.with_record(record), record)
    if record.note_code is NoteCode.FIXED_ELSEWHERE and record.pull:
        forge.close_pull(record.pull, inline(record.note))
    if (phase is Phase.DONE or task.goal) and record.pull and not record.open_pull and not task.theirs:
        # A branch that cannot be deleted now is left for `loopwright clean`.
        with suppress(LoopError):
            forge.push_work(task.branch, None, record.pull.commit)
    if task.kind == "change":
        status = task_status(state, rules.config, record, context.clock())
        trouble = backoff.waiting_on(state, task, context.clock()) if phase is Phase.QUEUED else None
        comment = status_comment(record, rules.config, status, context.apply_command(task.id), trouble)
        has_met_it = bool(trouble and task.id in trouble.tasks)
        is_reached = bool(task.number) and record.note_code is NoteCode.GOAL_REACHED
        forge.announce(record, comment, needs_help=phase is Phase.BLOCKED or has_met_it or is_reached)
    return transitions.mark_delivered(record, notification_key(state, rules.config, record))


def _record(context: Context, rules: Rules, shown: State, deliveries: list[_Delivery]) -> State:
    """Store what was delivered, and then notify. `shown` is the state that the forge now shows."""
    recorded: list[_Delivery] = []

    def decide(stored: Stored) -> StateUpdate | None:
        tasks = stored.state.tasks
        recorded[:] = [
            each for each in deliveries if tasks.get(each.before.task.id) == each.before != each.after
        ]
        if not recorded:
            return None
        after = {each.after.task.id: each.after for each in recorded}
        state = stored.state.replace(tasks=tasks | after)
        for task_id, record in after.items():
            # Another run has published meanwhile, so a note is still owed.
            if shared_files(state, task_id).keys() - shared_files(shown, task_id).keys():
                state = state.with_record(transitions.owe_delivery(record, context.run_at()))
        entries = [entry for each in recorded for entry in each.entries]
        return StateUpdate(state, f"Deliver {', '.join(after)}", context.clock(), entries)

    if all(each.after == each.before for each in deliveries):
        return shown
    state = commit_state(context, rules.config, decide)
    for each in recorded:
        if each.after.told not in (None, each.before.told):
            notify(context, each.after.task, task_status(shown, rules.config, each.after, context.clock()))
    return state
