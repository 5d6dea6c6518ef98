"""Progress on a terminal: one line for each task, redrawn in place."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console, OverflowMethod
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from loopwright.models.tasks import Task
from loopwright.stages.progress import STOPPING, Progress
from loopwright.text.console import printable

_REDRAWS_A_SECOND = 8
_WIDEST_NAME = 24
_ROOM_FOR_CTRL_C = 3
"""The terminal echoes `^C` after the last line, which must not wrap."""


@dataclass
class _TaskLine:
    name: str
    step: str = "starting"
    began: float = field(default_factory=time.monotonic)
    ended: float | None = None
    usd_by_stage: dict[str, float] = field(default_factory=dict)


class LiveProgress(Progress):
    """A step is soon overwritten, so each is also added to the file `log`."""

    def __init__(self, log: Path, console: Console | None = None) -> None:
        super().__init__(self._print)
        self._log = log
        self._console = console or Console(stderr=True)
        self._spinner = Spinner("line" if self._console.options.ascii_only else "dots", style="cyan")
        self._lines: dict[str, _TaskLine] = {}
        self._lock = threading.Lock()
        self._is_stopping = False

    def _print(self, text: str) -> None:
        self._console.print(Text(printable(text)), soft_wrap=True)

    @contextmanager
    def working_on(self, tasks: Sequence[Task]) -> Iterator[None]:
        self._lines = {task.id: _TaskLine(task.name) for task in tasks}
        with Live(
            console=self._console,
            get_renderable=self.table,
            refresh_per_second=_REDRAWS_A_SECOND,
            transient=True,
            redirect_stdout=False,
        ):
            # A second Ctrl-C ends the process at once, which would leave the cursor hidden.
            self._console.show_cursor()
            yield
        self._lines = {}
        if self._is_stopping:
            self.say(STOPPING)

    def shows_stopping(self) -> bool:
        """A line that is written past the display would put its redrawing out of place."""
        self._is_stopping = bool(self._lines)
        return self._is_stopping

    def step(self, task: Task, text: str) -> None:
        with self._lock, self._log.open("a", encoding="utf-8") as log:
            log.write(printable(f"{time.strftime('%H:%M:%S')} {task.name}: {text}\n"))
            self._lines[task.id].step = " ".join(printable(text[:500]).split())

    def spent(self, task: Task, stage: str, usd: float) -> None:
        with self._lock:
            self._lines[task.id].usd_by_stage[stage] = usd

    def finished(self, task: Task) -> None:
        self._lines[task.id].ended = time.monotonic()

    def table(self) -> Table:
        overflow: OverflowMethod = "crop" if self._console.options.ascii_only else "ellipsis"
        table = Table.grid(
            Column(no_wrap=True),
            Column(no_wrap=True, max_width=_WIDEST_NAME, overflow=overflow, style="bold"),
            Column(no_wrap=True, justify="right", style="dim"),
            Column(no_wrap=True, justify="right", style="dim"),
            Column(no_wrap=True, ratio=1, overflow=overflow),
            padding=(0, 1),
            expand=True,
        )
        table.width = self._console.width - _ROOM_FOR_CTRL_C
        with self._lock:
            for line in self._lines.values():
                minutes, seconds = divmod(int((line.ended or time.monotonic()) - line.began), 60)
                table.add_row(
                    " " if line.ended else self._spinner,
                    Text(line.name),
                    f"{minutes}:{seconds:02}",
                    f"${sum(line.usd_by_stage.values()):.2f}",
                    Text("stopping" if self._is_stopping else line.step, style="dim" if line.ended else ""),
                )
        return table
