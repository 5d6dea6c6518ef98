"""The `claude-code` engine: the same tool loop, with Claude Code making the model calls."""

from collections.abc import Iterator, Mapping

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.agents.engines.claude_code.process import find_claude
from loopwright.agents.engines.protocol import GivenUp
from loopwright.agents.keys import OAUTH_TOKEN, variables
from loopwright.errors import LoopError
from loopwright.models.agents import Role
from loopwright.models.config import Config
from loopwright.policy.prices import pricing_of


def require(config: Config, role: Role, environ: Mapping[str, str]) -> None:
    for model in config.agents.playing(role).models:
        pricing_of(model, config.prices)
    if not {"ANTHROPIC_API_KEY", OAUTH_TOKEN} & variables(environ).keys():
        raise LoopError(
            f"The {role} runs Claude Code, and neither ANTHROPIC_API_KEY nor {OAUTH_TOKEN} is set.",
            "Export one, or in Actions add it as a repository secret. See `claude setup-token`.",
        )
    find_claude(environ)


def run(assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
    from loopwright.agents.engines.claude_code.client import ClaudeCodeClient, Meter
    from loopwright.agents.tool_loop import run_tool_loop

    meter = Meter(
        pricing_of(assignment.agent.first_model, context.config.prices), assignment.usd, assignment.headroom
    )
    return run_tool_loop(ClaudeCodeClient(assignment.agent, meter, context), assignment, context)


def promises_given_up(config: Config, role: Role) -> Iterator[GivenUp]:
    why = "Claude Code can repeat a call unasked, so an attempt can pass its cap by that call."
    yield GivenUp("hard cap", f"agents.{role}.engine", why)
