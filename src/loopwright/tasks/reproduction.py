"""The task of trying a bug report, and how its test reaches the task of fixing the bug."""

import hashlib

from loopwright.models.reproductions import Reproduction
from loopwright.models.results import Checked, Made
from loopwright.models.state import State
from loopwright.models.tasks import Task


def reproduction_id(number: int) -> str:
    return f"reproduce-{number}"


def report_digest(title: str, body: str) -> str:
    """Identifies a report's words, as its page shows them."""
    return hashlib.sha256(repr((title.strip(), body.strip())).encode()).hexdigest()


def concluded(made: Made | None, checked: Checked | None, objection: str | None) -> Reproduction | None:
    """The result of an attempt, or None if a stage left none. A model's word never makes it `reproduced`."""
    claimed = made.reproduction if made else None
    if not claimed or claimed.result != "reproduced":
        return claimed and claimed.replace(patch="", failure=None)
    if not objection and not checked:
        return None
    if not objection and checked and checked.failure:
        return claimed.replace(failure=checked.failure)
    why = objection or (checked.no_failure if checked else "")
    text = f"The model wrote a test, which does not count. {why}"
    return claimed.replace(result="not-reproduced", text=text, patch="", failure=None)


def reproduction_for(state: State, task: Task) -> Reproduction | None:
    """The failing test for an issue, if it came from the very words that a writer has approved.

    Otherwise an author could have a test written from one text, and get another approved.
    """
    record = state.tasks.get(reproduction_id(task.number)) if task.number and not task.target else None
    if not record or record.task.approval != report_digest(task.title, task.body):
        return None
    return record.reproduction if record.reproduction and record.reproduction.failure else None
