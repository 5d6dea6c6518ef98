"""The life of a scheduled prompt: added, run, ended, seen and forgotten."""

from collections.abc import Collection
from datetime import datetime, timedelta

from loopwright.errors import LoopError
from loopwright.models.schedules import Answered, Schedule
from loopwright.models.state import State
from loopwright.policy.schedule.cadence import describe_timing, format_time

MOST_SCHEDULES = 50
LIFETIME = "7d"
KEPT = timedelta(days=30)
"""How long the last answer of an ended schedule is shown."""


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
    return (
        record.since if record and record.answer and (record.answer.finished or not schedule.timing) else None
    )


def end_of(state: State, schedule: Schedule, now: datetime) -> datetime | None:
    """When it ended, if it has."""
    expired = schedule.expires if schedule.expires and schedule.expires <= now else None
    return _concluded(state, schedule) or expired


def status_text(state: State, schedule: Schedule, now: datetime) -> str:
    """A schedule's status. It has dates and no ages, so it changes only when the state does."""
    if _concluded(state, schedule):
        return "the prompt ended its own schedule" if schedule.timing else "your reminder"
    if end := end_of(state, schedule, now):
        unanswered = "" if last_answer(state, schedule.task_id) else " with no answer"
        return f"expired at {format_time(end)}{unanswered}"
    if not schedule.timing:
        return f"once, at {format_time(schedule.due)}" if schedule.due else "once, and started"
    until = format_time(schedule.expires) if schedule.expires else "cancelled"
    return f"{describe_timing(schedule.timing)}, until {until}"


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
