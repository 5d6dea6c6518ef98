"""Follow what people do around tasks: their remarks, merges, refusals and reverts."""

from loopwright.models.facts import TaskUpdates
from loopwright.models.state import TaskRecord
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.plan.auto_merge import await_merge, reverts
from loopwright.stages.transaction import Transaction
from loopwright.tasks import feedback, lifecycle


def sync_pulls(context: Context, rules: Rules, transaction: Transaction) -> None:
    """What is said while a task is at work stays unread until it is free, and so is never lost."""
    free = (record for record in transaction.state.tasks.values() if lifecycle.is_free(record, context.run))
    records = [record for record in free if record.status != "done" and record.task.kind == "change"]
    all_updates = context.forge.task_updates(records, rules.commit)
    transaction.state, entries = reverts(context, rules, transaction.state)
    transaction.entries += entries
    transaction.events += [f"{entry.task}: its change was reverted." for entry in entries]
    for record in records:
        updates = all_updates.get(record.task.id, TaskUpdates())
        if record.open_pull and updates.pull and updates.pull.state != "open":
            transaction.state, entry = feedback.end_pull(
                transaction.state, record, record.open_pull, updates, context.run_at()
            )
            transaction.entries.append(entry)
            transaction.events.append(f"{record.task.name}: its pull request was {entry.event}.")
            continue
        if updates.is_withdrawn and not record.open_pull:
            transaction.state = transaction.state.with_record(lifecycle.withdrawn(record, context.run_at()))
            continue
        record = _hear(context, transaction, record, updates)
        if record.status == "review" and (pull := record.open_pull) and updates.pull:
            if levels.may_merge(transaction.state, rules.config, record.task.loop):
                record = await_merge(context, rules, transaction.state, record, pull, updates)
            else:
                record = record.replace(pull=pull.replace(missing=[], merge_due=False))
        transaction.state = transaction.state.with_record(record)


def _hear(context: Context, transaction: Transaction, before: TaskRecord, updates: TaskUpdates) -> TaskRecord:
    run_at = context.run_at()
    record = feedback.read_comments(before, updates, run_at)
    for remark in record.remarks:
        if remark.id in updates.read and record.round > 1:
            entry = run_at.entry(record.task, "feedback", round=record.round, reason=remark.text[:1000])
            transaction.entries.append(entry.replace(approved_by=remark.author))
            transaction.events.append(f"{record.task.name}: feedback from {remark.author}.")
    return record
