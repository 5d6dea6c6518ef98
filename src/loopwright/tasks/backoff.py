"""Wait longer and longer after an infrastructure error that keeps coming back."""

from collections.abc import Callable
from datetime import datetime, timedelta

from loopwright.models.reasons import Reason, WaitCode
from loopwright.models.results import Stop
from loopwright.models.state import State, Trouble
from loopwright.models.tasks import Task
from loopwright.policy.levels import resume_command
from loopwright.policy.schedule.cadence import format_time
from loopwright.tasks.run_at import RunAt
from loopwright.text.console import cut

WAITS = tuple(timedelta(hours=hours) for hours in (1, 3, 8, 24))
"""After the second run that it ends, the third, and so on. The last repeats."""
_LONGEST_CAUSE = 600


def _holds(trouble: Trouble, task: Task) -> bool:
    return trouble.loop == task.loop and (task.id in trouble.tasks or len(trouble.tasks) > 1)


def after_trouble(state: State, task: Task, stop: Stop, rules: str, run_at: RunAt) -> State:
    """Count the error. Errors with the same fix are the same, whatever ids and times their causes hold."""
    earlier = next((each for each in state.troubles if (each.loop, each.fix) == (task.loop, stop.fix)), None)
    runs = earlier.runs + (earlier.last_run != run_at.run) if earlier else 1
    trouble = Trouble(
        loop=task.loop,
        tasks=sorted({task.id, *(earlier.tasks if earlier else ())}),
        cause=cut(stop.reason, _LONGEST_CAUSE),
        fix=stop.fix,
        runs=runs,
        last_run=run_at.run,
        rules=rules,
        until=run_at.now + WAITS[min(runs - 2, len(WAITS) - 1)] if runs > 1 else None,
    )
    return state.replace(troubles=[*(each for each in state.troubles if each != earlier), trouble])


def after_success(state: State, task: Task, run_at: RunAt) -> State:
    """An attempt has run to its end. That says nothing of an error that another met in the same run."""
    lasting = (each for each in state.troubles if not _holds(each, task) or each.last_run == run_at.run)
    return state.replace(troubles=list(lasting))


def waiting_on(state: State, task: Task, now: datetime) -> Trouble | None:
    held = (each for each in state.troubles if _holds(each, task) and each.until and each.until > now)
    return max(held, key=lambda trouble: trouble.until or now, default=None)


def obstacle(state: State, task: Task, now: datetime) -> Reason[WaitCode] | None:
    """Why the task waits. When the wait is over, one task goes first, so that only one pays to find out."""
    if (trouble := waiting_on(state, task, now)) and trouble.until:
        until, command = format_time(trouble.until), resume_command(task.loop)
        return WaitCode.BACKING_OFF.reason(runs=trouble.runs, until=until, command=command)
    running = [record.task for record in state.tasks.values() if record.claim]
    expired = (each for each in state.troubles if each.until and _holds(each, task))
    first = next((other for each in expired for other in running if _holds(each, other)), None)
    return WaitCode.PROBING.reason(task=first.name) if first else None


def reconsidered(state: State, rules: str, is_asked_for: Callable[[Task], bool]) -> State:
    """Forget the errors of ended tasks and of another configuration. End the wait for what is asked for."""
    waiting = [record.task for record in state.tasks.values() if record.status in ("queued", "working")]
    troubles = []
    for trouble in state.troubles:
        held = [task for task in waiting if _holds(trouble, task)]
        if held and trouble.rules == rules:
            troubles.append(trouble.replace(until=None) if any(map(is_asked_for, held)) else trouble)
    return state.replace(troubles=troubles)
