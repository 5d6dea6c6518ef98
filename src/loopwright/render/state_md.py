"""Write the loop's items into STATE.md, and keep all that people wrote there.

Each line of ours ends in a hidden mark with the item's key and a digest of its text. Any other line is a
person's, and so is a marked line that no longer fits its digest. The mark of a dismissed finding also holds a
stamp of the dismissal, so that a checked box or a note is acted on once.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from loopwright.render.markdown import inline
from loopwright.render.overview import DISMISSED, HIGH, NOISE, WATCH, ListItem
from loopwright.tasks.dismissals import Marked, is_meant_for_the_loop, without_commands
from loopwright.text.decoding import first_unreadable_line

MOST_ITEMS = 50
_RESOLVED = "Notes on resolved items"
_HEADINGS = {
    HIGH: f"{HIGH} (loop is acting or waiting on human)",
    NOISE: f"{NOISE} (ignored this run)",
    DISMISSED: f"{DISMISSED} (uncheck to undo)",
}
_HELP = "Check a finding's box to dismiss it, or write `snooze 3d` or `snooze until YYYY-MM-DD` under it."
_UNREADABLE = (
    "**Part of this file is not UTF-8, so boxes and notes in that part are kept but not read.** "
    "Save it as UTF-8, or remove that part."
)
_MARK = re.compile(r" ?<!-- lw (?P<key>[\w.-]+)(?:@(?P<stamp>\w+))?~? (?P<digest>[0-9a-f]{4}) -->")
_LAST_RUN = re.compile(r"Last run: *+\S*+( [\d:]+)?( UTC)? *")
_THEIR_ITEM = re.compile(r"([-*+]|\d+\.) ")
_BULLET = re.compile(r"\s*(?:[-*+]\s+(?:\[(\s*[xX✓✔]?\s*)\]\s+)?)?")


@dataclass
class _Notes:
    """What people did to one of our items."""

    text: str
    checked: bool
    lines: list[str]
    stamp: str = ""


@dataclass
class _PageSection:
    heading: str
    lines: list[str] = field(default_factory=list)

    def has_our_heading(self, title: str) -> bool:
        """Whether the heading is the title alone, or with a hint in brackets."""
        return bool(re.fullmatch(rf"## {title}(?: \([^()]*\))?", self.heading))

    def is_named(self, name: str) -> bool:
        return re.sub(r"^\W+", "", " ".join(self.heading.split())).casefold().startswith(name.casefold())


def updated(earlier: str, name: str, now: datetime, sections: Mapping[str, Sequence[ListItem]]) -> str:
    theirs, notes = _read(earlier)
    for title, items in sections.items():
        if items or title in (HIGH, WATCH, NOISE):
            section = _section(theirs, title)
            is_empty = not items and not any(map(_THEIR_ITEM.match, section.lines))
            ours = (
                [_marked("", f"none.{_digest(title)}", "Nothing.")]
                if is_empty
                else _lines(title, items, notes)
            )
            section.lines = [*ours, "", *_trimmed(section.lines)]
        else:
            theirs = [each for each in theirs if not each.has_our_heading(title) or _trimmed(each.lines)]
    for orphan in notes.values():
        if orphan.lines:
            section = _section(theirs, _RESOLVED)
            section.lines = [*_trimmed(section.lines), f"- {orphan.text}", *orphan.lines]
    opening = [line for line in _trimmed(theirs[0].lines) if not _LAST_RUN.fullmatch(line)]
    has_title = opening and opening[0].startswith("# ")
    theirs[0].heading = opening.pop(0) if has_title else f"# Loop State — {inline(name)}"
    theirs[0].lines = [
        f"Last run: {now:%Y-%m-%dT%H:%M:%SZ}",
        "",
        _marked("", "help", f"{_HELP} {_UNREADABLE}" if first_unreadable_line(earlier) else _HELP),
        "",
        *_trimmed(opening),
    ]
    blocks = ("\n".join([section.heading, "", *_trimmed(section.lines)]).rstrip("\n") for section in theirs)
    return "\n\n".join(blocks) + "\n"


def marked(text: str) -> dict[str, Marked]:
    """The box and the notes of each of our items, by key."""
    return {key: Marked(own.checked, own.lines, own.stamp) for key, own in _read(text)[1].items()}


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode(errors='replace')) & 0xFFFF:04x}"


def _marked(bullet: str, key: str, text: str) -> str:
    return f"{bullet}{text} <!-- lw {key} {_digest(text)} -->"


def _lines(title: str, items: Sequence[ListItem], notes: dict[str, _Notes]) -> list[str]:
    lines, hidden = [], 0
    for position, item in enumerate(items):
        own = notes.pop(item.key, None) or _Notes(item.text, False, [])
        if own.stamp != item.stamp:
            own = _Notes(item.text, title == DISMISSED, without_commands(own.lines))
        if position >= MOST_ITEMS and not own.lines and not own.checked:
            hidden += 1
            continue
        box = f"[{'x' if own.checked else ' '}] " if title in (HIGH, WATCH, DISMISSED) else ""
        details = [_marked("  - ", f"{item.key}~", line) for line in item.lines]
        key = f"{item.key}@{item.stamp}" if item.stamp else item.key
        lines += [_marked(f"- {box}", key, item.text), *details, *own.lines]
    if hidden:
        lines.append(_marked("- ", f"more.{_digest(title)}", f"and {hidden} more, listed in state.json"))
    return lines


def _read(text: str) -> tuple[list[_PageSection], dict[str, _Notes]]:
    sections = [_PageSection("")]
    notes: dict[str, _Notes] = {}
    item: _Notes | None = None
    in_fence = False
    for above, line in pairwise(["", *re.split(r"\r\n?|\n", text)]):
        if (mark := _MARK.search(line)) and mark["key"] == "help":
            item = None
        elif mark:
            item, in_fence = _take_item(line, mark, notes), False
        elif item and line[:1].isspace() and line.strip():
            item.lines.append(line)
        elif item and above.strip() and is_meant_for_the_loop(line):
            item.lines.append(f"  {line}")
        elif re.match(r"##\s", line) and not in_fence:
            sections.append(_PageSection(line))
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
    item = notes.setdefault(
        mark["key"], _Notes(text, bool((bullet[1] or "").strip()), [], mark["stamp"] or "")
    )
    item.lines += [f"  - {words}" for words in (_typed_into(text, mark["digest"]), afterwards) if words]
    return item


def _typed_into(text: str, digest: str) -> str:
    """What a person typed into a line of ours: a command added at its end, or else the whole line."""
    if _digest(text) == digest:
        return ""
    starts = (word.start() for word in re.finditer(r"(?i)\(?(?:dismiss|snooze)", text[:5000]))
    return next((text[start:] for start in starts if _digest(text[:start]) == digest), text)


def _heading(title: str) -> str:
    return f"## {_HEADINGS.get(title, title)}"


def _section(sections: list[_PageSection], title: str) -> _PageSection:
    found = next((section for section in sections if section.is_named(title)), None)
    if not found:
        sections.append(found := _PageSection(_heading(title)))
    return found


def _trimmed(lines: list[str]) -> list[str]:
    written = [index for index, line in enumerate(lines) if line.strip()]
    return lines[written[0] : written[-1] + 1] if written else []
