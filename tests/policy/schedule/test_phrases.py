from datetime import UTC, datetime

import pytest

from loopwright.errors import LoopError
from loopwright.policy.schedule.cadence import describe_timing
from loopwright.policy.schedule.phrases import parse_when

NOW = datetime(2026, 3, 28, 14, 30, tzinfo=UTC)
"""15:30 in Berlin, on the day before its clocks go forward."""


@pytest.mark.parametrize(
    ("words", "cadence", "first"),
    [
        ("every 20m", "every 20m", "03-28 14:30"),
        (" Every\u00a02 Hours ", "every 2h", "03-28 14:30"),
        ("every 1h30m", "every 90m", "03-28 14:30"),
        ("hourly", "every 1h", "03-28 14:30"),
        ("daily at 9am", "at `0 9 * * *` (Europe/Berlin)", "03-29 07:00"),
        ("every weekday at 17:45", "at `45 17 * * 1-5` (Europe/Berlin)", "03-30 15:45"),
        ("0 9 * * mon", "at `0 9 * * MON` (Europe/Berlin)", "03-30 07:00"),
        ("in 45 minutes", None, "03-28 15:15"),
        ("in an hour", None, "03-28 15:30"),
        ("in 1 hour and 5 mins", None, "03-28 15:35"),
        ("at 16:00", None, "03-28 15:00"),
        ("at 15:00", None, "03-29 13:00"),
        ("at 12am", None, "03-28 23:00"),
        ("at 4.15 PM tomorrow", None, "03-29 14:15"),
        ("tomorrow at 02:30", None, "03-29 01:30"),
        ("at 2026-12-01 09:00", None, "12-01 08:00"),
        ("2026-12-01T09:00", None, "12-01 08:00"),
        ("at 2026-12-01T09:00", None, "12-01 08:00"),
    ],
)
def test_what_people_say(words, cadence, first):
    timing, due = parse_when(words, NOW, lambda: "Europe/Berlin")
    assert (timing and describe_timing(timing), f"{due:%m-%d %H:%M}") == (cadence, first)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "start it with"),
        ("20m", "start it with"),
        ("every 30s", "between 1m"),
        ("every 30ms", "a unit"),
        ("every 2 months", "a unit"),
        ("every monday", "add a time of day"),
        ("in 999999w", "366d"),
        ("in -5m", "whole number"),
        ("at 3", "3pm"),
        ("at 13pm", "3pm"),
        ("at 25:00", "hour"),
        ("today at 9:00", "has passed in Europe/Berlin"),
        ("at 2026-02-30 09:00", "day"),
        ("at 9999-12-31 23:59", "366 days"),
        ("0 9 30 2 *", "day-of-month"),
        ("0 0 9 * * *", "five fields"),
    ],
)
def test_what_is_refused(words, cause):
    with pytest.raises(LoopError) as refusal:
        parse_when(words, NOW, lambda: "Europe/Berlin")
    assert cause in refusal.value.cause
