"""What every tool is, and what the tools of one conversation share."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar

from loopwright.models.base import StrictModel
from loopwright.models.checks import CommandRecord
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.installer import Installer
from loopwright.workspace.process import Process

MAX_RESULT_CHARACTERS = 12_000
ToolResult = str | list[Mapping[str, Any]]
"""Text, or the content block of an image."""


@dataclass
class ToolSession:
    checkout: Checkout
    deadline: float
    patched: str | None = None
    """The tree with the patch, for a role that judges one. Its commands get ids, by which it cites them."""
    installer: Installer | None = None
    runs: dict[str, CommandRecord] = field(default_factory=dict)
    images_shown: int = 0
    background: dict[str, Process] = field(default_factory=dict)
    network: ExitStack = field(default_factory=ExitStack)
    """Holds the loopback that commands share with what runs in the background."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def record(self, run: CommandRecord) -> str:
        """Returns a heading with its id, if the role cites commands. The same run keeps the same id."""
        run_id = next((key for key, each in self.runs.items() if each == run), f"run-{len(self.runs) + 1}")
        self.runs[run_id] = run
        return f"[{run_id}]\n" if self.patched else ""

    def close(self) -> None:
        """End what runs in the background. The session can go on afterwards."""
        while self.background:
            self.background.popitem()[1].end()
        self.network.close()


class Tool(StrictModel):
    name: ClassVar[str]

    def use(self, session: ToolSession) -> ToolResult:
        """The result for the model. Raises PatchError with a refusal."""
        raise NotImplementedError

    @property
    def gist(self) -> str:
        raise NotImplementedError
