"""What a tick is asked to do, and what its first and last stage tell."""

from dataclasses import dataclass, field

from loopwright.documents.config import Config
from loopwright.documents.state import State
from loopwright.errors import LoopError
from loopwright.policy.claims import Scope


@dataclass(frozen=True)
class Request:
    loop: str | None = None
    issue: int | None = None
    dry_run: bool = False
    report_only: bool = False
    """Hold every loop to L1, and write nothing but the state."""
    on_schedule: bool = False
    """Run only the loops that are due."""
    chain: int = 0
    """How many ticks led straight to this one."""

    def loops(self, config: Config) -> list[str]:
        wanted = self.loop or ("issue-queue" if self.issue else None)
        if wanted and wanted not in config.loops:
            raise LoopError(
                f"The loop `{wanted}` is not switched on.",
                f"Add it under `loops:` in loop.yaml, or name one of: {', '.join(config.loops)}.",
            )
        return [name for name in config.loops if wanted in (None, name)]

    def scope(self, config: Config) -> Scope:
        levels = {name: loop.level for name in self.loops(config) if (loop := config.loop(name))}
        acting = [name for name, level in levels.items() if level in ("L2", "L3") and not self.report_only]
        return Scope(acting, self.issue)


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
