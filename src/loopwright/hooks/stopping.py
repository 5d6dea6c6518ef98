"""When the session stops: book its spend, gate its changes, and go on while there is work."""

from loopwright.hooks import protected, queue, spending
from loopwright.hooks.guard import TURN
from loopwright.hooks.session import Answer, Event, Project, Refused
from loopwright.stages.context import utc_now

MOST_NUDGES = 50
MOST_IDLE_NUDGES = 2


def session_end(project: Project, event: Event) -> Answer:
    spending.book(project, event, spending.bills_of(event, project.rules.config))
    return {}


def stop(project: Project, event: Event) -> Answer:
    config = project.rules.config
    state = spending.book(project, event, spending.bills_of(event, config))
    turn = event.recall(TURN) or {}
    has_money = spending.money_left(state, config, utc_now())[0] > 0
    now = protected.fingerprints(project.clone.root, project.rules.gate)
    objection = protected.objection_to(project.rules.gate, protected.changed(turn.get("before", now), now))
    if objection and has_money and not turn.get("told"):
        event.remember(TURN, turn | {"told": True})
        raise Refused(f"{objection} That changed in this turn. If you did it, undo it. Then tell the person.")
    records = (
        [] if objection or event.background_tasks or not has_money else queue.startable(project, state)[0]
    )
    steps = [f"{queue.attempt_of(record)} {bool(queue.held(project, record))}" for record in records]
    nudges = turn.get("nudges", [])
    if steps and len(nudges) < MOST_NUDGES and nudges.count(steps) < MOST_IDLE_NUDGES:
        event.remember(TURN, turn | {"nudges": [*nudges, steps]})
        names = ", ".join(record.task.id for record in records)
        raise Refused(f"The queue has work ({names}), and budget remains. Launch the orchestrator subagent.")
    event.remember(TURN, None)
    return {"systemMessage": f"Loopwright: look at this before you commit. {objection}"} if objection else {}
