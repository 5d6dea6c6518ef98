"""Apply a loop's result to the tasks on record."""

from collections.abc import Sequence

from loopwright.loops.spec import LoopContext, LoopResult
from loopwright.models.config import Config
from loopwright.models.forge_actions import ForgeAction, PostComment
from loopwright.models.state import PendingAction, State
from loopwright.models.tasks import ISSUE_QUEUE, Task
from loopwright.tasks import feedback, transitions
from loopwright.tasks.phase import is_free
from loopwright.tasks.queue import admits, take_in, withdraw_unwanted
from loopwright.tasks.run_at import RunAt


def apply_result(config: Config, context: LoopContext, result: LoopResult, run_at: RunAt) -> State:
    tasks = [task for task in result.tasks if context.may_act or task.only_reports]
    wanted = {*result.still_wanted, *(task.id for task in result.tasks)}
    state = withdraw_unwanted(context.state, context.name, wanted, run_at)
    for task in tasks:
        state = _handed_over(state, config, task)
    state = take_in(state, tasks, run_at)
    for task_id, remark in result.feedback.items() if context.acts else ():
        if (record := state.tasks.get(task_id)) and is_free(record, run_at.run):
            state = state.with_record(feedback.add_automatic_feedback(record, remark, run_at))
    return state


def with_actions(state: State, loop: str, actions: Sequence[ForgeAction], run_at: RunAt) -> State:
    """Record the actions before they are taken. A comment replaces a pending one on the same subject."""
    subjects = {(each.number, each.subject) for each in actions if isinstance(each, PostComment)}
    earlier = (
        each
        for each in state.actions
        if not (
            isinstance(each.action, PostComment) and (each.action.number, each.action.subject) in subjects
        )
    )
    new = (PendingAction(action=each, loop=loop, since=run_at.now, lease=run_at.lease) for each in actions)
    return state.replace(actions=[*earlier, *new])


def _handed_over(state: State, config: Config, task: Task) -> State:
    """Move a task to the loop that asks for it now, unless its first loop may still work on it."""
    record = state.tasks.get(task.id)
    if not record or record.task.loop == task.loop or record.claim:
        return state
    owner = config.loop(record.task.loop)
    if owner and owner.level >= "L2" and not admits(record, task.approval):
        return state
    return state.with_record(transitions.hand_over(record, task.loop))


def without_orphans(state: State, config: Config, run_at: RunAt) -> State:
    """Withdraw the tasks of removed loops. What people queued, merged or refused stays on record."""
    judged = {key for key, record in state.tasks.items() if record.pull and record.status == "done"}
    for name in {record.task.loop for record in state.tasks.values()} - {ISSUE_QUEUE}:
        if not config.loop(name):
            state = withdraw_unwanted(state, name, judged, run_at)
    return state
