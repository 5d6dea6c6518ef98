"""settle: gate each patch, record the outcome, and only then publish."""

from loopwright.errors import LoopError
from loopwright.forge.state_branch import Stored, Update
from loopwright.models.state import State
from loopwright.policy import levels
from loopwright.render.pages import dollars
from loopwright.stages.context import Context, Report, Request
from loopwright.stages.publish import deliver
from loopwright.stages.settle.close_claim import close
from loopwright.stages.transaction import Draft
from loopwright.stages.transaction import record as record_state
from loopwright.tasks import claims

MAX_CHAIN = 10


def settle(context: Context, request: Request, cancelled: bool = False) -> Report:
    rules = context.rules()
    draft = Draft(State())

    def decide(stored: Stored) -> Update | None:
        nonlocal draft
        draft = Draft(stored.state)
        for record in stored.state.tasks.values():
            # A settle job that is run again books what its earlier attempt left.
            if (claim := record.claim) and claim.lease.run.id == context.run.id:
                try:
                    judgement = close(context, rules, draft, record, claim, context.artifacts, cancelled)
                except LoopError as error:
                    draft.errors.append(error)
                    continue
                reason = "" if judgement.outcome == "trouble" else f" {judgement.reason}"
                cost = dollars(draft.entries[-1].usd)
                draft.events.append(f"{record.task.name}: {judgement.outcome}, for {cost}.{reason}".strip())
        if not draft.entries:
            return None
        message = "Settle " + ", ".join(f"{entry.task} ({entry.outcome})" for entry in draft.entries)
        return Update(draft.state, message, context.clock(), draft.entries, draft.patches)

    state = record_state(context, rules.config, decide)
    for event in draft.events:
        context.say(event)
    if cancelled or context.trial or levels.is_disabled(context.environ):
        return Report(rules.config, state, events=draft.events, errors=draft.errors)
    try:
        state = state.replace(pause_label=context.forge.pause_label())
    except LoopError as error:
        return Report(rules.config, state, events=draft.events, errors=[*draft.errors, error])
    waiting = claims.ready(state, request.scope, context.run)
    more = any(not claims.obstacle(state, rules.config, record, context.clock()) for record in waiting)
    state, undelivered = deliver(context, rules, state)
    errors = draft.errors + undelivered
    return Report(
        rules.config,
        state,
        events=draft.events,
        errors=errors,
        more=more and bool(draft.entries) and not errors,
    )


def chain(context: Context, request: Request) -> None:
    """Start the next tick, so that a queue drains without waiting for cron."""
    if request.chain < MAX_CHAIN:
        narrowed = {"loop": request.loop, "issue": request.issue}
        inputs = {name: str(value) for name, value in narrowed.items() if value}
        context.forge.dispatch({"chain": str(request.chain + 1), **inputs})
