"""Hand an assignment to the engine that plays its role."""

from collections.abc import Iterable, Mapping

from loopwright.agents.assignment import Assignment, R, Worked, Workplace
from loopwright.documents.agents import Role
from loopwright.documents.config import Config
from loopwright.documents.replies import MAX_PROSE
from loopwright.documents.results import Shift, Stop
from loopwright.documents.values import duration
from loopwright.errors import LoopError
from loopwright.policy.budget import can_spend
from loopwright.policy.prices import tariff_of
from loopwright.render.console import cut, printable

_COULD_NOT_START = (126, 127)


def require_engines(config: Config, environ: Mapping[str, str], roles: Iterable[Role]) -> None:
    """Fail before any work if a role could not be played."""
    for role in roles:
        agent = config.agents.playing(role)
        if agent.engine != "anthropic":
            continue
        tariff_of(agent.model or "", config.prices)
        if not environ.get("ANTHROPIC_API_KEY", "").strip():
            raise LoopError(
                f"The {role} needs a model, and ANTHROPIC_API_KEY is not set.",
                "Export it, or in Actions add it as a repository secret and pass it as `anthropic-api-key`.",
            )


def work(assignment: Assignment[R], place: Workplace) -> Worked[R]:
    place.record({"role": assignment.role, "system": assignment.instructions, "prompt": assignment.prompt})
    if assignment.agent.engine == "command":
        return _run_command(assignment, place)
    # The SDK takes seconds to load.
    from loopwright.agents.conversation import converse

    return converse(assignment, place)


def _run_command(assignment: Assignment[R], place: Workplace) -> Worked[R]:
    role, agent = assignment.role, assignment.agent
    prompt = f"{assignment.instructions}\n\n{assignment.prompt}".encode(errors="replace")
    done = place.checkout.shell.run(
        agent.command or "", duration(agent.timeout).total_seconds(), stdin=prompt
    )
    output = cut(printable(done.output).strip(), MAX_PROSE)
    place.record({"role": role, "command": agent.command, "ending": done.ending, "output": output})
    shift = Shift(role=role, engine="command", usd=assignment.usd if can_spend(agent, place.config) else 0.0)
    account = f"The {role}'s command `{agent.command}` {done.ending}."
    if done.code in _COULD_NOT_START:
        fix = f"Install it in `setup`, or correct `agents.{role}.command`."
        return Worked(shift, Stop.from_error(LoopError(f"{account}\n{output}", fix)))
    reply = None if done.code is None else assignment.reply.from_command(output or account, done.ok)
    stop = Stop(outcome="stopped", reason=f"{account}\n{cut(output, 1000)}".strip())
    return Worked(shift, reply or stop, [agent.command or ""])
