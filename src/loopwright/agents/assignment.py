"""What every engine is given, and gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from loopwright.documents.config import Agent, Config, Role
from loopwright.documents.replies import Reply
from loopwright.documents.results import Shift, Stop
from loopwright.workspace.checkout import Checkout

R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Workplace:
    checkout: Checkout
    config: Config
    environ: Mapping[str, str]
    say: Callable[[str], None]
    record: Callable[[Mapping[str, object]], None]
    """Adds an event to the transcript."""


@dataclass(frozen=True)
class Assignment(Generic[R]):
    role: Role
    agent: Agent
    instructions: str
    prompt: str
    reply: type[R]
    usd: float
    """The most that the role may spend."""
    objection: Callable[[R], str | None] = lambda _: None
    """What the agent should hear about its result while it can still mend it."""


@dataclass(frozen=True)
class Worked(Generic[R]):
    shift: Shift
    result: R | Stop
