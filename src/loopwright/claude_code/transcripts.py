"""Read Claude Code's transcripts. Their format is its own, and a hook is told no cost."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

_KINDS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
}
_BYTES_PER_TOKEN = 3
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


def may_be_a_summary(line: bytes) -> bool:
    """Whether the line may hold what a compaction wrote. Only the call before it says what that cost."""
    return b'"isCompactSummary"' in line


def calls_in(lines: Iterable[bytes], known: Calls) -> Calls:
    """`known`, plus the calls in the lines. A reply's first line gives its day, and its last the counts."""
    calls, last_reply = dict(known), None
    for entry in entries_in(line for line in lines if b'"usage"' in line or may_be_a_summary(line)):
        # A fork starts with copies of the calls that another session paid for.
        is_own = entry.get("requestSessionId") in (None, entry.get("sessionId"))
        if entry.get("type") == "assistant" and is_own and any((tokens := _tokens_of(entry)).values()):
            call_id, model, last_reply = entry["message"]["id"], entry["message"]["model"], entry
        elif entry.get("isCompactSummary") and last_reply:
            # That reply's context is gone now, so no later compaction reads it.
            call_id, tokens, last_reply = entry["uuid"], _compaction_tokens(last_reply, entry), None
        else:
            continue
        day, *_ = calls.get(call_id) or [(entry.get("timestamp") or today())[:10]]
        calls[call_id] = (day, model, tokens)
    return calls


def _tokens_of(reply: dict[str, Any]) -> dict[str, int]:
    usage = reply["message"]["usage"]
    for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return {kind: usage.get(name) or 0 for kind, name in _KINDS.items()} | {HOUR_CACHE_WRITE: for_an_hour}


def _compaction_tokens(last_reply: dict[str, Any], summary: dict[str, Any]) -> dict[str, int]:
    """An estimate, since the transcript has no counts for it: it reads all so far, and writes the summary."""
    last = _tokens_of(last_reply)
    cache_lifetime = timedelta(minutes=60 if last[HOUR_CACHE_WRITE] else 5)
    times = [datetime.fromisoformat(at) for each in (last_reply, summary) if (at := each.get("timestamp"))]
    is_cached = len(times) == 2 and times[1] - times[0] < cache_lifetime
    cached = last["cache_read"] + last["cache_write"] if is_cached else 0
    uncached = sum(last[kind] for kind in _KINDS) - cached
    return {
        "input": 0,
        "output": len(str(summary["message"]["content"]).encode()) // _BYTES_PER_TOKEN,
        "cache_write": uncached,
        "cache_read": cached,
        HOUR_CACHE_WRITE: uncached if last[HOUR_CACHE_WRITE] else 0,
    }
