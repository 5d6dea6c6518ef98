"""The `anthropic` engine: the tool loop on the Messages API, directly or through a cloud."""

from collections.abc import Iterator, Mapping

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.agents.engines.anthropic.credentials import require_sign_in
from loopwright.agents.engines.protocol import GivenUp
from loopwright.errors import LoopError
from loopwright.models.agents import Role
from loopwright.models.config import Config
from loopwright.policy.prices import pricing_of


def require(config: Config, role: Role, environ: Mapping[str, str]) -> None:
    agent = config.agents.playing(role)
    for model in agent.models:
        if agent.provider != "anthropic" and model not in config.prices:
            raise LoopError(
                f"The {role} uses {agent.provider}, whose prices are its own, so its spend cannot be capped.",
                f'Add `prices: {{"{model}": {{input: N, output: N, cache_write: N, cache_read: N}}}}` '
                "to loop.yaml, in dollars a million tokens.",
            )
        pricing_of(model, config.prices)
    require_sign_in(role, agent, environ)


def run(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    from loopwright.agents.engines.anthropic.client import MessagesClient
    from loopwright.agents.tool_loop import run_tool_loop

    agent = assignment.agent
    pricing = pricing_of(agent.first_model, context.config.prices)
    client = MessagesClient(
        agent, pricing, assignment.usd, context.environ, context.checkout.shell.stop, assignment.headroom
    )
    return run_tool_loop(client, assignment, context)


def promises_given_up(config: Config, role: Role) -> Iterator[GivenUp]:
    return iter(())
