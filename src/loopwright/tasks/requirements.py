"""What a task's text asks for, under the headings that mean something to the loop."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from loopwright.models.tasks import USUAL_PRIORITY, Headings
from loopwright.tasks.headings import SECTIONS, plain_title, section_named

_HEADING = re.compile(
    r" {0,3}(?:#{1,6}\s*(.+?)[\s#]*|(?:\*\*|__)([^*_]+)(?:\*\*|__)[:\uff1a]?\s*|(【[^】]+】|■.+)\s*)"
)
_BULLET = re.compile(
    r"\s*(?:(?:[-*+•\u2013]|\d{1,3}[.)])(?:\s+|$)|(?:・|\d{1,3}[、\uff0e])\s*)(?:\[[ xX]?\]\s*)?"
)
_COMMAND = re.compile(r"(`+) ?\$\s+(.+?) ?\1(?!`)")
_LIKE_A_COMMAND = re.compile(r"(?:^[*_]{0,2}|` ?)[$\uff04]\s+([^`\s\d][^`]*)")
_FORM_FIELD = re.compile(r"(?ims)^(### [^\n]*\n\s*)(`{3,})(?:markdown|md)[ ]*\n(.*?)^\2[ ]*$")
"""An issue form's field with `render: markdown`, which GitHub puts in a fence."""
_PATHS = re.compile(r"(?i)paths?:\s*(\S.*)")
_BASE = re.compile(
    r"(?i) {0,3}(?P<bullet>[-*+] +)?[*_`]{0,2}base(?: branch)?[*_`]{0,2} ?[:\uff1a][*_]{0,2}+\s*+"
    r"(?P<name>\S++)(?:\s++\([^()]*\)\.?)?\s*"
)
_EMPTY = ("_no response_", "none", "n/a", "-", "", "なし", "特になし", "无", "無")


@dataclass(frozen=True)
class Requirements:
    criteria: list[str] = field(default_factory=list)
    """The statements that a machine can decide."""
    human_checks: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Where the work will be, so that overlapping tasks do not run together."""
    base: str | None = None
    """The branch to start from and to open the pull request against."""
    not_run: list[str] = field(default_factory=list)
    """The commands in bullets that are neither run as criteria nor left to a person."""


def requirements_in(text: str, headings: Headings | None = None) -> Requirements:
    found: dict[str, list[str]] = {name: [] for name in SECTIONS}
    others: list[str] = []
    items: list[str] | None = None
    fence, continues, depth = "", False, 0
    text = "\n".join(text.lstrip("\ufeff").replace("\xa0", " ").splitlines())
    lines = _FORM_FIELD.sub(r"\1\3", text).split("\n")
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        words = line.strip()
        if fence:
            fence = "" if words.startswith(fence) and not words.strip(fence[0]) else fence
            if items is not None and words.startswith("$ "):
                items.append(f"`` {words} ``" if "`" in words else f"`{words}`")
        elif opening := re.match(r"`{3,}(?!.*`)|~{3,}", words):
            fence, continues = opening[0], False
        elif declared := _declaration(line, is_in_a_section=items is not None):
            found[declared[0]].append(declared[1])
        elif (title := _title(line, below, headings)) is not None:
            named = found.get(section_named(title, headings) or "")
            level = len(words) - len(words.lstrip("#"))
            if named is not None or items is None or not level > depth > 0:
                items, depth = named, level
            continues = False
        elif re.fullmatch(r"[-=]{3,}", words):
            # A rule or the end of front matter ends a list, and a heading's underline does not.
            items = None if items else items
        elif items is not None:
            continues = _add(items, line, continues)
        else:
            others.append(line)
    paths = [path for item in found["paths"] for path in re.findall(r"(?:\{[^{}]*\}|[^\s,`'\"\[\]])+", item)]
    base = next((name for name in map(_branch_in, found["base"]) if name.casefold() not in _EMPTY), None)
    not_run = _not_run(found["criteria"], [*others, *(f"- {path}" for path in found["paths"])])
    return Requirements(found["criteria"], found["human_checks"], paths, base, not_run)


def _declaration(line: str, is_in_a_section: bool) -> tuple[str, str] | None:
    """The section and the value of a line such as `Base: 1.x`. A bullet in a section belongs to that."""
    if paths := _PATHS.fullmatch(line):
        return "paths", paths[1]
    base = _BASE.fullmatch(line)
    return ("base", base["name"]) if base and not (base["bullet"] and is_in_a_section) else None


def _branch_in(typed: str) -> str:
    """A branch's name, without the markup, the link or the remote that people type around it."""
    linked = re.match(r"\[([^\]]+)\]\(", typed)
    name = (linked[1] if linked else typed).strip("`'\"*.")
    return name.removeprefix("refs/heads/").removeprefix("origin/")


