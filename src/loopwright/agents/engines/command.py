"""The `command` engine: any program, run in the sandbox with the prompt on its standard input."""

from collections.abc import Iterator, Mapping

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.agents.engines.protocol import GivenUp
from loopwright.agents.keys import granted
from loopwright.errors import Cancelled, LoopError
from loopwright.models.agents import Role
from loopwright.models.checks import CommandRecord
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import MAX_PROSE
from loopwright.models.results import RoleUsage, Stop
from loopwright.models.values import duration
from loopwright.policy.budget import can_spend
from loopwright.text.console import cut, printable
from loopwright.text.secrets import Secrets

_COULD_NOT_START = (126, 127)


def require(config: Config, role: Role, environ: Mapping[str, str]) -> None:
    granted(config, role, environ)


def promises_given_up(config: Config, role: Role) -> Iterator[GivenUp]:
    agent = config.agents.playing(role)
    if agent.network:
        why = "Nothing meters the command. It is charged its whole reservation, and can spend more."
        yield GivenUp("hard cap", f"agents.{role}.network", why)
    if agent.secrets:
        why = f"The command and all that it runs can read {', '.join(agent.secrets)}."
        yield GivenUp("key hidden from commands", f"agents.{role}.secrets", why)
    if agent.network:
        why = "The command and all that it runs can reach any address."
        yield GivenUp("no network", f"agents.{role}.network", why)


def run(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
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
    return EngineResult(shift, reply or stop, {"run-1": CommandRecord(command=agent.command or "")})
