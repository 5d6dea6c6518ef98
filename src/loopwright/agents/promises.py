"""Which of the loop's promises a configuration gives up."""

from dataclasses import dataclass
from typing import Literal, get_args

from loopwright.models.agents import Agent, Role
from loopwright.models.config import Config

Promise = Literal["hard cap", "key hidden from commands", "no network"]


@dataclass(frozen=True)
class GivenUp:
    promise: Promise
    setting: str
    """The key of loop.yaml that gives it up."""
    why: str


def given_up(config: Config) -> list[GivenUp]:
    losses = [loss for role in get_args(Role) for loss in _by_role(role, config.agents.playing(role))]
    if config.sandbox == "none":
        why = "Commands run with all of the job's rights, so they can read its keys and spend with them."
        losses += [GivenUp(promise, "sandbox", why) for promise in get_args(Promise)]
    return losses


def _by_role(role: Role, agent: Agent) -> list[GivenUp]:
    losses: list[tuple[bool, Promise, str, str]] = [
        (
            agent.engine == "claude-code",
            "hard cap",
            "engine",
            "Claude Code can repeat a call unasked, so an attempt can pass its cap by that call.",
        ),
        (
            agent.network,
            "hard cap",
            "network",
            "Nothing meters the command. It is charged its whole reservation, and can spend more.",
        ),
        (
            bool(agent.secrets),
            "key hidden from commands",
            "secrets",
            f"The command and all that it runs can read {', '.join(agent.secrets)}.",
        ),
        (agent.network, "no network", "network", "The command and all that it runs can reach any address."),
    ]
    return [GivenUp(promise, f"agents.{role}.{key}", why) for lost, promise, key, why in losses if lost]
