"""The questions that an owner asks first, and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from loopwright.models.config import Config
from loopwright.models.state import State, TaskRecord
from loopwright.render.pages import dollars
from loopwright.render.task_status import TaskStatus, task_status
from loopwright.reports.figures import Figures
from loopwright.reports.trend import EARLIER, FEWEST_DECIDED, RECENT, Period, Trend

_DIRECTIONS = {"better": "Yes", "worse": "No, worse", "unclear": "No clear change", "unknown": "Too early"}


@dataclass(frozen=True)
class KeyFigure:
    question: str
    answer: str
    detail: str


@dataclass(frozen=True)
class YourTurn:
    record: TaskRecord
    status: TaskStatus


def your_turns(state: State, config: Config, now: datetime) -> list[YourTurn]:
    """What waits for a person, the oldest first."""
    records = sorted(state.tasks.values(), key=lambda record: record.since)
    turns = (YourTurn(record, task_status(state, config, record, now)) for record in records)
    return [each for each in turns if each.status.waiting_on == "you"]


def key_figures(total: Figures, trend: Trend, waiting: Sequence[YourTurn]) -> list[KeyFigure]:
    each, blocked = total.usd_per_merged, sum(turn.record.status == "blocked" for turn in waiting)
    return [
        KeyFigure("Merged", f"{total.merged:,}", _of_the_decided(total)),
        KeyFigure(
            "Cost per merge",
            "None yet" if each is None else dollars(each),
            f"${total.usd:,.2f} of model spend in all, with failed attempts and reports.",
        ),
        KeyFigure(
            "Waiting for you",
            str(len(waiting)),
            f"{len(waiting) - blocked} to review and {blocked} blocked." if waiting else "Nothing needs you.",
        ),
        KeyFigure("Getting better?", _DIRECTIONS[trend.direction], _compared(trend)),
    ]


def _of_the_decided(total: Figures) -> str:
    if not (decided := total.merged + total.closed):
        return "No pull request has been merged or closed yet."
    reverted = f", and {total.reverted:,} later reverted" if total.reverted else ""
    return (
        f"{total.merged / decided:.0%} of the {decided:,} that were merged or closed. "
        f"{total.merged_unedited:,} without edits{reverted}."
    )


def _compared(trend: Trend) -> str:
    if trend.direction == "unknown":
        return (
            f"It takes {FEWEST_DECIDED} merged or closed pull requests in the last {RECENT.days} days and in "
            f"the {EARLIER.days} before. There were {trend.recent.decided} and {trend.earlier.decided}."
        )
    recent, earlier = _period(trend.recent), _period(trend.earlier)
    return f"Last {RECENT.days} days: {recent}. The {EARLIER.days} before: {earlier}."


def _period(period: Period) -> str:
    each = period.usd_per_merged
    price = "" if each is None else f", at {dollars(each)} each"
    return f"{period.share_merged:.0%} of {period.decided:,} merged{price}"
