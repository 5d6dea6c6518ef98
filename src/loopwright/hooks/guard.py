"""Before a prompt and before a tool call: the budget, and the files that only a person may change."""

import time

from loopwright.hooks import protected, spending
from loopwright.hooks.glance import EDITS, NOTE, WORKERS, names_in_repository
from loopwright.hooks.session import Answer, Event, Project, Refused
from loopwright.hooks.subagents import role_of, task_named
from loopwright.stages.context import utc_now

TURN = "loopwright-turn.json"
_HOW_TO_GO_ON = "Wait for a new day, or raise it in loop.yaml on the default branch."


def user_prompt_submit(project: Project, event: Event) -> Answer:
    left, cap, _ = _look(project, event)
    if left <= 0:
        raise Refused(f"Loopwright: {cap} is spent. {_HOW_TO_GO_ON}")
    # Only Stop forgets them, so that no change goes unseen because a turn was cut short.
    before = (event.recall(TURN) or {}).get("before")
    before = protected.fingerprints(project.clone.root, project.rules.gate) if before is None else before
    event.remember(TURN, {"before": before})
    return {}


def pre_tool_use(project: Project, event: Event) -> Answer:
    left, cap, workers = _look(project, event)
    if left <= 0:
        return _halt(f"Loopwright: {cap} is spent, so no more tools run. {_HOW_TO_GO_ON}")
    task_usd = project.rules.config.budget.task_usd
    if (bill := workers.get(event.agent_id or "")) and bill.usd >= task_usd:
        from loopwright.hooks.handing_in import end_attempt

        reason = f"The {role_of(bill.path)} has spent all of budget.task_usd (${task_usd:g})."
        end_attempt(project, event, bill, reason)
        return _halt(reason)
    if event.tool_name in EDITS:
        names = names_in_repository(project.clone.root, event.cwd, event.tool_input[EDITS[event.tool_name]])
        if objection := protected.objection_to(project.rules.gate, names):
            raise Refused(f"{objection} Do not work around this. Say what you would change, and why.")
    worker, task_id = (
        event.tool_input.get("subagent_type", ""),
        task_named(str(event.tool_input.get("prompt"))),
    )
    if worker in WORKERS and task_id:
        from loopwright.hooks.queue import brief

        state = spending.as_it_stands(project, event, spending.bills_of(event, project.rules.config))
        return _about_the_call(
            updatedInput={**event.tool_input, "prompt": brief(project, state, worker, task_id)}
        )
    return {}


def _about_the_call(**fields: object) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _halt(reason: str) -> Answer:
    """A model that is only refused would go on asking, and each time costs money."""
    denial = _about_the_call(permissionDecision="deny", permissionDecisionReason=reason)
    return denial | {"continue": False, "stopReason": reason}


def _look(project: Project, event: Event) -> tuple[float, str, dict[str, spending.Bill]]:
    """What is left, under which cap, and the makers' and checkers' bills. Leaves the note for a glance."""
    config = project.rules.config
    bills = spending.bills_of(event, config)
    left, cap = spending.money_left(spending.as_it_stands(project, event, bills), config, utc_now())
    workers = {bill.agent_id: bill for bill in bills if role_of(bill.path)}
    spent = {"": 0.0} | {agent_id: bill.usd for agent_id, bill in workers.items()}
    note = {
        "at": time.time(),
        "root": str(project.clone.root),
        "clues": protected.clues(project.rules.gate),
        "dearest": spending.dearest(config, bills),
        "read": {str(bill.path): bill.size for bill in bills},
        "usd": {agent_id: min(left, config.budget.task_usd - usd) for agent_id, usd in spent.items()},
    }
    event.remember(NOTE, note)
    return left, cap, workers
