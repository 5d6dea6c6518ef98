"""Hand an assignment to the engine that plays its role."""

from collections.abc import Iterable, Mapping

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.agents.engines.claude_code.process import find_claude
from loopwright.agents.keys import granted, require_sign_in
from loopwright.errors import Cancelled, LoopError
from loopwright.models.agents import Role
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import MAX_PROSE
from loopwright.models.results import RoleUsage, Stop
from loopwright.models.values import duration
from loopwright.policy.budget import can_spend
from loopwright.policy.prices import pricing_of
from loopwright.text.console import cut, printable
from loopwright.text.secrets import Secrets

_COULD_NOT_START = (126, 127)


def require_engines(config: Config, environ: Mapping[str, str], roles: Iterable[Role]) -> None:
    """Fail before any work if a role could not be played."""
    for role in roles:
        agent = config.agents.playing(role)
        granted(config, role, environ)
        if not agent.uses_a_model:
            continue
        if agent.provider != "anthropic" and agent.model not in config.prices:
            raise LoopError(
                f"The {role} uses {agent.provider}, whose prices are its own, so its spend cannot be capped.",
                f'Add `prices: {{"{agent.model}": {{input: N, output: N, cache_write: N, cache_read: N}}}}` '
                "to loop.yaml, in dollars a million tokens.",
            )
        pricing_of(agent.model or "", config.prices)
        require_sign_in(role, agent, environ)
        if agent.engine == "claude-code":
            find_claude(environ)


def run_assignment(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    context.record({"role": assignment.role, "system": assignment.instructions, "prompt": assignment.prompt})
    if assignment.agent.engine == "command":
        return _run_command(assignment, context)
    # The SDK takes seconds to load.
    from loopwright.agents.engines.anthropic.client import converse
    from loopwright.agents.engines.claude_code.client import converse_through_claude_code

    if assignment.agent.engine == "claude-code":
        return converse_through_claude_code(assignment, context)
    return converse(assignment, context)


def _run_command(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    role, agent = assignment.role, assignment.agent
    prompt = f"{assignment.instructions}\n\n{assignment.prompt}".encode(errors="replace")
    secrets, seconds = granted(context.config, role, context.environ), duration(agent.timeout).total_seconds()
    shift = RoleUsage(
        role=role, engine="command", usd=assignment.usd if can_spend(agent, context.config) else 0.0
    )
    try:
        done = context.checkout.shell.run(
            agent.command or "", seconds, stdin=prompt, setup=secrets if agent.network else None
        )
    except Cancelled:
        return EngineResult(shift, Stop.cancelled())
    # A secret that is cut in two can no longer be found.
    output = cut(Secrets(secrets.values()).redact(printable(done.output)).strip(), MAX_PROSE)
    context.record({"role": role, "command": agent.command, "ending": done.ending, "output": output})
    account = f"The {role}'s command `{agent.command}` {done.ending}."
    if done.code in _COULD_NOT_START:
        fix = f"Install it in `setup`, or correct `agents.{role}.command`."
        return EngineResult(shift, Stop.from_error(LoopError(f"{account}\n{output}", fix)))
    reply = None if done.code is None else assignment.reply.from_command(output or account, done.ok)
    code = AttemptCode.COMMAND_TIMED_OUT if done.code is None else AttemptCode.COMMAND_FAILED
    details = {"role": role, "command": agent.command, "ending": done.ending, "output": cut(output, 1000)}
    stop = Stop.because(code.reason(**details))
    return EngineResult(shift, reply or stop, [agent.command or ""])
