"""One task's evidence and diff, for a terminal."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from loopwright.models.state import TaskRecord
from loopwright.render.pull_body import without_marks
from loopwright.render.status_screen import TaskLine, one_line
from loopwright.text.console import cut, printable
from loopwright.text.visible import without_invisibles

_CODE_OR_ESCAPE = re.compile(r"`[^`\n]+`|\\([-\\`*\[\]~$|_#=+>.):])|(&(?:amp|lt);)|<(https?://[^\s>]+)>")


@dataclass(frozen=True)
class ReviewDetails:
    record: TaskRecord
    turn: TaskLine
    warnings: list[str]
    description: str
    """The pull request's description, in Markdown."""
    diff: str
    diff_of: Literal["pull", "kept-patch"] | None


def evidence(details: ReviewDetails) -> str:
    return "\n\n".join(filter(None, _parts(details)))


def _parts(details: ReviewDetails) -> Iterator[str]:
    record, turn = details.record, details.turn
    side = "Your turn." if turn.turn == "you" else "Done." if record.status == "done" else "The loop's turn:"
    yield "\n".join(
        filter(None, [f"{turn.name} {one_line(turn.title, 200)}", f"{side} {turn.next}", turn.url])
    )
    yield "\n".join(f"Warning: {warning}" for warning in details.warnings)
    attempts = record.attempts[-3:] if record.status != "review" else []
    for attempt in attempts:
        said = [
            attempt.reason * (attempt.reason not in record.note),
            attempt.detail * (attempt is attempts[-1]),
        ]
        if words := "\n".join(filter(None, said)):
            yield f"Tried ({attempt.outcome}): {cut(words, 2500)}"
    yield _plain(without_marks(details.description))


def _plain(markdown: str) -> str:
    """The description as plain text, without its title and issue, which are shown above it."""
    text = re.sub(r"\A# .*|(?m:^Closes #\d+\.$|^> \[!WARNING\]$)", "", markdown.replace("\r\n", "\n"))
    text = re.sub(r"</?(?:details|summary)>|\*\*|(?m:^#+ )", "", without_invisibles(text))
    text = re.sub(r"(?m)(?:^\|.*\n)+", lambda table: _aligned(table[0]), text)
    return re.sub(r"\n{3,}", "\n\n", _unescaped(text)).strip()


def _unescaped(text: str) -> str:
    return _CODE_OR_ESCAPE.sub(
        lambda found: found[1] or html.unescape(found[2] or "") or found[3] or found[0], text
    )


def _aligned(table: str) -> str:
    lines = (line for line in table.splitlines() if line.strip("|-: "))
    rows = [[cell.strip() for cell in line.strip("| ").split("|")] for line in lines]
    widths: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row):
            widths[column] = min(max(widths.get(column, 0), len(_unescaped(cell))), 80)
    padded = (
        "  ".join(cell + " " * (widths[column] - len(_unescaped(cell))) for column, cell in enumerate(row))
        for row in rows
    )
    return "".join(f"  {line.rstrip()}\n" for line in padded)


def spelled_out(text: str) -> str:
    """Name the invisible and control characters, which can make code read otherwise than it runs."""

    def spelled(found: re.Match[str]) -> str:
        return found[0] if without_invisibles(printable(found[0])) else f"<U+{ord(found[0]):04X}>"

    return re.sub(r"[^\t\n -~]", spelled, text)


def readable_diff(diff: str) -> str:
    """The diff as a reviewer reads it at the terminal."""
    diff = re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", diff.replace("\r\n", "\n"))
    diff = re.sub(r"(?m)^(GIT binary patch\n)(?:(?!diff --git ).*\n)*", r"\1", diff)
    return spelled_out(diff).rstrip("\n")
