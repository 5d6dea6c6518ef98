"""settle: gate each patch, record the outcome, and only then publish."""

from loopwright.errors import LoopError
from loopwright.policy import claims
from loopwright.render.pages import dollars
from loopwright.stages.closing import Closed, close
from loopwright.stages.context import Context
from loopwright.stages.delivery import deliver
from loopwright.stages.recording import record as record_state
from loopwright.stages.tick import Report, Request
from loopwright.state.store import Stored, Update

MAX_CHAIN = 10


def settle(context: Context, request: Request, cancelled: bool = False) -> Report:
    rules = context.rules()
    closed: dict[str, Closed] = {}

    def decide(stored: Stored) -> Update | None:
        closed.clear()
        state = stored.state
        for task_id, record in stored.state.tasks.items():
            # A settle job that is run again books what its earlier attempt left.
            if (claim := record.claim) and claim.lease.run.id == context.run.id:
                closed[task_id] = close(context, rules, state, record, claim, context.artifacts, cancelled)
                state = closed[task_id].state
        if not closed:
            return None
        message = "Settle " + ", ".join(f"{key} ({each.entry.outcome})" for key, each in closed.items())
        patches = {key: each.patch for key, each in closed.items() if each.patch}
        return Update(state, message, context.clock(), [each.entry for each in closed.values()], patches)

    state = record_state(context, rules.config, decide)
    events = []
    for task_id, each in closed.items():
        entry, record = each.entry, state.tasks[task_id]
        reason = "" if each.trouble else f" {entry.reason}"
        events.append(f"{record.task.name}: {entry.outcome}, for {dollars(entry.usd)}.{reason}")
        context.say(events[-1])
    errors = [each.trouble for each in closed.values() if each.trouble]
    if cancelled or context.trial:
        return Report(rules.config, state, events=events, errors=_distinct(errors))
    state, undelivered = deliver(context, rules.config, state)
    waiting = claims.ready(state, request.scope(rules.config), context.run)
    can_start = bool(waiting) and not claims.obstacle(state, rules.config, context.clock())
    errors = _distinct(errors + undelivered)
    return Report(
        rules.config, state, events=events, errors=errors, more=can_start and bool(closed) and not errors
    )


def chain(context: Context, request: Request) -> None:
    """Start the next tick, so that a queue drains without waiting for cron."""
    if request.chain < MAX_CHAIN:
        narrowed = {"loop": request.loop, "issue": request.issue}
        inputs = {name: str(value) for name, value in narrowed.items() if value}
        context.forge.dispatch({"chain": str(request.chain + 1), **inputs})


def _distinct(errors: list[LoopError]) -> list[LoopError]:
    return list({str(error): error for error in errors}.values())
