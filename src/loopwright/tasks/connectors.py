"""Which tasks may be offered their loop's connectors."""

from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE


def is_wholly_approved(record: TaskRecord) -> bool:
    """Whether a writer wrote or approved all that the task's agents are told. Any other kind of task is not.

    A reading and a review hold other people's patches, and a loop's remark holds a log of CI. A writer who
    replies to a stranger may be saying no, and one who links to an issue may not have read its comments.
    """
    task = record.task
    if task.request or task.theirs or any(remark.by_loop for remark in record.remarks):
        return False
    if task.reading and task.reading.is_doubtful:
        return False
    if not all(quote.is_vouched_for for quote in record.quotes):
        return False
    return task.is_prompt_alone or (task.loop == ISSUE_QUEUE and task.kind == "change")
