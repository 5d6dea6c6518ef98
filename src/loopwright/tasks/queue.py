"""Which of the tasks that a loop asks for enter the queue, and which leave it."""

from collections.abc import Collection, Iterable

from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.tasks import transitions
from loopwright.tasks.phase import Phase, is_busy, is_free, phase_of
from loopwright.tasks.run_at import RunAt


def admits(record: TaskRecord | None, approval: str) -> bool:
    """Whether an approval starts new work.

    The loop puts `agent:queued` back on an issue that it will try again, and that approves nothing.
    """
    if record is None:
        return True
    phase = phase_of(record)
    is_own_label = phase is Phase.QUEUED and record.task.number is not None
    is_under_way = is_busy(record) or phase is Phase.MERGING
    return not is_under_way and not is_own_label and record.task.approval != approval


def take_in(state: State, tasks: Iterable[Task], run_at: RunAt) -> State:
    """Queue the tasks. Loops that find the same problem give it the same id, and it stays with the first."""
    records = dict(state.tasks)
    for task in tasks:
        earlier = records.get(task.id)
        if not earlier:
            records[task.id] = transitions.create(task, run_at)
        elif earlier.task.loop != task.loop:
            continue
        elif admits(earlier, task.approval):
            records[task.id] = transitions.approve_again(earlier, task, run_at)
        elif phase_of(earlier) is Phase.QUEUED and is_free(earlier, run_at.run):
            records[task.id] = transitions.set_priority(earlier, task.priority)
    return state.replace(tasks=records)


def withdraw_unwanted(state: State, loop: str, still_wanted: Collection[str], run_at: RunAt) -> State:
    """End the tasks of a loop that nobody asks for any more. An open pull request is followed to its end."""
    for task_id, record in state.tasks.items():
        if record.task.loop != loop or task_id in still_wanted or record.open_pull or record.task.request:
            continue
        is_done = phase_of(record) is Phase.DONE
        # A task whose delivery this run has taken over, as after a cancellation, could start in this run.
        # An issue's labels say whether it is wanted, so they must be delivered first.
        if is_busy(record) if is_done or record.task.number else not is_free(record, run_at.run):
            continue
        if is_done:
            state = transitions.remove(state, task_id)
        else:
            state = state.with_record(transitions.withdraw(record, run_at))
    return state
