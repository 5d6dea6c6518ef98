"""Bring each task up to date with its issue and pull request: comments, merges, closings and reverts."""

from collections.abc import Sequence
from functools import partial

from loopwright.models.facts import TaskUpdates
from loopwright.models.paths import MEMORY_MD
from loopwright.models.state import State, TaskRecord
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.plan.auto_merge import await_merge, find_reverts
from loopwright.stages.transaction import Transaction
from loopwright.tasks import feedback, memory, transitions
from loopwright.tasks.memory import Memory
from loopwright.tasks.phase import Phase, is_free, phase_of
from loopwright.tasks.pull_endings import end_pull
from loopwright.tasks.waiting import notification_key


def sync_pulls(context: Context, rules: Rules, transaction: Transaction) -> None:
    """Apply what has happened to each task. Comments on a running task stay unread until it is free."""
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
        _sync(context, rules, transaction, record, all_updates.get(record.task.id, TaskUpdates()))
    remarks = (
        (record, all_updates[record.task.id].remarks) for record in records if record.task.id in all_updates
    )
    said = [each for record, some in remarks for each in memory.in_remarks(some, record.task.name)]
    if context.mode.keeps_results:
        transaction.edits[MEMORY_MD] = partial(_remembering, context, rules, transaction.state, said)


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
    context: Context, rules: Rules, transaction: Transaction, record: TaskRecord, updates: TaskUpdates
) -> None:
    state, pull = transaction.state, record.open_pull
    if pull and updates.pull and updates.pull.state != "open":
        transaction.state, entry = end_pull(state, record, pull, updates, context.run_at())
        transaction.entries.append(entry)
        transaction.events.append(f"{record.task.name}: its pull request was {entry.event}.")
        return
    if updates.is_withdrawn and not pull:
        record = transitions.withdraw(record, context.run_at())
    else:
        record = _read_comments(context, transaction, record, updates)
    if phase_of(record) is Phase.IN_REVIEW and updates.pull:
        record = _sync_review(context, rules, transaction, record, updates)
    transaction.state = state.with_record(record)


def _read_comments(
    context: Context, transaction: Transaction, before: TaskRecord, updates: TaskUpdates
) -> TaskRecord:
    run_at = context.run_at()
    record = feedback.read_comments(before, updates, run_at)
    for remark in record.remarks:
        if remark.id in updates.read and record.round > 1:
            entry = run_at.entry(record.task, "feedback", round=record.round, reason=remark.text[:1000])
            transaction.entries.append(entry.replace(approved_by=remark.author))
            transaction.events.append(f"{record.task.name}: feedback from {remark.author}.")
    return record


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
