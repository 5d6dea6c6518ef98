"""What maintainers have said before, word for word, so that they need not say it twice."""

import hashlib
import posixpath
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from loopwright.models.tasks import Remark
from loopwright.tasks.commands import command_in, commands_in
from loopwright.tasks.feedback import has_content
from loopwright.text.console import printable

MOST_KEPT = 100
MOST_SHOWN = 8
"""Of those for files. All that are for the whole repository are shown."""
LONGEST = 2000
_EVERYWHERE = "Everywhere"
_INTRODUCTION = f"""\
# What maintainers have said

Agents are shown the entries for the files that they work on. You may edit, add or delete entries.
Each is a heading with a path or the word {_EVERYWHERE}, and then the text.
"""
_HEADING = re.compile(r"(?m)^##(?!#)[ \t]*(\S.*?)(?: \(said by ([^()]*)\))?[ \t]*$")


@dataclass(frozen=True)
class Memory:
    path: str
    """Empty for the whole repository."""
    text: str
    source: str = ""

    @property
    def id(self) -> str:
        return f"{self.path or '*'} {hashlib.sha256(self.text.encode(errors='replace')).hexdigest()[:8]}"


def in_remarks(remarks: Iterable[Remark], task_name: str) -> list[Memory]:
    """The comments on lines of code, and the requests to remember."""
    found = []
    for remark in (each for each in remarks if not each.by_loop):
        source = f"{remark.author} on {task_name}"
        command = command_in(remark)
        if rules := [each.words for each in commands_in(remark) if each.verb == "remember"]:
            found += [Memory("", printable(rule).strip(), source) for rule in rules]
        elif (
            (not command or command.verb == "revise")
            and remark.place
            and remark.place.isprintable()
            and has_content(remark)
        ):
            found.append(Memory(remark.path, printable(remark.text).strip(), source))
    return [each for each in found if 0 < len(each.text) <= LONGEST]


def parse(content: bytes | None) -> list[Memory]:
    _, *parts = _HEADING.split(_text(content))
    memories = []
    for heading, source, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = heading.strip("`").removeprefix("./")
        if text := re.sub(r"(?m)^> ?", "", body).strip():
            memories.append(
                Memory("" if path.casefold() == _EVERYWHERE.casefold() else path, text, source or "")
            )
    return memories


def _text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="surrogateescape").replace("\r\n", "\n")


def updated(content: bytes | None, new: Sequence[Memory], paths: Container[str]) -> bytes | None:
    """The file with `new` added, and without the comments whose file or folder is not among `paths`.

    What a person typed into the file stays, since its heading may never have been a path.
    """
    before = parse(content)
    unique = {(each.path, each.text): each for each in (*before, *new)}.values()
    gone = {each for each in before if each.source and each.path and each.path.rstrip("/") not in paths}
    alive = [each for each in unique if each not in gone or each in new]
    # Past the limit, the oldest comments on files go first.
    dropped = sorted(alive, key=lambda each: not each.path)[: max(len(alive) - MOST_KEPT, 0)]
    if (kept := [each for each in alive if each not in dropped]) == before:
        return content
    introduction = _HEADING.split(_text(content))[0].strip() or _INTRODUCTION.strip()
    return ("\n\n".join([introduction, *map(_entry, kept)]) + "\n").encode(errors="surrogateescape")


def _entry(memory: Memory) -> str:
    heading = f"`{memory.path}`" if memory.path else _EVERYWHERE
    source = f" (said by {memory.source})" if memory.source else ""
    return f"## {heading}{source}\n\n" + "\n".join(f"> {line}".rstrip() for line in memory.text.split("\n"))


def relevant(memories: Sequence[Memory], text: str) -> list[Memory]:
    """Those for the whole repository, and the latest for the files and folders that `text` names."""
    # A plan comes as JSON, in which a path can follow an escaped line break.
    text = text.replace("\\n", " ")
    named = [each for each in memories if each.path and _is_named(each.path, text)]
    return [*(each for each in memories if not each.path), *named[-MOST_SHOWN:]]


def _is_named(path: str, text: str) -> bool:
    """Whether the text has the file's bare name, or its path, which may end a link or a traceback's path."""
    for name in {path, posixpath.basename(path)}:
        start = r"(?<![\w.@+-])" if "/" in name.rstrip("/") else r"(?<![\w./@+-])(?:[ab.]/)?"
        end = "" if name.endswith("/") else r"(?![\w@+-]|\.\w)"
        if name and name in text and re.search(start + re.escape(name) + end, text):
            return True
    return False
