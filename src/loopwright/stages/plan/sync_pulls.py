"""Bring each task up to date with its issue and pull request: comments, merges, closings and reverts."""

from collections.abc import Sequence
from functools import partial

from loopwright.forge.state_branch import patch_path
from loopwright.loops.intake import with_actions
from loopwright.models.facts import TaskUpdates
from loopwright.models.forge_actions import PostComment
from loopwright.models.paths import MEMORY_MD
from loopwright.models.state import State, TaskRecord
from loopwright.policy import levels
from loopwright.render.markdown import Markdown
from loopwright.render.pages import page
from loopwright.stages.artifacts import sha256
from loopwright.stages.context import Context, Rules
from loopwright.stages.plan.auto_merge import await_merge, find_reverts
from loopwright.stages.plan.commands import act_on_command
from loopwright.stages.transaction import Transaction
from loopwright.tasks import clearance, feedback, memory, requests, rivals, thread, transitions
from loopwright.tasks.commands import verb_of
from loopwright.tasks.feedback import Listening
from loopwright.tasks.memory import Memory
from loopwright.tasks.phase import Phase, is_free, phase_of
from loopwright.tasks.pull_endings import end_pull, end_superseded
from loopwright.tasks.queue import take_in
from loopwright.tasks.waiting import is_reminder_due, notification_key, reviewers_of


def sync_pulls(context: Context, rules: Rules, transaction: Transaction, may_read: bool = True) -> None:
    """Apply what has happened to each task. Comments on a running task stay unread until it is free."""
    transaction.state, entries = requests.conclude(transaction.state, context.run_at())
    transaction.entries += entries
    records = [
        record
        for record in transaction.state.tasks.values()
        if record.task.kind == "change"
        and is_free(record, context.run)
        and phase_of(record) is not Phase.DONE
    ]
    all_updates = context.forge.task_updates(records, rules.commit)
    transaction.state, reverts = find_reverts(context, rules, transaction.state)
    transaction.entries += reverts
    transaction.events += [f"{entry.task}: its change was reverted." for entry in reverts]
    for record in records:
        updates = all_updates.get(record.task.id, TaskUpdates())
        _sync(context, rules, transaction, record, updates, Listening.of(rules.config, record, may_read))
        transaction.memories += memory.in_remarks(updates.remarks, record.task.name)
    if context.mode.keeps_results:
        transaction.edits[MEMORY_MD] = partial(
            _remembering, context, rules, transaction.state, transaction.memories
        )


def _remembering(
    context: Context, rules: Rules, state: State, said: Sequence[Memory], content: bytes | None
) -> bytes | None:
    if not content and not said:
        return content
    on_the_branch = context.forge.mirror.fields("ls-tree", "-r", "-t", "-z", "--name-only", rules.commit)
    in_pulls = (
        path for each in state.tasks.values() if each.open_pull for path in each.open_pull.account.files
    )
    return memory.updated(content, said, {*on_the_branch, *in_pulls})


def _sync(
    context: Context,
    rules: Rules,
    transaction: Transaction,
    record: TaskRecord,
    updates: TaskUpdates,
    listening: Listening,
) -> None:
    pull, view, run_at = record.open_pull, updates.pull, context.run_at()
    for remark in filter(verb_of, updates.remarks):
        act_on_command(context, rules, transaction, remark, record)
    if pull and view and view.state != "open":
        transaction.state, entry = end_pull(transaction.state, record, pull, updates, run_at)
        transaction.entries.append(entry)
        transaction.events.append(f"{record.task.name}: its pull request was {entry.event}.")
        return
    # A pull request that a person has pushed to is theirs to close.
    if pull and view and updates.fixed_by and view.head == pull.commit:
        record, entry = end_superseded(record, pull, updates.fixed_by, run_at)
        transaction.entries.append(entry)
        transaction.events.append(f"{record.task.name}: {record.note}")
    elif updates.is_withdrawn and not pull:
        record = transitions.withdraw(record, run_at)
    else:
        record = _read_comments(context, transaction, record, updates, listening)
        record = _with_the_issue(context, _with_ci(context, record, updates), updates)
    if phase_of(record) is Phase.IN_REVIEW and view:
        record = _sync_review(context, rules, transaction, record, updates)
    if phase_of(record) is Phase.IN_REVIEW:
        record = _reminded(context, rules, transaction, record)
    transaction.state = transaction.state.with_record(record)


def _read_comments(
    context: Context, transaction: Transaction, before: TaskRecord, updates: TaskUpdates, listening: Listening
) -> TaskRecord:
    run_at = context.run_at()
    record = feedback.read_comments(before, updates, run_at, listening)
    if unclear := feedback.sort_comments(before, updates.remarks, listening)[1]:
        transaction.state = take_in(transaction.state, [requests.reading_for(record, unclear)], run_at)
    taken = [remark for remark in record.remarks if remark.id in updates.read and record.round > 1]
    transaction.entries += feedback.entries_for(record, taken, run_at)
    transaction.events += [f"{record.task.name}: feedback from {remark.author}." for remark in taken]
    return record


def _with_ci(context: Context, record: TaskRecord, updates: TaskUpdates) -> TaskRecord:
    failing = updates.pull.failing if updates.pull else []
    if not record.open_pull or failing == record.open_pull.failing:
        return record
    record = transitions.set_failing_checks(record, failing)
    return transitions.owe_delivery(record, context.run_at()) if context.mode.publishes else record


def _with_the_issue(context: Context, record: TaskRecord, updates: TaskUpdates) -> TaskRecord:
    """Apply the gate's label, other people's work on the issue, and the rest of its thread."""
    run_at = context.run_at()
    if (label := updates.gate_label) and clearance.is_asked_for(record, label):
        patch = context.store.file(context.store.read(), patch_path(record.task.id))
        if patch and record.kept and sha256(patch) == record.kept.sha256:
            record = transitions.mark_read(record, [label.id])
            record = transitions.clear_gate(record, clearance.clearance_of(label, patch), run_at)
    record = rivals.after_seeing(record, updates.rivals, run_at)
    if phase_of(record) is Phase.QUEUED:
        record = transitions.set_quotes(record, *thread.quotes_for(record, updates.thread))
    return record


def _reminded(context: Context, rules: Rules, transaction: Transaction, record: TaskRecord) -> TaskRecord:
    state, pull = transaction.state, record.open_pull
    if not (pull and pull.number) or not is_reminder_due(state, rules.config, record, context.clock()):
        return record
    # Nothing but the characters of a login can be in these names.
    mentions = Markdown(" ".join(f"@{name}" for name in reviewers_of(rules.config, record.task)))
    reminder = PostComment(pull.number, "reminder", page("reminder", mentions=mentions))
    transaction.state = with_actions(state, record.task.loop, [reminder], context.run_at())
    return transitions.mark_reminded(record)


def _sync_review(
    context: Context, rules: Rules, transaction: Transaction, before: TaskRecord, updates: TaskUpdates
) -> TaskRecord:
    """Note what blocks the merge. If that or whose turn it is has changed, so must the issue's comment."""
    state, config = transaction.state, rules.config
    if levels.may_merge(state, config, before.task.loop):
        record = await_merge(context, rules, state, before, updates)
    else:
        record = transitions.set_merge_blockers(before, [])
    is_stale = record.pull != before.pull or notification_key(state, config, record) != record.told
    return (
        transitions.owe_delivery(record, context.run_at()) if is_stale and context.mode.publishes else record
    )
