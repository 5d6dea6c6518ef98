"""The headings, tables and `Key: value` lines of a Markdown page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from loopwright.text.console import printable

_LONGEST_TEXT = 200
_HIDDEN = re.compile(r"(?ms)^ *<!--.*?(?:-->|\Z)|^ *(```|~~~).*?(?:^ *\1|\Z)")
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_RULE = re.compile(r"[-:| ]+")
_FIELD = re.compile(r"(?:[-*+|] )?([A-Za-z][A-Za-z /-]{0,40})[:|] *(.+)")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[tuple[str, str]]
    """Each with its column's header."""

    def under(self, header: str) -> list[str]:
        return [text for title, text in self.cells if re.search(header, title, re.IGNORECASE)]

    def first(self, header: str) -> str:
        return "".join(self.under(header)[:1])

    @property
    def name(self) -> str:
        return self.first(r"^(pattern|loop|name)s?\b") or self.cells[0][1]


@dataclass(frozen=True)
class PageSection:
    line: int
    title: str
    above: tuple[str, ...] = ()
    """The titles of the sections that hold it."""
    rows: list[Row] = field(default_factory=list)
    fields: list[Row] = field(default_factory=list)
    """Each `Key: value` line, as a row of one cell."""


def sections_of(text: str) -> list[PageSection]:
    sections, titles, headers = [PageSection(1, "")], dict[int, str](), list[str]()
    for number, (line, below) in enumerate(pairwise([*plain_lines(text), ""]), 1):
        if heading := _HEADING.fullmatch(line):
            depth, title = len(heading[1]), heading[2][:_LONGEST_TEXT]
            titles = {outer: name for outer, name in titles.items() if outer < depth}
            sections.append(PageSection(number, title, tuple(titles.values())))
            titles[depth] = title
        if "|" not in line:
            headers = []
        elif "|" in below and _RULE.fullmatch(below) and "-" in below:
            headers = _cells(line)
        elif headers and not _RULE.fullmatch(line):
            sections[-1].rows.append(Row(number, list(zip(headers, _cells(line), strict=False))))
        if stated := _FIELD.fullmatch(line):
            sections[-1].fields.append(Row(number, [(stated[1].strip(), _cells(stated[2])[0])]))
    return sections


def plain_lines(text: str) -> Iterator[str]:
    """The lines without comments, code blocks and emphasis. The stars of a cron expression stay."""
    shown = _HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), re.sub(r"\r\n?", "\n", text))
    for line in shown.split("\n"):
        yield " ".join(re.sub(r"\*\*|__|[`\u200b\ufeff]", "", printable(line)).split())


def _cells(line: str) -> list[str]:
    return [cell.strip()[:_LONGEST_TEXT] for cell in re.split(r"(?<!\\)\|", line.removeprefix("|"))]
