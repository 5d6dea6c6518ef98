"""What a subagent's transcript says of it: its kind, its task and the commands that it ran."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, cast, get_args

from loopwright.claude_code.transcripts import entries_in, lines_of

Worker = Literal["maker", "checker"]
_WORKERS = get_args(Worker)
HANDBACK = "SubagentHandback"
"""The tool through which a subagent reports in auto mode, in place of a last message."""


def _task_named(prompt: str) -> str | None:
    found = re.match(r"\s*Task: *([A-Za-z0-9][A-Za-z0-9_-]{0,99})(?![\w-])", prompt)
    return found and found[1]


def launch_of(tool_input: dict[str, Any]) -> tuple[Worker, str] | None:
    """The maker or checker that a tool call would launch, and its task."""
    kind = tool_input.get("subagent_type")
    task_id = _task_named(str(tool_input.get("prompt"))) if kind in _WORKERS else None
    return (cast(Worker, kind), task_id) if task_id else None


def transcript_of(agent_id: str | None, transcripts: Iterable[Path]) -> Path | None:
    return next((path for path in transcripts if path.stem == f"agent-{agent_id}"), None)


def kind_of(transcript: Path) -> str:
    about = transcript.with_suffix(".meta.json")
    return str(json.loads(about.read_bytes()).get("agentType", "")) if about.is_file() else "a subagent"


def role_of(transcript: Path) -> Worker | None:
    return cast(Worker, kind) if (kind := kind_of(transcript)) in _WORKERS else None


def _blocks(transcript: Path) -> Iterator[dict[str, Any]]:
    for entry in entries_in(lines_of(transcript)):
        if entry.get("type") in ("user", "assistant"):
            content = entry["message"]["content"]
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def prompt_of(transcript: Path) -> str:
    return str(next(_blocks(transcript), {}).get("text", ""))


def task_of(transcript: Path) -> str | None:
    return _task_named(prompt_of(transcript)) if role_of(transcript) else None


def handed_back(transcript: Path) -> str | None:
    """The report of its last handback that was not refused, if it made one."""
    blocks = list(_blocks(transcript))
    refused = {
        block["tool_use_id"] for block in blocks if block["type"] == "tool_result" and block.get("is_error")
    }
    calls = [block for block in blocks if block["type"] == "tool_use" and block["name"] == HANDBACK]
    reports = [str(call["input"].get("message", "")) for call in calls if call["id"] not in refused]
    return reports[-1] if reports else None


def commands_run(transcript: Path) -> list[str]:
    """The commands that ran to an end, with any exit code. One that was denied did not run."""
    blocks = list(_blocks(transcript))
    results = (block for block in blocks if block["type"] == "tool_result")
    ended = {
        result["tool_use_id"]
        for result in results
        if not result.get("is_error") or str(result.get("content")).startswith("Exit code")
    }
    calls = (block for block in blocks if block["type"] == "tool_use" and block["name"] == "Bash")
    return [call["input"]["command"] for call in calls if call["id"] in ended]
