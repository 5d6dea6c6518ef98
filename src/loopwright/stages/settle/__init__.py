"""settle: gate each patch, record the outcome, and only then publish."""

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.state import State
from loopwright.policy import levels
from loopwright.render.pages import dollars
from loopwright.stages.context import Context, RunReport, RunRequest
from loopwright.stages.publish import deliver
from loopwright.stages.settle.close_claim import close
from loopwright.stages.transaction import Transaction, commit_state
from loopwright.tasks import claims

MAX_CHAIN = 10


def settle(context: Context, request: RunRequest, cancelled: bool = False) -> RunReport:
    rules = context.rules()
    transaction = Transaction(State())

    def decide(stored: Stored) -> StateUpdate | None:
        nonlocal transaction
        transaction = Transaction(stored.state)
        for record in stored.state.tasks.values():
            # A settle job that is run again books what its earlier attempt left.
            if (claim := record.claim) and claim.lease.run.id == context.run.id:
                try:
                    judgement = close(
                        context, rules, transaction, record, claim, context.artifacts, cancelled
                    )
                except LoopError as error:
                    transaction.errors.append(error)
                    continue
                reason = "" if judgement.outcome == "trouble" else f" {judgement.reason}"
                cost = dollars(transaction.entries[-1].usd)
                transaction.events.append(
                    f"{record.task.name}: {judgement.outcome}, for {cost}.{reason}".strip()
                )
        if not transaction.entries:
            return None
        message = "Settle " + ", ".join(f"{entry.task} ({entry.outcome})" for entry in transaction.entries)
        return StateUpdate(
            transaction.state, message, context.clock(), transaction.entries, transaction.patches
        )

    state = commit_state(context, rules.config, decide)
    for event in transaction.events:
        context.say(event)
    if cancelled or context.trial or levels.is_disabled(context.environ):
        return RunReport(rules.config, state, events=transaction.events, errors=transaction.errors)
    try:
        state = state.replace(pause_label=context.forge.pause_label())
    except LoopError as error:
        return RunReport(rules.config, state, events=transaction.events, errors=[*transaction.errors, error])
    waiting = claims.ready(state, request.scope, context.run)
    more = any(not claims.obstacle(state, rules.config, record, context.clock()) for record in waiting)
    state, undelivered = deliver(context, rules, state)
    errors = transaction.errors + undelivered
    return RunReport(
        rules.config,
        state,
        events=transaction.events,
        errors=errors,
        more=more and bool(transaction.entries) and not errors,
    )


def chain(context: Context, request: RunRequest) -> None:
    """Start the next tick, so that a queue drains without waiting for cron."""
    if request.chain < MAX_CHAIN:
        narrowed = {"loop": request.loop, "issue": request.issue}
        inputs = {name: str(value) for name, value in narrowed.items() if value}
        context.forge.dispatch({"chain": str(request.chain + 1), **inputs})
