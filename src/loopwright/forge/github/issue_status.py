"""Show whose turn it is: one label on the issue, and one comment."""

from urllib.parse import quote

from loopwright.forge.github import comments
from loopwright.forge.github.api import Api, ApiError
from loopwright.forge.github.tickets import LABELS
from loopwright.models.reasons import NoteCode
from loopwright.models.state import TaskRecord

_NEEDS = "issues: write"


def announce(api: Api, record: TaskRecord, comment: str, needs_help: bool) -> None:
    """Update the label and the comment. A task without an issue gets a comment only when it needs help."""
    task, pull = record.task, record.pull
    number = task.number or (task.theirs.number if task.theirs else pull.number if pull else None)
    if not number or not (page := comments.find_target(api, number, "turn")):
        return
    may_comment = needs_help or (record.status == "review" and bool(task.number))
    comments.write(api, page, comment, may_create=may_comment)
    if task.number:
        _relabel(api, number, page.labels, LABELS.get(record.status))
    # A bot's merge does not always act on "Closes".
    if _is_fixed_by_the_loop(record) and page.is_open_issue:
        api.rest("PATCH", f"issues/{number}", _NEEDS, {"state": "closed", "state_reason": "completed"})


def _is_fixed_by_the_loop(record: TaskRecord) -> bool:
    if record.task.goal:
        return record.note_code is NoteCode.GOAL_REACHED and bool(record.progress and record.progress.merged)
    return record.status == "done" and bool(record.pull and record.pull.state == "merged")


def _relabel(api: Api, number: int, present: list[str], wanted: str | None) -> None:
    """Add and remove labels one by one. Setting them all would undo a label that a person adds meanwhile."""
    if wanted and wanted not in map(str.lower, present):
        api.rest("POST", f"issues/{number}/labels", _NEEDS, {"labels": [wanted]})
    for label in present:
        if label.lower() in LABELS.values() and label.lower() != wanted:
            try:
                api.rest("DELETE", f"issues/{number}/labels/{quote(label, safe='')}", _NEEDS)
            except ApiError as refusal:
                if refusal.status not in comments.GONE:
                    raise
