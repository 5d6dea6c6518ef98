"""Take over what runs that have ended left unfinished."""

from functools import cache

from loopwright.documents.state import Lease, Run, TaskRecord
from loopwright.policy import autonomy
from loopwright.stages.closing import close
from loopwright.stages.context import Context, Rules
from loopwright.stages.tick import Draft


def recover(context: Context, rules: Rules, draft: Draft) -> None:
    moment = context.moment()

    @cache
    def has_ended(run: Run) -> bool:
        if run.id == moment.run.id:
            return run.attempt < moment.run.attempt
        return not context.forge.is_running(run)

    def is_dead(lease: Lease) -> bool:
        return lease.deadline < moment.now or has_ended(lease.run)

    def is_held(record: TaskRecord) -> bool:
        return bool(record.intent and autonomy.hold_on(draft.state, rules.config, record.task))

    for task_id, record in draft.state.tasks.items():
        if record.claim and is_dead(record.claim.lease):
            saved = context.forge.saved_artifacts(
                record.claim.lease.run, task_id, context.artifacts / "recovered"
            )
            outcome = close(context, rules, draft, record, record.claim, saved).outcome
            draft.events.append(f"{record.task.name}: recovered from a run that ended early: {outcome}.")
        elif record.delivery and not record.claim and not is_held(record) and is_dead(record.delivery):
            draft.state = draft.state.with_record(record.but(delivery=moment.lease))
