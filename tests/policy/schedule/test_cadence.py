import random
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from loopwright.models.findings import LoopRecord
from loopwright.models.loops import Loop
from loopwright.policy.schedule.cadence import (
    is_resting,
    next_run,
    pace,
    period_start,
    reason_for_pace,
    slots_after,
)

HALF_HOUR = timedelta(minutes=30)


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def runs(settings, ticks):
    record, ran = None, []
    for tick in ticks:
        if next_run(settings, "1d", record, tick) == tick:
            record = LoopRecord(last_run=tick, changed=ticks[0])
            ran.append(tick)
    return ran


@pytest.mark.parametrize(
    ("settings", "last", "expected"),
    [
        ({}, "2026-03-04 06:17", "2026-03-05 00:00"),
        ({"every": "30m"}, "2026-03-04 06:17", "2026-03-04 06:30"),
        ({"every": "2 hours"}, "2026-03-04 06:00", "2026-03-04 08:00"),
        ({"every": "1 week"}, "2026-03-04 06:17", "2026-03-09 00:00"),
        ({"cron": "0 9 * * mon-fri"}, "2026-03-06 09:17", "2026-03-09 09:00"),
        ({"cron": "0 9 * * *", "timezone": "Asia/Kolkata"}, "2026-03-04 03:30", "2026-03-05 03:30"),
        ({"cron": "0 9 * * *", "timezone": "America/New_York"}, "2026-03-07 14:17", "2026-03-08 13:00"),
        # 02:30 never comes on the day that the clocks go forward, and 01:30 comes twice when they go back.
        ({"cron": "30 2 * * *", "timezone": "America/New_York"}, "2026-03-07 07:47", "2026-03-08 07:00"),
        ({"cron": "30 1 * * *", "timezone": "America/New_York"}, "2026-11-01 06:17", "2026-11-02 06:30"),
    ],
)
def test_the_next_run(settings, last, expected):
    record = LoopRecord(last_run=at(last))
    assert next_run(Loop(**settings), "1d", record, at(last)) == at(expected)


@pytest.mark.parametrize(
    "settings", [{"every": "2h"}, {"cron": "30 1,2,9 * * *", "timezone": "Europe/Berlin"}]
)
@pytest.mark.parametrize("start", ["2026-03-27", "2026-10-23"])
def test_late_and_dropped_ticks_cause_one_run_in_each_slot_that_has_a_tick(settings, start):
    rng, loop = random.Random(1), Loop(**settings)
    kept = (n for n in range(240) if rng.random() < 0.6 and not 30 < n < 60)
    ticks = sorted(at(start) + n * HALF_HOUR + timedelta(seconds=rng.randrange(5000)) for n in kept)
    slots = list(islice(slots_after(loop, at(start)), 80))
    firsts = {sum(slot <= tick for slot in slots): tick for tick in reversed(ticks)}
    assert runs(loop, ticks) == sorted(firsts.values())


def test_a_second_run_in_a_slot_reports_on_the_same_period():
    record = LoopRecord(last_run=at("2026-03-04 06:17"), since=at("2026-03-03 06:17"))
    assert period_start(Loop(), "1d", record, at("2026-03-04 12:00")) == record.since
    assert period_start(Loop(), "1d", record, at("2026-03-09 12:00")) == record.last_run
    assert period_start(Loop(cron="0 9 * * 1"), "1d", None, at("2026-03-09 12:00")) == at("2026-03-02 12:00")


def test_auto_slows_to_once_a_day_while_nothing_changes_and_says_why():
    ticks = [at("2026-03-04 00:17") + n * HALF_HOUR for n in range(48 * 5)]
    ran = runs(Loop(every="auto"), ticks)
    assert [sum(tick.day == day for tick in ran) for day in range(4, 9)] == [11, 3, 1, 1, 1]
    quiet = LoopRecord(last_run=ticks[20], changed=ticks[0])
    assert "every 4h, because nothing has changed since 2026-03-04 00:17" in reason_for_pace(quiet, ticks[20])
    assert pace(quiet.replace(changed=ticks[20]), ticks[21]) == "30m"


def test_a_quiet_built_in_loop_on_auto_rests_without_a_record_of_its_looks():
    record = LoopRecord(last_run=at("2026-03-04 00:17"), changed=at("2026-03-03 00:00"))
    ticks = [record.last_run + n * HALF_HOUR for n in range(2, 52)]
    looks = [tick for tick in ticks if not is_resting(Loop(every="auto"), record, tick, HALF_HOUR)]
    assert [f"{tick:%H:%M}" for tick in looks[:5]] == ["08:17", "08:47", "16:17", "16:47", "00:17"]
    assert looks[-1] == ticks[-1]
