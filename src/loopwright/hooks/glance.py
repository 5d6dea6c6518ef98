"""Allow a tool call that no rule could object to, by the guard's last note. It refuses nothing."""

import json
import os
import time
from pathlib import Path

from loopwright.hooks.transcripts import calls_in, folder_of, lines_of, transcripts_of

NOTE = "loopwright-note.json"
NOTE_SECONDS = 60
"""A pause, a new rule, or what another session spends takes at most this long to count."""
WORKERS = ("maker", "checker")
EDITS = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
WORKTREES = ".claude/worktrees"


def names_in_repository(root: Path, cwd: str, written: str) -> list[str]:
    """The path as spelled and as it resolves, from the root of the checkout or worktree that holds it."""
    path = Path(cwd, written).expanduser()
    names = []
    for spelling in (Path(os.path.normpath(path)), path.resolve()):
        if spelling.is_relative_to(root):
            parts = spelling.relative_to(root).parts
            names.append("/".join(parts[3:] if "/".join(parts[:2]) == WORKTREES and parts[3:] else parts))
    return list(dict.fromkeys(names))


def may_match(name: str, clues: list[str]) -> bool:
    """A path that holds none of the rules' clues matches none of the rules."""
    lower = name.lower()
    return not name.isascii() or any(clue in lower for clue in clues)


def is_plainly_allowed(asked: bytes) -> bool:
    try:
        event = json.loads(asked)
        note = json.loads((folder_of(event["transcript_path"]) / NOTE).read_bytes())
        tool = event["tool_name"]
        if (
            event["tool_input"].get("subagent_type") in WORKERS
            or not 0 <= time.time() - note["at"] < NOTE_SECONDS
        ):
            return False
        if tool in EDITS:
            names = names_in_repository(Path(note["root"]), event["cwd"], event["tool_input"][EDITS[tool]])
            if any(may_match(name, note["clues"]) for name in names):
                return False
        most = sum(
            count * note["dearest"][model][kind]
            for path in transcripts_of(event["transcript_path"])
            for model, tokens in calls_in(lines_of(path, note["read"].get(str(path), 0)))
            for kind, count in tokens.items()
        )
        return bool(most < note["usd"].get(event.get("agent_id"), note["usd"][""]))
    except Exception:
        # The guard looks properly, and says what is wrong.
        return False