def _not_run(criteria: Sequence[str], other_lines: Iterable[str]) -> list[str]:
    unread = [text[run.end() :] if (run := _COMMAND.match(text)) else text for text in criteria]
    for line in (line.lstrip("> ") for line in other_lines):
        if bullet := _BULLET.match(line):
            unread.append(line[bullet.end() :])
    run_elsewhere = set(map(command_of, criteria))
    commands = (found[1].strip() for text in unread for found in _LIKE_A_COMMAND.finditer(text))
    return list(dict.fromkeys(command for command in commands if command not in run_elsewhere))


def hides_requirements(source: str, shown: str, headings: Headings | None = None) -> bool:
    """Whether markup hides a criterion or a human check. A template's closed comments are not counted."""
    typed = requirements_in(re.sub(r"(?s)<!--(?:(?!<!--).)*?-->", "", source), headings)
    read = requirements_in(shown, headings)
    return len(typed.criteria) > len(read.criteria) or len(typed.human_checks) > len(read.human_checks)


def command_of(criterion: str) -> str | None:
    """The command of a criterion that starts with `$ command`."""
    match = _COMMAND.match(criterion.strip())
    return match[2] if match else None


def _title(line: str, below: str, headings: Headings | None) -> str | None:
    heading = _HEADING.fullmatch(line) if len(line) < 200 and not re.match(r"#\d", line) else None
    title = plain_title((heading[1] or heading[2] or heading[3]) if heading else line)
    underlined = re.fullmatch(r"\s*(-{3,}|={3,})\s*", below) and line.strip() and not _BULLET.match(line)
    labelled = line.rstrip().endswith((":", "\uff1a")) and section_named(title, headings)
    return title if heading or underlined or labelled else None


def _add(items: list[str], line: str, continues: bool) -> bool:
    """Returns whether a next line without a bullet would belong to the same item."""
    bullet = _BULLET.match(line)
    words = line[bullet.end() :].strip() if bullet else line.strip()
    if words.casefold() in _EMPTY:
        return False
    if continues and not bullet:
        items[-1] += f" {words}"
    else:
        items.append(words)
    return bool(bullet) or continues


_PRIORITIES = {
    "critical": 0,
    "urgent": 0,
    "highest": 0,
    "high": 1,
    "medium": 2,
    "normal": 2,
    "low": 3,
    "lowest": 4,
}


def priority_of(labels: Iterable[str]) -> int:
    """From labels such as `P1`, `urgent`, `priority: high` and `high priority`."""
    ranks = []
    for words in (re.findall(r"[a-z0-9]+", label.lower()) for label in labels):
        says_so = bool({"priority", "prio", "p"} & set(words))
        for word in words:
            if re.fullmatch(r"p?[0-4]", word) and (says_so or word[0] == "p"):
                ranks.append(int(word[-1]))
            elif word in _PRIORITIES and (says_so or words in (["urgent"], ["critical"])):
                ranks.append(_PRIORITIES[word])
    return min(ranks, default=USUAL_PRIORITY)
