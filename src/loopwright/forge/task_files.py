"""Tasks as Markdown files in the working tree."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from loopwright.documents.facts import MAX_TASK_CHARACTERS, Ticket

TASKS_FOLDER = ".claude/tasks"
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def read_tickets(root: Path) -> list[Ticket]:
    files = (path for path in (root / TASKS_FOLDER).glob("*") if re.fullmatch(r"(?is)task-.*\.md", path.name))
    return [_ticket(path) for path in sorted(files) if path.is_file()]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _id(stem: str) -> str:
    """The id names a branch, and no two files may share one."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", stem)[:80]
    return safe if safe == stem else f"{safe.rstrip('-')}-{_digest(stem)[:6]}"


def _ticket(path: Path) -> Ticket:
    unread = Ticket(id=_id(path.stem), title=_id(path.stem), body="")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TASK_CHARACTERS + 1)
    except UnicodeDecodeError:
        return replace(unread, problem="The file is not UTF-8 text. Save it as UTF-8.")
    if len(text) > MAX_TASK_CHARACTERS:
        return replace(unread, problem=f"The file has over {MAX_TASK_CHARACTERS:,} characters. Shorten it.")
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip()
    first, _, rest = _FRONT_MATTER.sub("", text).strip().partition("\n")
    if not first:
        return replace(unread, problem="The file is empty. Describe the task in it.")
    body = rest.strip() if text.startswith("#") else text
    title = first.lstrip("#").strip()[:200] or unread.title
    return replace(unread, title=title, body=body, approval=_digest(text)[:16], approved_by="its file")
