"""What the repository still shows of tasks that have no record, as when the state branch was deleted."""

import re
from collections.abc import Sequence

from loopwright.loops.spec import LoopContext
from loopwright.models.facts import Ticket
from loopwright.models.pulls import Pull, ReviewSummary
from loopwright.models.reasons import MergeCode
from loopwright.models.tasks import APPROVAL_TRAILER, TASK_TRAILER, Task

_TRAILERS = re.compile(rf"(?m)^ *(?:\* )?(.*)\n\s*{TASK_TRAILER}: (\S+)(?:\n *{APPROVAL_TRAILER}: (\S+))?")


def already_merged(context: LoopContext, files: Sequence[Ticket]) -> list[Ticket]:
    """The task files whose commits are on the default branch.

    A commit names the text that it was made for. The first release's have only its title.
    """
    if not files:
        return []
    log = context.mirror.word(
        "log", "--format=%B", "--fixed-strings", f"--grep={TASK_TRAILER}:", context.head
    )
    merged = {(task_id, approval or subject) for subject, task_id, approval in _TRAILERS.findall(log)}
    return [each for each in files if merged & {(each.id, each.approval), (each.id, each.title)}]


def open_pull_of(context: LoopContext, task: Task) -> Pull | None:
    """The task's pull request. Its evidence is gone, so only a person may merge it."""
    found = (pull for pull in context.facts.open_pulls() if pull.branch == task.branch and not pull.from_fork)
    if not (pull := next(found, None)):
        return None
    for commit in (context.head, pull.head):
        context.mirror.deepen(commit)
    caution = MergeCode.RECORD_LOST.reason()
    return Pull(
        commit=pull.head,
        base=context.mirror.word("merge-base", context.head, pull.head),
        number=pull.number,
        url=pull.url,
        account=ReviewSummary(verdict="unproven", cautions=[caution], caution_codes=[caution.code]),
        approval=task.approval,
    )
