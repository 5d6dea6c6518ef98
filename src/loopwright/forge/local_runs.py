"""Runs outside Actions. Each holds a lock for as long as it lives, so that another can tell that it died."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from loopwright.models.state import Run
from loopwright.workspace.locks import holding, is_held

_PREFIX = "local-"


def is_local_run(run: Run) -> bool:
    return run.id.startswith(_PREFIX)


class LocalRuns:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _mark(self) -> str:
        """The suffix of each run id that starts here, by which a run is known as ours once its folder is
        gone.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder.with_name("runs-mark")
        with holding(path.with_suffix(".lock")):
            if not path.exists() or not path.read_text():
                path.write_text(secrets.token_hex(4))
            return f"-{path.read_text()}"

    @contextmanager
    def started(self) -> Iterator[str]:
        run_id = f"{_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}{self._mark}"
        (folder := self.folder / run_id).mkdir(parents=True)
        with holding(folder / "lock"):
            try:
                yield run_id
            finally:
                (folder / "lock").unlink(missing_ok=True)
                # Only a run that saved something leaves its folder.
                with suppress(OSError):
                    folder.rmdir()

    def artifacts(self, run: Run) -> Path:
        return self.folder / run.id / f"tick-{run.attempt}"

    def is_running(self, run: Run) -> bool:
        """Whether the run lives. One on another machine counts as running until its lease ends."""
        lock = self.folder / run.id / "lock"
        return is_held(lock) if lock.exists() else not run.id.endswith(self._mark)
