"""How often a loop runs, on average."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from loopwright.loops.registry import loop_named
from loopwright.models.loops import Loop, Timing
from loopwright.policy.schedule.cadence import next_slot, slots_after, timing_of

_WEEK = timedelta(weeks=1)


def mean_interval(timings: Sequence[Timing], now: datetime) -> timedelta:
    """The mean interval over a whole week, since a cron line may favour some hours and days."""
    first = min(next_slot(timing, now) for timing in timings)
    slots = {
        slot
        for timing in timings
        for slot in takewhile(lambda slot: slot < first + _WEEK, slots_after(timing, now))
    }
    return (min(next_slot(timing, max(slots)) for timing in timings) - first) / len(slots)


def interval_of(name: str, settings: Loop, now: datetime) -> timedelta:
    """A loop's mean interval. `every: auto` counts at its quickest."""
    return mean_interval([timing_of(settings, loop_named(name).every, None, now)], now)
