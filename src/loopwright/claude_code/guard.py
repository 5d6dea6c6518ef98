"""Before a prompt and before a tool call: the budget, and the files that only a person may change."""

from loopwright.claude_code import protected
from loopwright.claude_code.full_check import look, objection_to
from loopwright.claude_code.session import Answer, Event, Project, Refused
from loopwright.claude_code.subagents import launch_of, role_of, transcript_of

_HOW_TO_GO_ON = "Wait for a new day, or raise it in loop.yaml on the default branch."


def user_prompt_submit(project: Project, event: Event) -> Answer:
    seen = look(project, event)
    if seen.spent_cap:
        raise Refused(f"Loopwright: {seen.spent_cap} is spent. {_HOW_TO_GO_ON}")
    protected.begin_turn(seen.note, event.transcript_path)
    return {}


def pre_tool_use(project: Project, event: Event) -> Answer:
    seen = look(project, event)
    if seen.spent_cap:
        return _halt(f"Loopwright: {seen.spent_cap} is spent, so no more tools run. {_HOW_TO_GO_ON}")
    bills, task_usd = {bill.path: bill for bill in seen.bills}, seen.note.task_usd
    own = transcript_of(event.agent_id, bills)
    if own and bills[own].usd >= task_usd and role_of(own):
        from loopwright.claude_code.subagent_stop import end_attempt

        reason = f"The {role_of(own)} has spent all of budget.task_usd (${task_usd:g})."
        end_attempt(project, event, bills[own], reason)
        return _halt(reason)
    names = protected.edited(seen.note, event.cwd, event.tool_name, event.tool_input)
    if objection := objection_to(project.rules.gate, names):
        raise Refused(f"{objection} Do not work around this. Say what you would change, and why.")
    if launch := launch_of(event.tool_input):
        from loopwright.claude_code.queue import brief

        prompt = brief(project, event, seen.state, *launch)
        return _about_the_call(updatedInput={**event.tool_input, "prompt": prompt})
    return {}


def _about_the_call(**fields: object) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _halt(reason: str) -> Answer:
    """A model that is only refused would go on asking, and each time costs money."""
    denial = _about_the_call(permissionDecision="deny", permissionDecisionReason=reason)
    return denial | {"continue": False, "stopReason": reason}
