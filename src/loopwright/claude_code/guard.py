"""Before a prompt and before a tool call: the budget, and the files that only a person may change."""

from loopwright.claude_code import other_sessions, protected
from loopwright.claude_code.full_check import full_check, gate_refusal
from loopwright.claude_code.session import HookBlocked, HookEvent, HookOutput, SessionRepo
from loopwright.claude_code.subagents import HANDBACK, launch_of, role_of, transcript_of
from loopwright.models.reasons import AttemptCode

_HOW_TO_GO_ON = "Wait for a new day, or raise it in loop.yaml on the default branch."


def user_prompt_submit(repo: SessionRepo, event: HookEvent) -> HookOutput:
    found = full_check(repo, event)
    if found.spent_cap:
        raise HookBlocked(f"Loopwright: {found.spent_cap} is spent. {_HOW_TO_GO_ON}")
    protected.begin_turn(found.cache, event.transcript_path)
    return {}


def pre_tool_use(repo: SessionRepo, event: HookEvent) -> HookOutput:
    found = full_check(repo, event)
    if found.spent_cap:
        return _halt(f"Loopwright: {found.spent_cap} is spent, so no more tools run. {_HOW_TO_GO_ON}")
    bills, task_usd = {bill.path: bill for bill in found.bills}, found.cache.task_usd
    own = transcript_of(event.agent_id, bills)
    if own and bills[own].usd >= task_usd and role_of(own):
        from loopwright.claude_code.subagent_stop import end_attempt

        reason = AttemptCode.OVER_BUDGET.reason(role=role_of(own), usd=task_usd)
        end_attempt(repo, event, bills[own], reason)
        return _halt(reason)
    names = protected.edited(found.cache, event.cwd, event.tool_name, event.tool_input)
    if objection := gate_refusal(repo.rules.gate, names):
        raise HookBlocked(f"{objection} Do not work around this. Say what you would change, and why.")
    if own and event.tool_name == HANDBACK and role_of(own):
        from loopwright.claude_code.subagent_stop import before_handback

        before_handback(repo, event, found, own)
    if launch := launch_of(event.tool_input):
        from loopwright.claude_code.queue import brief

        with other_sessions.choosing(repo):
            prompt = brief(repo, event, found.state, *launch)
        return _about_the_call(updatedInput={**event.tool_input, "prompt": prompt})
    return {}


def _about_the_call(**fields: object) -> HookOutput:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _halt(reason: str) -> HookOutput:
    """Deny the call and end the turn. A model that is only denied goes on asking, which costs money."""
    denial = _about_the_call(permissionDecision="deny", permissionDecisionReason=reason)
    return denial | {"continue": False, "stopReason": reason}
