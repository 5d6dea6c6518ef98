"""What every engine is given, and gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from loopwright.agents.connectors import ConnectorTool
from loopwright.agents.tools.session import Tool
from loopwright.models.agents import Agent, Role
from loopwright.models.checks import CommandRecord
from loopwright.models.config import Config
from loopwright.models.replies import Reply
from loopwright.models.results import RoleUsage, Stop
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.installer import Installer

R = TypeVar("R", bound=Reply)
Ran = Mapping[str, CommandRecord]
"""The commands that a role ran, by id."""
Validator = Callable[[R, Ran], str | None]
"""Given a result and the commands that were run, says what the agent should fix, if anything."""

_OWN_COVER = 1 / 3


@dataclass(frozen=True)
class EngineContext:
    checkout: Checkout
    config: Config
    environ: Mapping[str, str]
    say: Callable[[str], None]
    record: Callable[[Mapping[str, object]], None]
    """Adds an event to the transcript."""
    installer: Installer | None = None
    """For a role that may change dependencies."""


@dataclass(frozen=True)
class Assignment(Generic[R]):
    role: Role
    agent: Agent
    instructions: str
    prompt: str
    reply: type[R]
    usd: float
    """The most that the role may spend."""
    validator: Validator[R] = lambda *_: None
    patched: str | None = None
    """The tree with the patch, for a role that judges one."""
    headroom: float = 0.0
    """Later roles' money, which covers a call that the cache unexpectedly misses. Only then is it spent."""
    more_tools: Sequence[type[Tool]] = ()
    """Beyond the role's own."""
    connectors: Mapping[str, ConnectorTool] = field(default_factory=dict)
    """The tools of MCP servers, by name."""

    @property
    def allowance(self) -> float:
        """What the role can count on. Without headroom, part of its own money has to be that cover."""
        return self.usd if self.headroom else self.usd * (1 - _OWN_COVER)


@dataclass(frozen=True)
class EngineResult(Generic[R]):
    shift: RoleUsage
    result: R | Stop
    ran: Ran = field(default_factory=dict)
