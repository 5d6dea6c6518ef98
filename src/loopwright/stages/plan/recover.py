"""Take over what runs that have ended left unfinished."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache

from loopwright.errors import LoopError
from loopwright.models.state import Claim, Lease, Run, TaskRecord
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.publish.actions import is_action_held
from loopwright.stages.settle.close_claim import ClosedClaim, close
from loopwright.stages.transaction import Transaction
from loopwright.tasks import transitions

_SALVAGE_TIME = timedelta(days=1)
"""How long after its lease a claim is kept while its results cannot be fetched."""


def recover(context: Context, rules: Rules, transaction: Transaction) -> None:
    """Close dead runs' claims, and take over their deliveries and actions. A failure stops no other."""
    run_at = context.run_at()

    @cache
    def has_ended(run: Run) -> bool:
        if run.id == run_at.run.id:
            return run.attempt < run_at.run.attempt
        return not context.forge.is_running(run)

    def is_dead(lease: Lease) -> bool:
        return lease.deadline < run_at.now or has_ended(lease.run)

    def is_held(record: TaskRecord) -> bool:
        return bool(record.intent and levels.hold_on(transaction.state, rules.config, record.task))

    _take_over_actions(context, transaction, is_dead)
    for record in transaction.state.tasks.values():
        try:
            if claim := record.claim:
                # A configuration that is only being tried out must not judge real work.
                if (claim.trial or context.mode.keeps_results) and is_dead(claim.lease):
                    outcome = _salvage(context, rules, transaction, record, claim).booked.outcome
                    transaction.events.append(
                        f"{record.task.name}: recovered from a run that ended early: {outcome}."
                    )
            elif record.delivery and not is_held(record) and is_dead(record.delivery):
                transaction.state = transaction.state.with_record(transitions.owe_delivery(record, run_at))
        except LoopError as error:
            transaction.errors.append(error)


def _take_over_actions(context: Context, transaction: Transaction, is_dead: Callable[[Lease], bool]) -> None:
    state, lease = transaction.state, context.run_at().lease
    if not context.mode.keeps_results:
        return
    try:
        actions = [
            each.replace(lease=lease) if not is_action_held(state, each) and is_dead(each.lease) else each
            for each in state.actions
        ]
        transaction.state = state.replace(actions=actions)
    except LoopError as error:
        transaction.errors.append(error)


def _salvage(
    context: Context, rules: Rules, transaction: Transaction, record: TaskRecord, claim: Claim
) -> ClosedClaim:
    try:
        scratch = context.artifacts / "recovered"
        saved = context.forge.saved_artifacts(claim.lease.run, record.task.id, scratch)
        return close(context, rules, transaction, record, claim, saved)
    except LoopError:
        if context.clock() < claim.lease.deadline + _SALVAGE_TIME:
            raise
        return close(context, rules, transaction, record, claim, context.artifacts / "nothing")
