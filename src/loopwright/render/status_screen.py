"""Whose turn it is, what is spent and what runs next, as one screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from loopwright.render.pages import dollars

MOST_TASKS = 8
"""The most tasks shown under each heading."""


@dataclass(frozen=True)
class TaskLine:
    id: str
    name: str
    title: str
    status: str
    turn: Literal["you", "loop"]
    next: str
    command: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Spend:
    usd: float
    reserved_usd: float
    cap_usd: float


@dataclass(frozen=True)
class LoopTime:
    name: str
    level: str
    next_run: datetime | None
    """None while it is paused."""


@dataclass(frozen=True)
class StatusReport:
    repository: str
    at: datetime
    pauses: list[str]
    tasks: list[TaskLine]
    urgent_findings: int
    spend: dict[str, Spend]
    loops: list[LoopTime]


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def screen(report: StatusReport, state_md_command: str) -> Iterator[str]:
    for pause in report.pauses:
        yield from (one_line(pause, 300), "")
    yours, loops = ([task for task in report.tasks if task.turn == side] for side in ("you", "loop"))
    yield from _side("Your turn", yours) if yours else ("Nothing waits for you.", "")
    yield from _side("The loop's turn", loops) if loops else ()
    if report.urgent_findings:
        yield from (f"High-priority findings: {report.urgent_findings}. See: {state_md_command}", "")
    day, month = report.spend["day"], report.spend["month"]
    held = f", and {dollars(day.reserved_usd)} reserved" if day.reserved_usd else ""
    yield (
        f"Spent {dollars(day.usd)} of {dollars(day.cap_usd)} today{held}; "
        f"{dollars(month.usd)} of {dollars(month.cap_usd)} this month."
    )
    width = max((len(loop.name) for loop in report.loops), default=0)
    for loop in report.loops:
        yield f"{loop.name:<{width}}  {loop.level}  {_when(loop.next_run, report.at)}"


def _side(heading: str, turns: Sequence[TaskLine]) -> Iterator[str]:
    shown = turns[:MOST_TASKS]
    width = max(len(turn.name) for turn in shown)
    yield heading
    for turn in shown:
        title, step = one_line(turn.title, 70), one_line(turn.next, 200)
        if turn.turn == "loop":
            yield f"  {turn.name:<{width}}  {title}: {step}"
        else:
            yield f"  {turn.name:<{width}}  {title}"
            yield f"  {'':<{width}}  {step}{f'  $ {turn.command}' if turn.command else ''}"
    if turns[MOST_TASKS:]:
        yield f"  and {len(turns) - MOST_TASKS} more, which --json lists"
    yield ""


def _when(when: datetime | None, now: datetime) -> str:
    if when is None:
        return "paused"
    if when <= now:
        return "due now"
    minutes = -int((now - when).total_seconds() // 60)
    wait = (
        f"{minutes}m" if minutes < 120 else f"{minutes // 60}h" if minutes < 2880 else f"{minutes // 1440}d"
    )
    return f"due in {wait} ({when.astimezone(UTC):%a %H:%M} UTC)"
