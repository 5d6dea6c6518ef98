"""The life of a scheduled prompt: added, run, ended, seen and forgotten."""

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import islice, pairwise

from loopwright.errors import LoopError
from loopwright.models.loops import Timing
from loopwright.models.schedules import Answered, Schedule
from loopwright.models.state import State
from loopwright.models.values import AUTO
from loopwright.policy.schedule.cadence import (
    chosen_run,
    describe_timing,
    format_time,
    next_slot,
    slots_after,
)

MOST_SCHEDULES = 50
LIFETIME = "7d"
KEPT = timedelta(days=30)
"""How long the last answer of an ended schedule is shown."""
UNCHOSEN_DELAY = timedelta(hours=1)
"""The wait of a schedule on `auto` whose run chose none."""
LONGEST_OFFSET = 10
_SLOTS_COMPARED = 200


def due_of(state: State, schedule: Schedule) -> datetime | None:
    chosen = chosen_run(state, schedule.task_id, schedule.timing)
    return chosen.at if chosen else schedule.due


def started(schedule: Schedule, now: datetime) -> Schedule:
    """The schedule once a run is queued."""
    if not schedule.timing:
        return schedule.replace(due=None)
    if schedule.timing.every == AUTO:
        return schedule.replace(due=now + UNCHOSEN_DELAY)
    return schedule.replace(due=next_slot(schedule.timing, now) + timedelta(minutes=schedule.offset))


def staggered(state: State, schedule: Schedule, now: datetime) -> Schedule:
    """A new schedule, with the smallest offset at which it shares the fewest minutes with the others."""
    if not (schedule.timing and schedule.due) or schedule.timing.every == AUTO:
        return schedule
    others = ((each.timing, each.offset) for each in live(state, now))
    taken = [_times(timing, offset, now) for timing, offset in others if timing and timing.every != AUTO]
    gap = min(end - start for start, end in pairwise(sorted(_times(schedule.timing, 0, now))))
    offsets = range(min(LONGEST_OFFSET, gap // timedelta(minutes=2)) + 1)
    own = {offset: _times(schedule.timing, offset, now) for offset in offsets}
    offset = min(offsets, key=lambda offset: sum(len(own[offset] & times) for times in taken))
    # An interval's first run is at once.
    due = schedule.due + timedelta(minutes=offset) if schedule.timing.cron else schedule.due
    return schedule.replace(offset=offset, due=due)


def _times(timing: Timing, offset: int, now: datetime) -> set[datetime]:
    return {slot + timedelta(minutes=offset) for slot in islice(slots_after(timing, now), _SLOTS_COMPARED)}


def last_answer(state: State, task_id: str) -> Answered | None:
    record = state.tasks.get(task_id)
    if record and record.answer and record.status == "done" and not record.task.choices:
        return Answered(at=record.since, text=record.answer.answer)
    return state.answers.get(task_id)


def keeping_answers(before: State, after: State) -> State:
    """`after`, with each task's previous answer kept until it has a new one."""
    answers = {}
    for task_id in dict.fromkeys([*after.tasks, *(each.task_id for each in after.schedules)]):
        record = after.tasks.get(task_id)
        earlier = after.answers.get(task_id) if record and record.answer else last_answer(before, task_id)
        if earlier:
            answers[task_id] = earlier
    return after.replace(answers=answers)


def reminded(state: State, now: datetime) -> tuple[State, list[Schedule]]:
    """End the reminders that are due, which moves them to High Priority. Also returns them."""
    due = [each for each in state.schedules if each.is_reminder and each.due and each.due <= now]
    schedules = [each.replace(due=None, expires=now) if each in due else each for each in state.schedules]
    return state.replace(schedules=schedules), due


def _concluded(state: State, schedule: Schedule) -> datetime | None:
    if schedule.is_reminder:
        return None if schedule.due else schedule.expires
    record = state.tasks.get(schedule.task_id)
    if schedule.level == "L2":
        return record.since if record and record.status == "done" and not schedule.timing else None
    return (
        record.since if record and record.answer and (record.answer.finished or not schedule.timing) else None
    )


def end_of(state: State, schedule: Schedule, now: datetime) -> datetime | None:
    """When it ended, if it has."""
    expired = schedule.expires if schedule.expires and schedule.expires <= now else None
    return _concluded(state, schedule) or expired


def status_text(state: State, schedule: Schedule, now: datetime) -> str:
    """A schedule's status. It has dates and no ages, so it changes only when the state does."""
    if schedule.level == "L1":
        return _timing_text(state, schedule, now)
    if _concluded(state, schedule):
        return f"its change has ended. {state.tasks[schedule.task_id].note.rstrip('.')}"
    return f"makes changes (L2), {_timing_text(state, schedule, now)}"


def _timing_text(state: State, schedule: Schedule, now: datetime) -> str:
    if _concluded(state, schedule):
        return "the prompt ended its own schedule" if schedule.timing else "your reminder"
    if end := end_of(state, schedule, now):
        unanswered = (
            "" if schedule.level == "L2" or last_answer(state, schedule.task_id) else " with no answer"
        )
        return f"expired at {format_time(end)}{unanswered}"
    if not schedule.timing:
        return f"once, at {format_time(schedule.due)}" if schedule.due else "once, and started"
    until = format_time(schedule.expires) if schedule.expires else "cancelled"
    offset = f" with an offset of {schedule.offset}m" if schedule.offset else ""
    text = f"{describe_timing(schedule.timing)}{offset}, until {until}"
    chosen = chosen_run(state, schedule.task_id, schedule.timing)
    return f"{text}; {chosen.sentence}" if chosen else text


def live(state: State, now: datetime) -> list[Schedule]:
    return [each for each in state.schedules if not end_of(state, each, now)]


def added(state: State, schedule: Schedule, now: datetime) -> State:
    if len(live(state, now)) >= MOST_SCHEDULES:
        raise LoopError(
            f"There are {MOST_SCHEDULES} schedules already, which is the most.",
            "End one with `loopwright schedule cancel ID`.",
        )
    if schedule.due and schedule.expires and schedule.expires <= schedule.due:
        raise LoopError(
            f"It would expire before its first run, at {format_time(schedule.due)}.",
            "Give it a longer `--expires`.",
        )
    return state.replace(schedules=[*state.schedules, schedule])


def cleared(state: State, seen: Collection[str], now: datetime) -> State:
    """Forget the ended schedules that a person has checked off, or that have been shown long enough."""
    ends = {each.key: end for each in state.schedules if (end := end_of(state, each, now))}
    waiting = (key for key, end in ends.items() if key not in seen and now - end < KEPT)
    kept = sorted(waiting, key=ends.__getitem__)[-MOST_SCHEDULES:]
    return state.replace(
        schedules=[each for each in state.schedules if each.key not in ends or each.key in kept]
    )
