"""A person merges one of the loop's pull requests."""

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.config import Config
from loopwright.models.facts import TaskUpdates
from loopwright.models.state import State, TaskRecord
from loopwright.stages.context import Context
from loopwright.stages.plan.sync_pulls import sync_pulls
from loopwright.stages.publish import publish
from loopwright.stages.transaction import Transaction, commit_state
from loopwright.tasks import feedback
from loopwright.tasks.phase import is_busy
from loopwright.tasks.requests import is_awaiting_a_reading
from loopwright.text.names import listed


def is_merged(record: TaskRecord, updates: TaskUpdates) -> bool:
    return any(pull and pull.state == "merged" for pull in (record.pull, updates.pull))


def has_open_feedback(state: State, config: Config, record: TaskRecord, updates: TaskUpdates) -> bool:
    """Whether a comment asks for a change, or may: one that no run has read yet counts."""
    listening = feedback.Listening.of(config, record)
    unread = feedback.sort_comments(record, updates.remarks, listening)
    return any(unread) or is_awaiting_a_reading(state, record.task.id)


def refusal(
    record: TaskRecord, updates: TaskUpdates, base_branch: str, has_feedback: bool, despite_ci: bool
) -> str | None:
    """Why it is not to be merged, and what to do."""
    pull, view = record.open_pull, updates.pull
    if is_busy(record) or record.status in ("queued", "working"):
        return "work on it is queued or in flight. Wait for your turn"
    if not pull or not view or view.state != "open":
        return "it has no open pull request"
    # The local forge has no drafts, and so no way to mark one as ready.
    is_draft = view.draft or (not pull.number and bool(pull.account.draft_reason))
    reasons = {
        f"its head is {view.head[:12]}, and what was verified is {pull.commit[:12]}. "
        "Give feedback to have it proven again, or merge it by hand": view.head != pull.commit,
        f"it was verified for {base_branch}, and now targets {view.base_branch}": view.base_branch
        != base_branch,
        "it is a draft. Read its warning, then "
        + ("mark it as ready" if pull.number else "merge it by hand"): is_draft,
        f"it conflicts with {base_branch}. Give feedback to have that resolved": view.conflicted,
        "feedback on it has not been dealt with. Wait for the next round, or merge it by hand": has_feedback,
        f"CI fails on it: {listed(view.failing)}. To merge it all the same, add --despite-ci": (
            bool(view.failing) and not despite_ci
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def clean_up(context: Context, task_id: str) -> tuple[bool, list[LoopError]]:
    """What a tick does on seeing the merge, for this task alone. Returns whether nothing is left to do."""
    rules = context.rules()

    def decide(stored: Stored) -> StateUpdate | None:
        tasks = stored.state.tasks
        transaction = Transaction(
            stored.state.replace(tasks={key: tasks[key] for key in tasks.keys() & {task_id}})
        )
        sync_pulls(context, rules, transaction)
        state = transaction.state.replace(tasks=tasks | transaction.state.tasks)
        if state == stored.state:
            return None
        return StateUpdate(state, f"Merge {task_id}", context.clock(), transaction.entries)

    try:
        state, errors = publish(context, rules, commit_state(context, rules.config, decide))
    except LoopError as error:
        return False, [error]
    record = state.tasks.get(task_id)
    return not record or not (record.open_pull or record.delivery), errors
