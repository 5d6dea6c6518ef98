"""Read Claude Code's transcripts. Their format is its own, and a hook is told no cost."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

_KINDS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
}
HOUR_CACHE_WRITE = "hour_cache_write"


def folder_of(transcript: str) -> Path:
    return Path(transcript).with_suffix("")


def transcripts_of(transcript: str) -> list[Path]:
    """The session's own, and each of its subagents', as far as they exist yet."""
    paths = (Path(transcript), *sorted((folder_of(transcript) / "subagents").rglob("agent-*.jsonl")))
    return [path for path in paths if path.is_file()]


def lines_of(path: Path, start: int = 0) -> Iterator[bytes]:
    """The last line may be half written, and is then left for later."""
    if path.is_file():
        with path.open("rb") as file:
            file.seek(start)
            yield from (line for line in file if line.endswith(b"\n"))


def calls_in(lines: Iterable[bytes]) -> list[tuple[str, dict[str, int]]]:
    """Each call's model and tokens. A reply has a line for each block, and its last has the final counts."""
    calls = {}
    for line in (line for line in lines if b'"usage"' in line):
        entry = json.loads(line)
        # A fork starts with copies of the calls that another session paid for.
        is_own = entry.get("requestSessionId") in (None, entry.get("sessionId"))
        if entry.get("type") == "assistant" and is_own:
            message = entry["message"]
            tokens = {kind: message["usage"].get(name) or 0 for kind, name in _KINDS.items()}
            by_lifetime = message["usage"].get("cache_creation") or {}
            tokens[HOUR_CACHE_WRITE] = by_lifetime.get("ephemeral_1h_input_tokens") or 0
            calls[message["id"]] = (message["model"], tokens)
    return [(model, tokens) for model, tokens in calls.values() if any(tokens.values())]
