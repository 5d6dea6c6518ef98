"""A task as the report's web page shows it: its evidence, its diff and its history."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.models.ledger import LedgerEntry
from loopwright.models.results import Checked, Made
from loopwright.models.state import State
from loopwright.render.evidence_lines import at_a_glance
from loopwright.render.review_details import spelled_out
from loopwright.reports.figures import TaskHistory, histories_in
from loopwright.reports.wording import StoryEvent, story_events
from loopwright.text.console import cut

_MAX_FILE_CHARACTERS = 300_000
_MAX_EVENT_CHARACTERS = 6000
_ENDINGS = ("merged", "closed", "reverted")
_STATUSES = {"review": "in review", "blocked": "blocked", "queued": "queued", "working": "working"}


@dataclass(frozen=True)
class Kept:
    """What an attempt's artifacts still hold."""

    diff: str = ""
    transcript: list[tuple[str, str]] = field(default_factory=list)
    checked: Checked | None = None
    is_read: bool = True
    """False if they were not looked for, since each is a download."""

    @property
    def diff_lines(self) -> list[tuple[str, str]]:
        """Each line with its kind. Only its place tells a file's header from a removed `-- comment`."""
        lines, is_in_hunk = [], False
        for line in spelled_out(self.diff.replace("\r\n", "\n")).removesuffix("\n").split("\n"):
            if line.startswith("diff --git "):
                is_in_hunk = False
                same = re.fullmatch(r"diff --git a/(.+) b/\1", line[:1000])
                lines.append(("file", same[1] if same else line.removeprefix("diff --git ")))
            elif line.startswith("@@"):
                is_in_hunk = True
                lines.append(("hunk", line))
            elif is_in_hunk:
                lines.append(({"+": "added", "-": "removed"}.get(line[:1], "same"), line))
            elif not line.startswith(("index ", "--- ", "+++ ")):
                lines.append(("hunk", line))
        return lines

    @property
    def evidence(self) -> list[tuple[str, str]]:
        if not (self.checked and (evidence := self.checked.evidence)):
            return []
        files = [text for kind, text in self.diff_lines if kind == "file"]
        review = self.checked.review
        ruling = "Approves." if self.checked.is_approved else "Refuses."
        return [
            (evidence.verdict.capitalize(), evidence.reason),
            *(("Warning", f"{each.place}: {each.sentence}") for each in evidence.warnings),
            *at_a_glance(self.checked, files),
            *(("Not proven", doubt) for doubt in evidence.not_proven),
            *([("The checker", f"{ruling} {review.reasons}")] if review else []),
        ]


@dataclass(frozen=True)
class TaskCard:
    status: str
    events: list[tuple[StoryEvent, Kept]]

    @property
    def last(self) -> LedgerEntry:
        return self.events[-1][0].entry

    @property
    def usd(self) -> float:
        return sum(event.entry.usd for event, _ in self.events)

    @property
    def pull(self) -> str | None:
        return next((event.entry.pull for event, _ in reversed(self.events) if event.entry.pull), None)

    @property
    def main_attempt(self) -> tuple[StoryEvent, Kept] | None:
        """The latest that was accepted, since that is what a pull request holds, or else the latest."""
        attempts = [each for each in reversed(self.events) if each[0].entry.event == "attempt"]
        accepted = [each for each in attempts if each[0].entry.outcome == "accepted" and self.pull]
        return next(iter(accepted or attempts), None)


def task_cards(
    entries: Sequence[LedgerEntry], state: State, attempts: int, kept_of: Callable[[LedgerEntry], Kept]
) -> list[TaskCard]:
    """The tasks of the latest attempts, the latest first."""
    latest = {
        id(entry) for entry in [each for each in reversed(entries) if each.event == "attempt"][:attempts]
    }
    histories = histories_in(entries)
    current = {history.entries[0].task: history for history in histories}
    shown = [history for history in histories if any(id(entry) in latest for entry in history.entries)]
    return [
        TaskCard(
            _status(history, state if current[history.entries[0].task] is history else State()),
            [
                (event, kept_of(event.entry) if id(event.entry) in latest else Kept(is_read=False))
                for event in story_events(history.entries)
            ],
        )
        for history in sorted(shown, key=lambda history: history.entries[-1].at, reverse=True)
    ]


def _status(history: TaskHistory, state: State) -> str:
    last = history.entries[-1]
    if last.event in _ENDINGS:
        return last.event
    record = state.tasks.get(last.task)
    return _STATUSES.get(record.status if record else "", last.outcome or last.event)


def kept_in(folder: Path, entry: LedgerEntry) -> Kept:
    def text(stage: str, name: str) -> str:
        path = folder / stage / entry.task / name
        # Reading it as text would start a new line at each carriage return.
        return path.read_bytes().decode(errors="replace") if path.is_file() else ""

    # A run that is run again saves its artifacts in place of the earlier ones.
    with suppress(ValueError):
        if Made.model_validate_json(text("make", "result.json")).claim != entry.claim:
            return Kept()
    lines = (text("make", "transcript.jsonl") + text("check", "transcript.jsonl")).split("\n")
    said = []
    for line in lines[:2000]:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said += [
                (who, cut(words, _MAX_EVENT_CHARACTERS)) for who, words in _spoken(json.loads(line)) if words
            ]
    checked = None
    with suppress(ValueError):
        checked = Checked.model_validate_json(text("check", "result.json"))
    return Kept(cut(text("make", "change.patch"), _MAX_FILE_CHARACTERS), said, checked)


def _spoken(event: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    role = str(event["role"])
    if "prompt" in event:
        yield f"to the {role}", str(event["prompt"])
    elif "said" in event or "heard" in event:
        for block in event.get("said") or event.get("heard") or ():
            if block["type"] == "tool_use":
                yield (
                    f"{role}: {block['name']}",
                    "\n".join(f"{key}: {value}" for key, value in block["input"].items()),
                )
            else:
                yield (
                    role if "said" in event else "result",
                    str(block.get("text") or block.get("content") or ""),
                )
    else:
        yield role, "\n".join(f"{key}: {value}" for key, value in event.items() if key != "role")
