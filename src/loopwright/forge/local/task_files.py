"""Tasks as Markdown files in the working tree."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.models.facts import Ticket
from loopwright.models.paths import TASKS_FOLDER
from loopwright.models.yaml_text import parse_yaml
from loopwright.text.console import printable
from loopwright.text.decoding import text_of

MAX_TASK_BYTES = 100_000
_FRONT_MATTER = re.compile(r"---\n(.*?\n)??---(\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"(?:#{1,6}(?![#\d])(?P<marked>.*)|(?P<underlined>.+)\n(?:===+|---+))(?:\n|\Z)")
_MAX_TITLE_CHARACTERS = 200


def read_tickets(root: Path) -> list[Ticket]:
    files = (path for path in (root / TASKS_FOLDER).glob("*") if re.fullmatch(r"(?is)task-.*\.md", path.name))
    return [_ticket(path) for path in sorted(files) if path.is_file()]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _id(stem: str) -> str:
    """A task's id, from its file's name. It names a branch, so no two files may share one."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "-", stem)[:80]
    return safe if safe == stem else f"{safe.rstrip('-')}-{_digest(stem)[:6]}"


def _ticket(path: Path) -> Ticket:
    unread = Ticket(id=_id(path.stem), title=_id(path.stem), body="")
    try:
        if path.stat().st_size > MAX_TASK_BYTES:
            return replace(unread, problem=f"The file is larger than {MAX_TASK_BYTES:,} bytes. Shorten it.")
        text = text_of(path.read_bytes(), "The file")
    except LoopError as error:
        return replace(unread, problem=f"{error.cause} {error.fix}")
    except OSError as error:
        return replace(unread, problem=f"The file cannot be read ({error.strerror}). Check its permissions.")
    text = "\n".join(line.rstrip() for line in printable(text).split("\n")).strip()
    title, body = _title_and_body(text)
    title = " ".join(title.split())
    if not (title or body):
        return replace(unread, problem="The file is empty. Describe the task in it.")
    if len(title) > _MAX_TITLE_CHARACTERS:
        title, body = title[:_MAX_TITLE_CHARACTERS], text
    return replace(
        unread, title=title or unread.title, body=body, approval=_digest(text)[:16], approved_by="its file"
    )


def _title_and_body(text: str) -> tuple[str, str]:
    """Split a task's text. The body loses a heading that it starts with, and nothing else."""
    front = _FRONT_MATTER.match(text)
    prose = text[front.end() :].strip() if front else text
    if front and (stated := _stated_title(front[1] or "")):
        return stated, text
    if not (heading := _HEADING.match(prose)):
        return prose.partition("\n")[0], text if prose else ""
    title = re.sub(r" #+$", "", heading["marked"] or heading["underlined"] or "").strip()
    return title, text if front else prose[heading.end() :].strip()


def _stated_title(front_matter: str) -> str:
    try:
        fields = parse_yaml(front_matter.encode(), "front matter").data
    except LoopError:
        return ""
    return str(fields.get("title") or "") if isinstance(fields, dict) else ""
