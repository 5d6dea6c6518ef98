"""Runs outside Actions. Each holds a lock for as long as it lives, so that another can tell that it died."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from loopwright.documents.state import Run
from loopwright.workspace.locks import holding, is_held

_PREFIX = "local-"


def is_on_laptop(run: Run) -> bool:
    return run.id.startswith(_PREFIX)


class LaptopRuns:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def started(self) -> Iterator[str]:
        run_id = f"{_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        (self.folder / run_id).mkdir(parents=True)
        with holding(self.folder / run_id / "lock"):
            yield run_id

    def artifacts(self, run: Run) -> Path:
        return self.folder / run.id / f"tick-{run.attempt}"

    def is_running(self, run: Run) -> bool:
        """A run of another machine counts as running until its lease ends."""
        return is_held(self.folder / run.id / "lock")
