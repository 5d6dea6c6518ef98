"""Names, lists and quotations for findings and tasks."""

import hashlib
from collections.abc import Collection, Iterable
from enum import IntEnum

from loopwright.models.facts import IssueOrPull
from loopwright.models.findings import Finding, Rank
from loopwright.text.console import cut


class Priority(IntEnum):
    CI = 1
    PULLS = 2
    DEPENDENCIES = 3
    TIDYING = 4
    TRIAGE = 5


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def listed(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if distinct[most:] else "")


def counted(things: Collection[object], noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"


def code(line: str) -> str:
    """A line of a log or a file, as one code span."""
    return "`{}`".format(" ".join(line.replace("`", "'").split())[:300])


def as_data(text: str, limit: int = 12_000) -> str:
    """Other people's text, for a task's body. Behind its bar, no line can end the fence or be a heading."""
    return "\n".join(["```text", *(f"| {line}" for line in cut(text, limit).splitlines()), "```"])


def finding_on(item: IssueOrPull, key: str, rank: Rank, why: str, lines: Iterable[str] = ()) -> Finding:
    name = f"#{item.number}"
    return Finding(key=key, rank=rank, name=name, title=item.title, why=why, url=item.url, lines=list(lines))
