"""What the next tick would find, for a person who asks between ticks. Nothing is written."""

from loopwright.errors import LoopError
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.stages.context import Context, Rules, RunRequest
from loopwright.stages.plan.run_loops import run_loops
from loopwright.stages.plan.sync_pulls import sync_pulls
from loopwright.stages.transaction import Transaction


def preview(context: Context, rules: Rules, state: State) -> Transaction:
    """The state with the tasks that were queued, and what people said and merged, since the last tick."""
    transaction = Transaction(state.replace(pause_label=context.forge.pause_label()))
    if ISSUE_QUEUE in rules.config.loops:
        run_loops(context, RunRequest(loop=ISSUE_QUEUE), rules, transaction)
    sync_pulls(context, rules, transaction)
    return transaction


def record_named(state: State, typed: str, is_local: bool) -> TaskRecord:
    """Find a task by its id, or by the number of its issue, pull request or file."""
    name = typed.strip().removeprefix("#").casefold()
    records = [record for record in state.tasks.values() if record.task.kind == "change"]
    records.sort(key=lambda record: (record.task.id != typed, record.status == "done"))
    for record in records:
        task = record.task
        numbers = (task.number, task.theirs and task.theirs.number, record.pull and record.pull.number)
        if task.id.casefold() in (name, f"task-{name}") or name in (str(n) for n in numbers if n):
            return record
    known = ", ".join(record.task.name for record in records[:10] if record.status != "done")
    hint = (
        "For GitHub, add `--repo OWNER/NAME`." if is_local else "To start one, label an issue `agent:queued`."
    )
    raise LoopError(
        f"The loop has no task `{typed}`.", f"Name one of {known}." if known else f"It has none open. {hint}"
    )
