"""Claude Code as a child process that speaks JSON lines, with none of its own tools or settings."""

import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwright.agents.keys import OAUTH_TOKEN, variables, workspace_header
from loopwright.errors import LoopError
from loopwright.text.console import cut, printable
from loopwright.workspace import toolchains

TESTED_VERSION = "2.1.358"
INSTALL = f"`npm install -g @anthropic-ai/claude-code@{TESTED_VERSION}`"
SERVER = "loop"

_FLAGS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--no-session-persistence",
    "--tools=",
    "--setting-sources=",
    "--disable-slash-commands",
    "--strict-mcp-config",
    f"--mcp-config={json.dumps({'mcpServers': {SERVER: {'type': 'sdk', 'name': SERVER}}})}",
    "--permission-mode=dontAsk",
    f"--allowedTools=mcp__{SERVER}",
)
_SWITCHES = {
    # Otherwise `@/some/path` in an issue would attach that file, from outside the sandbox.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    # Each call must show in the stream, and be to the model and at the prices that were stated.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "DISABLE_COMPACT": "1",
    "FORCE_PROMPT_CACHING_5M": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # About four minutes of refused calls. The client ends the retries that cost money sooner.
    "CLAUDE_CODE_MAX_RETRIES": "12",
    # The role's own limits end a slow command.
    "CLAUDE_CODE_DISABLE_MCP_TASK_BACKGROUND": "1",
    "MCP_TOOL_TIMEOUT": "86400000",
}


def find_claude(environ: Mapping[str, str]) -> str:
    if not (found := shutil.which("claude", path=_path(environ))):
        raise LoopError(
            "`engine: claude-code` needs the program `claude`, which is not on PATH.",
            f"Run {INSTALL}. In Actions, set the input `claude-code: true`.",
        )
    return found


def _path(environ: Mapping[str, str]) -> str:
    return os.pathsep.join(map(str, toolchains.search_path(environ)))


class Headless:
    """The Claude Code process. It runs in an empty folder, which is its home, and never sees the checkout."""

    def __init__(
        self,
        flags: Sequence[str],
        system: str,
        most_output: int,
        environ: Mapping[str, str],
        private: Path,
    ) -> None:
        home, given = Path(tempfile.mkdtemp(dir=private)), variables(environ)
        key = "ANTHROPIC_API_KEY" if "ANTHROPIC_API_KEY" in given else OAUTH_TOKEN
        env = {
            **toolchains.variables(environ, network=True),
            **{name: given[name] for name in (key, "ANTHROPIC_BASE_URL") if name in given},
            **_SWITCHES,
            **dict.fromkeys(("HOME", "TMPDIR"), str(home)),
            "PATH": _path(environ),
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(most_output),
        }
        for name, value in workspace_header(given).items():
            env["ANTHROPIC_CUSTOM_HEADERS"] = f"{name}: {value}"
        (home / "system.md").write_text(system, encoding="utf-8", errors="replace")
        self._log = home / "errors.log"
        argv = [find_claude(environ), *_FLAGS, "--system-prompt-file=system.md", *flags]
        pipe = subprocess.PIPE
        with self._log.open("wb") as log:
            try:
                self._child = subprocess.Popen(
                    argv, env=env, cwd=home, stdin=pipe, stdout=pipe, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise LoopError(f"Claude Code cannot start: {error}", f"Run {INSTALL}.") from None
        self._events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def error_output(self) -> str:
        return cut(printable(self._log.read_text(encoding="utf-8", errors="replace")).strip(), 1000)

    def send(self, event: Mapping[str, object]) -> None:
        """Write an event to the process. If it has died, its own events say so."""
        assert self._child.stdin
        with suppress(BrokenPipeError):
            self._child.stdin.write(f"{json.dumps(event)}\n".encode())
            self._child.stdin.flush()

    def next_event(self, seconds: float) -> dict[str, Any]:
        """The next event. Its type is `silence` when none came in time, and `exit` after the last."""
        try:
            return self._events.get(timeout=seconds)
        except queue.Empty:
            return {"type": "silence"}

    def end(self) -> Iterator[dict[str, Any]]:
        """Kill it, and give the events that nobody has read."""
        assert self._child.stdin
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        with suppress(BrokenPipeError):
            self._child.stdin.close()
        self._child.wait()
        self._reader.join(5)
        return (self._events.get() for _ in range(self._events.qsize()))

    def _read(self) -> None:
        assert self._child.stdout
        with self._child.stdout as lines:
            for line in lines:
                with suppress(ValueError):
                    if isinstance(event := json.loads(line), dict):
                        self._events.put(event)
        self._events.put({"type": "exit"})
