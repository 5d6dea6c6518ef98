"""When a loop is due. Cadences are fixed slots of the clock, so a late tick causes one run and no burst."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from loopwright.models.findings import LoopRecord
from loopwright.models.loops import Loop, Timing
from loopwright.models.state import State
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.values import AUTO, duration

PACES = ("30m", "1h", "2h", "4h", "8h", "1d")
"""The cadences of `every: auto`. Each divides the next, so slowing down only leaves slots out."""
_A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


CHOOSE_A_DELAY = (
    f"You choose when this is asked next, from {PACES[0]} to {PACES[-1]}. "
    "Give that as `delay`, with your reason: short while something is about to change, "
    "and long when all is quiet, since each run costs money."
)


@dataclass(frozen=True)
class ChosenRun:
    """The next run of a prompt on `auto`, as its last answer chose it."""

    at: datetime
    why: str

    @property
    def sentence(self) -> str:
        return f"the model chose {format_time(self.at)} for the next run: {self.why}"


def chosen_run(state: State, task_id: str, timing: Timing | None) -> ChosenRun | None:
    record = state.tasks.get(task_id)
    if not (timing and timing.every == AUTO and record and record.status == "done" and record.answer):
        return None
    if not (delay := record.answer.delay):
        return None
    shortest, longest = (duration(pace) // timedelta(minutes=1) for pace in (PACES[0], PACES[-1]))
    minutes = min(max(delay.minutes, shortest), longest)
    why = " ".join(delay.why.split()).rstrip(".")
    if minutes != delay.minutes:
        why += f" (its wait was brought within {PACES[0]} to {PACES[-1]})"
    return ChosenRun(record.since + timedelta(minutes=minutes), why)


def chosen_by_loop(state: State, name: str, settings: Loop) -> ChosenRun | None:
    return chosen_run(state, f"prompt-{name}", settings)


def format_time(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def spelled(interval: timedelta) -> str:
    """An interval as a value of `every`."""
    minutes = interval // timedelta(minutes=1)
    size, unit = next(pair for pair in ((1440, "d"), (60, "h"), (1, "m")) if minutes % pair[0] == 0)
    return f"{minutes // size}{unit}"


def describe_timing(timing: Timing) -> str:
    if timing.every == AUTO:
        return "at a pace of its own"
    return f"at `{timing.cron}` ({timing.timezone or 'UTC'})" if timing.cron else f"every {timing.every}"


def slots_after(timing: Timing, when: datetime) -> Iterator[datetime]:
    """The starts of a fixed cadence's slots."""
    if timing.cron:
        local = when.astimezone(ZoneInfo(timing.timezone) if timing.timezone else UTC)
        # In the hour that the clocks repeat, cronsim offers times of its first passing, which are over.
        yield from (slot for each in CronSim(timing.cron, local) if (slot := each.astimezone(UTC)) > when)
    elif timing.every:
        every = duration(timing.every)
        slot = _slot_start(every, when)
        while True:
            yield (slot := slot + every)


def next_slot(timing: Timing, when: datetime) -> datetime:
    return next(slots_after(timing, when))


def _slot_start(every: timedelta, when: datetime) -> datetime:
    return _A_MONDAY + (when - _A_MONDAY) // every * every


def last_change(record: LoopRecord) -> datetime:
    return record.changed or record.last_run


def pace(record: LoopRecord | None, now: datetime) -> str:
    """The present cadence of `every: auto`: at most half as long as nothing has changed.

    It follows from the clock, so slowing down needs no commit.
    """
    quiet = now - last_change(record) if record else timedelta()
    return next((step for step in reversed(PACES) if 2 * duration(step) <= quiet), PACES[0])


def reason_for_pace(record: LoopRecord, now: datetime) -> str:
    every, changed = pace(record, now), format_time(last_change(record))
    why = f"it saw a change at {changed}" if every == PACES[0] else f"nothing has changed since {changed}"
    outlook = "" if every == PACES[-1] else ". It slows to once a day while all stays quiet"
    return f"runs every {every}, because {why}{outlook}"


def timing_of(settings: Loop, default_every: str, record: LoopRecord | None, when: datetime) -> Timing:
    """The fixed cadence that applies at `when`."""
    if settings.cron:
        return settings
    return Timing(every=pace(record, when) if settings.every == AUTO else settings.every or default_every)


def next_run(
    settings: Loop,
    default_every: str,
    record: LoopRecord | None,
    now: datetime,
    chosen: ChosenRun | None = None,
) -> datetime:
    """When the loop is next due, which is `now` if it is due already. It runs at the first tick from then."""
    if record is None:
        return now
    if chosen:
        return max(now, chosen.at)
    return max(now, next_slot(timing_of(settings, default_every, record, record.last_run), record.last_run))


def wants_the_next_tick(state: State, name: str) -> bool:
    """Whether a loop runs at the next tick, without waiting for its slot.

    It does when it is new, when it has an answer to read, and while one of its changes is queued: any tick
    may start that change, and the need for it may have gone. A goal does until it rests, since any tick may
    start its next step.
    """
    if not (loop := state.loops.get(name)):
        return True
    return any(
        (record.status == "queued" and record.task.kind == "change")
        or (record.task.goal and name != ISSUE_QUEUE and record.status != "done")
        or (record.answer and record.task.choices and record.since >= loop.last_run)
        or (record.reproduction and record.since >= loop.last_run)
        for record in state.tasks.values()
        if record.task.loop == name
    )


def is_resting(settings: Loop, record: LoopRecord | None, now: datetime, tick_gap: timedelta) -> bool:
    """Whether a built-in loop on `every: auto` has presumably run in this slot.

    A run that finds nothing new leaves no record. So the loop runs at a slot's first two ticks, in case one
    is dropped, and at every tick until the day's heartbeat is written.
    """
    if settings.every != AUTO or settings.is_prompted or not record or record.last_run.date() != now.date():
        return False
    return now - _slot_start(duration(pace(record, now)), now) >= 2 * tick_gap


def period_start(settings: Loop, default_every: str, record: LoopRecord | None, now: datetime) -> datetime:
    """The start of the period that this run reports on. A second run in one slot covers the same period."""
    if record is None:
        slots = slots_after(timing_of(settings, default_every, record, now), now)
        return now + (next(slots) - next(slots))
    is_due = next_run(settings, default_every, record, now) == now
    return record.last_run if is_due or not record.since else record.since
