"""Whether the loops are getting better: what became of pull requests, by month and lately."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import sqrt
from typing import Literal

from loopwright.models.ledger import LedgerEntry
from loopwright.policy.budget import day_of, rounded

RECENT, EARLIER = timedelta(days=30), timedelta(days=90)
FEWEST_DECIDED = 5
_Z_OF_95_PERCENT = 1.96


@dataclass(frozen=True)
class Period:
    merged: int
    closed: int
    usd: float

    @property
    def decided(self) -> int:
        return self.merged + self.closed

    @property
    def share_merged(self) -> float:
        return self.merged / self.decided if self.decided else 0.0

    @property
    def usd_per_merged(self) -> float | None:
        return self.usd / self.merged if self.merged else None


@dataclass(frozen=True)
class Trend:
    recent: Period
    earlier: Period
    """The time just before `recent`."""
    direction: Literal["better", "worse", "unclear", "unknown"]
    """Of the share that is merged. `unclear` is a difference that chance could explain."""


def period_of(entries: Sequence[LedgerEntry]) -> Period:
    events = [entry.event for entry in entries]
    return Period(events.count("merged"), events.count("closed"), rounded(sum(each.usd for each in entries)))


def by_month(entries: Iterable[LedgerEntry]) -> dict[str, Period]:
    months: dict[str, list[LedgerEntry]] = defaultdict(list)
    for entry in entries:
        months[day_of(entry.at)[:7]].append(entry)
    return {month: period_of(months[month]) for month in sorted(months)}


def trend_of(entries: Sequence[LedgerEntry], now: datetime) -> Trend:
    start, middle = now - RECENT - EARLIER, now - RECENT
    recent = period_of([each for each in entries if each.at >= middle])
    earlier = period_of([each for each in entries if start <= each.at < middle])
    if min(recent.decided, earlier.decided) < FEWEST_DECIDED:
        return Trend(recent, earlier, "unknown")
    # The z-test for two proportions.
    pooled = (recent.merged + earlier.merged) / (recent.decided + earlier.decided)
    error = sqrt(pooled * (1 - pooled) * (1 / recent.decided + 1 / earlier.decided))
    gain = recent.share_merged - earlier.share_merged
    if abs(gain) <= _Z_OF_95_PERCENT * error:
        return Trend(recent, earlier, "unclear")
    return Trend(recent, earlier, "better" if gain > 0 else "worse")
