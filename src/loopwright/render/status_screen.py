"""Whose turn it is, what is spent and what runs next, as one screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from loopwright.render.pages import dollars

MOST_TURNS = 8
"""On the screen, for each side."""


@dataclass(frozen=True)
class Turn:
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
class Standing:
    repository: str
    at: datetime
    pauses: list[str]
    tasks: list[Turn]
    urgent_findings: int
    spend: dict[str, Spend]
    loops: list[LoopTime]


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def screen(standing: Standing, state_md_command: str) -> Iterator[str]:
    for pause in standing.pauses:
        yield from (one_line(pause, 300), "")
    yours, loops = ([task for task in standing.tasks if task.turn == side] for side in ("you", "loop"))
    yield from _side("Your turn", yours) if yours else ("Nothing waits for you.", "")
    yield from _side("The loop's turn", loops) if loops else ()
    if standing.urgent_findings:
        yield from (f"High-priority findings: {standing.urgent_findings}. See: {state_md_command}", "")
    day, month = standing.spend["day"], standing.spend["month"]
    held = f", and {dollars(day.reserved_usd)} reserved" if day.reserved_usd else ""
    yield (
        f"Spent {dollars(day.usd)} of {dollars(day.cap_usd)} today{held}; "
        f"{dollars(month.usd)} of {dollars(month.cap_usd)} this month."
    )
    width = max((len(loop.name) for loop in standing.loops), default=0)
    for loop in standing.loops:
        yield f"{loop.name:<{width}}  {loop.level}  {_when(loop.next_run, standing.at)}"


def _side(heading: str, turns: Sequence[Turn]) -> Iterator[str]:
    shown = turns[:MOST_TURNS]
    width = max(len(turn.name) for turn in shown)
    yield heading
    for turn in shown:
        title, step = one_line(turn.title, 70), one_line(turn.next, 200)
        if turn.turn == "loop":
            yield f"  {turn.name:<{width}}  {title}: {step}"
        else:
            yield f"  {turn.name:<{width}}  {title}"
            yield f"  {'':<{width}}  {step}{f'  $ {turn.command}' if turn.command else ''}"
    if turns[MOST_TURNS:]:
        yield f"  and {len(turns) - MOST_TURNS} more, which --json lists"
    yield ""


def _when(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return "paused"
    if moment <= now:
        return "due now"
    minutes = -int((now - moment).total_seconds() // 60)
    wait = (
        f"{minutes}m" if minutes < 120 else f"{minutes // 60}h" if minutes < 2880 else f"{minutes // 1440}d"
    )
    return f"due in {wait} ({moment.astimezone(UTC):%a %H:%M} UTC)"
