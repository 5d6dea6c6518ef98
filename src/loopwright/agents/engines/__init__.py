"""The engines that play roles. To add one, write its module, and name it here and in `Agent.engine`."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import get_args

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.agents.engines import anthropic, claude_code, command
from loopwright.agents.engines.protocol import Engine, GivenUp, Promise
from loopwright.models.agents import Role
from loopwright.models.config import Config

ENGINES: dict[str, Engine] = {"anthropic": anthropic, "claude-code": claude_code, "command": command}
"""The engines by name. `none` has no entry, because that role is left out."""


def require_engines(config: Config, environ: Mapping[str, str], roles: Iterable[Role]) -> None:
    """Fail before any work if a role could not be played."""
    for role in roles:
        if engine := ENGINES.get(config.agents.playing(role).engine):
            engine.require(config, role, environ)


def run_assignment(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    context.record({"role": assignment.role, "system": assignment.instructions, "prompt": assignment.prompt})
    return ENGINES[assignment.agent.engine].run(assignment, context)


def given_up(config: Config) -> list[GivenUp]:
    """Which of the loop's promises the configuration gives up."""
    losses: list[GivenUp] = []
    for each, role in product(config.for_every_loop, get_args(Role)):
        if engine := ENGINES.get(each.agents.playing(role).engine):
            losses += [loss for loss in engine.promises_given_up(each, role) if loss not in losses]
    for name in dict.fromkeys(name for loop in config.loops.values() if loop for name in loop.connectors):
        why = "What an agent passes to its tools leaves the machine."
        losses.append(GivenUp("no network", f"connectors.{name}", why))
    if config.sandbox == "none":
        why = "Commands run with all of the job's rights, so they can read its keys and spend with them."
        losses += [GivenUp(promise, "sandbox", why) for promise in get_args(Promise)]
    return losses
