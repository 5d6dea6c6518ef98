"""What every engine's module provides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from loopwright.agents.assignment import Assignment, EngineContext, EngineResult, R
from loopwright.models.agents import Role
from loopwright.models.config import Config

Promise = Literal["hard cap", "key hidden from commands", "no network"]


@dataclass(frozen=True)
class GivenUp:
    promise: Promise
    setting: str
    """The key of loop.yaml that gives it up."""
    why: str


class Engine(Protocol):
    """What plays a role. Only `run` may import a model's SDK, which takes seconds to load."""

    def require(self, config: Config, role: Role, environ: Mapping[str, str]) -> None:
        """Raise a LoopError, before any work, if the engine could not play the role."""

    def run(self, assignment: Assignment[R], context: EngineContext) -> EngineResult[R]:
        """Play the role, and report what was spent however it ends."""

    def promises_given_up(self, config: Config, role: Role) -> Iterator[GivenUp]:
        """The promises that this role's settings give up, for `loopwright audit`."""
