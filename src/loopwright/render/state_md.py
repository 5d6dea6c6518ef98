"""Write the loop's items into STATE.md, and keep all that people wrote there.

Each line of ours ends in a hidden mark with the item's key and a digest of its text. Any other line is a
person's, and so is a marked line that no longer fits its digest.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from loopwright.render.markdown import inline
from loopwright.render.overview import HIGH, NOISE, REPORTS, SPEND, WATCH, Item

MOST_ITEMS = 50
_RESOLVED = "Notes on resolved items"
_HEADINGS = {HIGH: f"{HIGH} (loop is acting or waiting on human)", NOISE: f"{NOISE} (ignored this run)"}
_MARK = re.compile(r" ?<!-- lw ([\w.-]+)~? ([0-9a-f]{4}) -->")
_BULLET = re.compile(r"\s*(?:[-*+] +(?:\[([ xX])\] +)?)?")


@dataclass
class _Notes:
    """What people did to one of our items."""

    text: str
    ticked: bool
    lines: list[str]


@dataclass
class _Section:
    heading: str
    lines: list[str] = field(default_factory=list)

    def is_named(self, name: str) -> bool:
        return self.heading.lstrip("# ").casefold().startswith(name.casefold())


def updated(earlier: str, name: str, now: datetime, sections: Mapping[str, Sequence[Item]]) -> str:
    theirs, notes = _read(earlier)
    for title, items in sections.items():
        if items or title not in (REPORTS, SPEND):
            section = _section(theirs, title)
            section.lines = [*_lines(title, items, notes), "", *_trimmed(section.lines)]
    for orphan in notes.values():
        if orphan.lines:
            section = _section(theirs, _RESOLVED)
            section.lines = [*_trimmed(section.lines), f"- {orphan.text}", *orphan.lines]
    opening = [line for line in _trimmed(theirs[0].lines) if not re.match(r"Last run: *\S*$", line)]
    has_title = opening and opening[0].startswith("# ")
    theirs[0].heading = opening.pop(0) if has_title else f"# Loop State — {inline(name)}"
    theirs[0].lines = [f"Last run: {now:%Y-%m-%dT%H:%M:%SZ}", "", *_trimmed(opening)]
    blocks = ("\n".join([section.heading, "", *_trimmed(section.lines)]).rstrip("\n") for section in theirs)
    return "\n\n".join(blocks) + "\n"


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode(errors='replace')) & 0xFFFF:04x}"


def _marked(bullet: str, key: str, text: str) -> str:
    return f"{bullet}{text} <!-- lw {key} {_digest(text)} -->"


def _lines(title: str, items: Sequence[Item], notes: dict[str, _Notes]) -> list[str]:
    lines, hidden = [], 0
    for position, item in enumerate(items):
        own = notes.pop(item.key, None) or _Notes(item.text, False, [])
        if position >= MOST_ITEMS and not own.lines and not own.ticked:
            hidden += 1
            continue
        box = f"[{'x' if own.ticked else ' '}] " if title in (HIGH, WATCH) else ""
        details = [_marked("  - ", f"{item.key}~", line) for line in item.lines]
        lines += [_marked(f"- {box}", item.key, item.text), *details, *own.lines]
    if hidden:
        lines.append(_marked("- ", f"more.{_digest(title)}", f"and {hidden} more, listed in state.json"))
    return lines or [_marked("", f"none.{_digest(title)}", "Nothing.")]


def _read(text: str) -> tuple[list[_Section], dict[str, _Notes]]:
    sections = [_Section("")]
    notes: dict[str, _Notes] = {}
    item: _Notes | None = None
    in_fence = False
    for line in text.replace("\r\n", "\n").split("\n"):
        if mark := _MARK.search(line):
            item, in_fence = _take_item(line, mark, notes), False
        elif item and line[:1].isspace() and line.strip():
            item.lines.append(line)
        elif line.startswith("## ") and not in_fence:
            sections.append(_Section(line))
            item = None
        else:
            in_fence ^= line.startswith(("```", "~~~"))
            sections[-1].lines.append(line)
            item = None if line.strip() else item
    return sections, notes


def _take_item(line: str, mark: re.Match[str], notes: dict[str, _Notes]) -> _Notes:
    bullet = _BULLET.match(line)
    assert bullet
    text, afterwards = line[bullet.end() : mark.start()], _MARK.sub("", line[mark.end() :]).strip()
    item = notes.setdefault(mark[1], _Notes(text, bullet[1] in ("x", "X"), []))
    edited = text if _digest(text) != mark[2] else ""
    item.lines += [f"  - {words}" for words in (edited, afterwards) if words]
    return item


def _section(sections: list[_Section], title: str) -> _Section:
    found = next((section for section in sections if section.is_named(title)), None)
    if not found:
        sections.append(found := _Section(f"## {_HEADINGS.get(title, title)}"))
    return found


def _trimmed(lines: list[str]) -> list[str]:
    written = [index for index, line in enumerate(lines) if line.strip()]
    return lines[written[0] : written[-1] + 1] if written else []
