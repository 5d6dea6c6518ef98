"""settle: gate each patch, record the outcome, and only then publish."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.ledger import LedgerEntry
from loopwright.models.state import State
from loopwright.policy import levels
from loopwright.render.pages import dollars
from loopwright.stages.context import Context, Rules, RunReport, RunRequest
from loopwright.stages.publish import publish
from loopwright.stages.publish.actions import perform_actions
from loopwright.stages.publish.reminders import with_reminders
from loopwright.stages.settle.close_claim import ClosedClaim, close
from loopwright.stages.transaction import Transaction, commit_state
from loopwright.tasks import claims, feedback, requests
from loopwright.tasks.phase import Phase, is_busy, phase_of

MAX_CHAIN = 10


@dataclass(frozen=True)
class Booking:
    """What closing a run's claims came to."""

    state: State
    closed: dict[str, ClosedClaim]
    """By task."""
    events: list[str]
    errors: list[LoopError]


def settle(context: Context, request: RunRequest, cancelled: bool = False) -> RunReport:
    rules = context.rules()
    booking = book_claims(context, rules, cancelled)
    state, events, errors = booking.state, booking.events, booking.errors
    if cancelled or not context.mode.publishes or levels.is_disabled(context.environ):
        return RunReport(rules.config, state, events=events, errors=errors)
    try:
        state = state.replace(pause_label=context.forge.pause_label())
    except LoopError as error:
        return RunReport(rules.config, state, events=events, errors=[*errors, error])
    waiting = claims.ready(state, request.scope, context.run)
    can_start = any(not claims.obstacle(state, rules.config, record, context.clock()) for record in waiting)
    state, unpublished = publish(context, rules, state)
    state, unperformed = perform_actions(context, rules, state)
    errors = errors + unpublished + unperformed
    more = bool(booking.closed) and not errors
    # Only its loop tells people the result of a bug report, and that runs in plan.
    has_a_result = any(each.results.reproduction for each in booking.closed.values())
    try:
        more = more and (can_start or has_a_result or _has_news(context, rules, state, booking.closed))
    except LoopError as error:
        more, errors = False, [error]
    return RunReport(rules.config, state, events=events, errors=errors, more=more)


def _has_news(context: Context, rules: Rules, state: State, task_ids: Iterable[str]) -> bool:
    """Whether people acted on these tasks while they ran. The ticks that they woke had to pass them by."""
    records = [
        record
        for record in filter(None, map(state.tasks.get, task_ids))
        if record.task.kind == "change" and phase_of(record) is not Phase.DONE and not is_busy(record)
    ]
    updates = context.forge.task_updates(records, rules.commit)
    return any(feedback.needs_a_tick(record, updates[record.task.id]) for record in records)


def book_claims(context: Context, rules: Rules, cancelled: bool = False) -> Booking:
    """Close this run's claims in one commit. A settle job that is run again books its earlier attempt's."""
    transaction, closed = Transaction(State()), dict[str, ClosedClaim]()

    def decide(stored: Stored) -> StateUpdate | None:
        nonlocal transaction, closed
        transaction, closed = Transaction(stored.state), {}
        for task_id, record in stored.state.tasks.items():
            if not (claim := record.claim) or claim.lease.run.id != context.run.id:
                continue
            try:
                closed[task_id] = close(
                    context, rules, transaction, record, claim, context.artifacts, cancelled
                )
            except LoopError as error:
                transaction.errors.append(error)
                continue
            if phase_of(record) is not Phase.AD_HOC:
                transaction.events.append(f"{record.task.name}: {_summary(closed[task_id].booked)}")
        if not closed:
            return None
        transaction.state, entries = requests.conclude(transaction.state, context.run_at())
        transaction.entries += entries
        transaction.state = with_reminders(transaction.state, context)
        outcomes = (f"{task_id} ({each.booked.outcome})" for task_id, each in closed.items())
        return transaction.as_update(f"Settle {', '.join(outcomes)}", context.clock())

    state = commit_state(context, rules.config, decide)
    for event in transaction.events:
        context.say(event)
    return Booking(state, closed, transaction.events, transaction.errors)


def _summary(entry: LedgerEntry) -> str:
    """An attempt in one line. The reason for trouble is left out, because it is reported as an error."""
    reason = "" if entry.outcome == "trouble" else entry.reason
    return f"{entry.outcome}, for {dollars(entry.usd)}. {reason}".strip()


def chain(context: Context, request: RunRequest) -> None:
    """Start the next tick, so that a queue drains without waiting for cron."""
    if request.chain < MAX_CHAIN:
        narrowed = {"loop": request.loop, "issue": request.issue}
        inputs = {name: str(value) for name, value in narrowed.items() if value}
        context.forge.dispatch({"chain": str(request.chain + 1), **inputs})
