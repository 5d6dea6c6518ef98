"""Follow what people do around tasks: their remarks, merges, refusals and reverts."""

from loopwright.models.facts import News
from loopwright.models.state import TaskRecord
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.plan.auto_merge import await_merge, reverts
from loopwright.stages.transaction import Draft
from loopwright.tasks import feedback, lifecycle


def follow(context: Context, rules: Rules, draft: Draft) -> None:
    """What is said while a task is at work stays unread until it is free, and so is never lost."""
    free = (record for record in draft.state.tasks.values() if lifecycle.is_free(record, context.run))
    records = [record for record in free if record.status != "done" and record.task.kind == "change"]
    all_news = context.forge.follow(records, rules.commit)
    draft.state, entries = reverts(context, rules, draft.state)
    draft.entries += entries
    draft.events += [f"{entry.task}: its change was reverted." for entry in entries]
    for record in records:
        news = all_news.get(record.task.id, News())
        if record.open_pull and news.pull and news.pull.state != "open":
            draft.state, entry = feedback.end_pull(
                draft.state, record, record.open_pull, news, context.moment()
            )
            draft.entries.append(entry)
            draft.events.append(f"{record.task.name}: its pull request was {entry.event}.")
            continue
        if news.is_withdrawn and not record.open_pull:
            draft.state = draft.state.with_record(lifecycle.withdrawn(record, context.moment()))
            continue
        record = _hear(context, draft, record, news)
        if record.status == "review" and (pull := record.open_pull) and news.pull:
            if levels.may_merge(draft.state, rules.config, record.task.loop):
                record = await_merge(context, rules, draft.state, record, pull, news)
            else:
                record = record.replace(pull=pull.replace(missing=[], merge_due=False))
        draft.state = draft.state.with_record(record)


def _hear(context: Context, draft: Draft, before: TaskRecord, news: News) -> TaskRecord:
    moment = context.moment()
    record = feedback.hear(before, news, moment)
    for remark in record.remarks:
        if remark.id in news.read and record.round > 1:
            entry = moment.entry(record.task, "feedback", round=record.round, reason=remark.text[:1000])
            draft.entries.append(entry.replace(approved_by=remark.author))
            draft.events.append(f"{record.task.name}: feedback from {remark.author}.")
    return record
