"""Run a program within limits on time and output, and leave nothing of it running."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.errors import Cancelled

MAX_OUTPUT_BYTES = 4_000_000
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Completed:
    code: int | None
    """None when it ran out of time."""
    raw: bytes
    is_cut: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def output(self) -> str:
        return self.raw.decode(errors="replace")

    @property
    def ending(self) -> str:
        return "timed out" if self.code is None else f"exited {self.code}"


class Process:
    """A running program, with the start and the end of what it prints."""

    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        stdin: bytes = b"",
        fds: Sequence[int] = (),
    ) -> None:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            self._child = subprocess.Popen(
                argv,
                env=env,
                cwd=cwd,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=fds,
                start_new_session=True,
            )
        self._output = bytearray()
        self._dropped = 0
        self._ended = threading.Event()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def wait(self, seconds: float, stop: threading.Event) -> Completed:
        deadline = time.monotonic() + seconds
        try:
            while self.running and time.monotonic() < deadline:
                if stop.is_set():
                    raise Cancelled
                if self._reader.is_alive():
                    self._reader.join(_POLL_SECONDS)
                else:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._child.wait(_POLL_SECONDS)
        finally:
            completed = self.end()
        return completed

    def end(self) -> Completed:
        code = self._child.poll()
        if not self._ended.is_set():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._ended.set()
        self._reader.join()
        head = MAX_OUTPUT_BYTES // 4
        gap = f"\n[{self._dropped:,} bytes cut]\n".encode() if self._dropped else b""
        return Completed(code, bytes(self._output[:head] + gap + self._output[head:]), bool(gap))

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe:
            # Outside the sandbox a daemon can keep the pipe open, so the end of the file may never come.
            reads_after_the_end = 16
            while reads_after_the_end:
                ended = self._ended.is_set()
                reads_after_the_end -= ended
                if select.select([pipe], [], [], 0 if ended else _POLL_SECONDS)[0]:
                    if not (chunk := os.read(pipe.fileno(), 1 << 16)):
                        return
                    self._keep(chunk)

    def _keep(self, chunk: bytes) -> None:
        self._output += chunk
        if len(self._output) > MAX_OUTPUT_BYTES:
            quarter = MAX_OUTPUT_BYTES // 4
            del self._output[quarter : 2 * quarter]
            self._dropped += quarter
