"""Read Claude Code's transcripts. Their format is its own, and a hook is told no cost."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_KINDS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
}
HOUR_CACHE_WRITE = "hour_cache_write"
Calls = Mapping[str, tuple[str, str, dict[str, int]]]
"""By id: each call's UTC day, its model and its tokens."""


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def folder_of(transcript: str) -> Path:
    return Path(transcript).with_suffix("")


def transcripts_of(transcript: str) -> list[Path]:
    """The session's own, and each of its subagents', as far as they exist yet."""
    paths = (Path(transcript), *sorted((folder_of(transcript) / "subagents").rglob("agent-*.jsonl")))
    return [path for path in paths if path.is_file()]


def lines_of(path: Path, start: int = 0) -> Iterator[bytes]:
    """A transcript's complete lines. A half-written last one is left for later."""
    if path.is_file():
        with path.open("rb") as file:
            file.seek(start)
            yield from (line for line in file if line.endswith(b"\n"))


def entries_in(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The lines as JSON. A torn line, from a session that was killed and resumed, is skipped."""
    for line in lines:
        with suppress(ValueError):
            yield json.loads(line)


def calls_in(lines: Iterable[bytes], known: Calls) -> Calls:
    """`known`, plus the calls in the lines. A reply's first line gives its day, and its last the counts."""
    calls = dict(known)
    for entry in entries_in(line for line in lines if b'"usage"' in line):
        # A fork starts with copies of the calls that another session paid for.
        is_own = entry.get("requestSessionId") in (None, entry.get("sessionId"))
        if entry.get("type") == "assistant" and is_own:
            message = entry["message"]
            tokens = {kind: message["usage"].get(name) or 0 for kind, name in _KINDS.items()}
            by_lifetime = message["usage"].get("cache_creation") or {}
            tokens[HOUR_CACHE_WRITE] = by_lifetime.get("ephemeral_1h_input_tokens") or 0
            if any(tokens.values()):
                day, *_ = calls.get(message["id"]) or [(entry.get("timestamp") or today())[:10]]
                calls[message["id"]] = (day, message["model"], tokens)
    return calls
