"""What a tick is asked to do, and what its first and last stage tell."""

from dataclasses import dataclass, field

from loopwright.documents.config import BUILT_IN, Config
from loopwright.documents.deeds import Deed
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.state import State
from loopwright.errors import LoopError
from loopwright.policy.claims import Scope


@dataclass(frozen=True)
class Request:
    loop: str | None = None
    issue: int | None = None
    dry_run: bool = False
    report_only: bool = False
    """Start no task, and write nothing but the state."""
    on_schedule: bool = False
    """Run only the loops that are due."""
    chain: int = 0
    """How many ticks led straight to this one."""
    woken: bool = False
    """Something happened on an issue, so the queue is read whether it is due or not."""

    @property
    def only_loop(self) -> str | None:
        return self.loop or ("issue-queue" if self.issue else None)

    def loops(self, config: Config) -> list[str]:
        if self.only_loop and not config.loop(self.only_loop):
            raise LoopError(
                f"The loop `{self.only_loop}` is not switched on.",
                f"Add it under `loops:` in loop.yaml, or name one of: {', '.join(config.loops)}.",
            )
        names = (name for name in config.loops if self.only_loop in (None, name))
        # Prompted loops go last, because they read what the others found.
        return sorted(names, key=lambda name: name not in BUILT_IN)

    @property
    def scope(self) -> Scope:
        return Scope([] if self.report_only else [self.only_loop] if self.only_loop else None, self.issue)


@dataclass
class Draft:
    """The state commit that a stage is putting together."""

    state: State
    entries: list[LedgerEntry] = field(default_factory=list)
    patches: dict[str, bytes] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    errors: list[LoopError] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    config: Config
    state: State
    tasks: list[str] = field(default_factory=list)
    """The tasks that this run has claimed."""
    events: list[str] = field(default_factory=list)
    errors: list[LoopError] = field(default_factory=list)
    more: bool = False
    """Whether another tick would find work that it can start."""
