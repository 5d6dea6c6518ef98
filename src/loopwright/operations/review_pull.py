"""A person looks at someone else's pull request, and can have it proven and checked."""

import secrets
from dataclasses import replace

from loopwright.models.facts import PullRequest
from loopwright.models.state import State
from loopwright.models.tasks import Remark, Task
from loopwright.render.review_comment import SUBJECT, review_comment
from loopwright.render.review_details import ReviewDetails
from loopwright.render.status_screen import TaskLine
from loopwright.stages.context import Context
from loopwright.stages.plan.commands import request_on
from loopwright.tasks import transitions


def pull_named(context: Context, state: State, typed: str) -> PullRequest | None:
    """The pull request of that number, unless it is one of the loop's own or it has a task in hand for it."""
    name = typed.strip().removeprefix("#")
    if not name.isdecimal() or len(name) > 9:
        return None
    for record in state.tasks.values():
        theirs = record.task.theirs if record.status != "done" else None
        if int(name) in (record.task.number, *(each.number for each in (record.pull, theirs) if each)):
            return None
    return next(
        (each for each in context.forge.facts.numbered([int(name)]) if isinstance(each, PullRequest)), None
    )


def details_of(context: Context, pull: PullRequest, flags: str) -> ReviewDetails:
    mirror, task = context.forge.mirror, _task(context, pull)
    base = mirror.fetch(pull.base_branch) or context.rules().commit
    mirror.fetch_commit(pull.head)
    diff = mirror.diff(mirror.word("merge-base", base, pull.head), pull.head).decode(errors="replace")
    earlier = context.forge.our_comment(pull.number, SUBJECT) or ""
    warnings = [
        f"the check `{each.name}` has not passed ({each.state})"
        for each in pull.checks
        if each.state not in ("passed", "skipped")
    ]
    if earlier and pull.head not in earlier:
        earlier = f"Its head is now {pull.head[:12]}, so this review is outdated.\n\n{earlier}"
    command = f"loopwright review {pull.number} --check{flags}"
    outlook = f"{pull.author} opened it. To prove it and have the checker read it: {command}"
    turn = TaskLine(task.id, task.name, task.title, "review", "you", outlook, command, pull.url)
    record = transitions.create(task, context.run_at())
    return ReviewDetails(record, turn, warnings, earlier, diff, "pull")


def checked(context: Context, details: ReviewDetails) -> ReviewDetails:
    """The details with a fresh review. It is paid for from the budget, and posted nowhere."""
    from loopwright.stages.make.requests import take_their_patch
    from loopwright.stages.submit import AdHoc, submit

    task = details.record.task
    task = task.replace(id=f"{task.id}-{secrets.token_hex(4)}", loop="review")
    base = context.forge.mirror.fetch(task.target) if task.target else None
    submitted = submit(context, AdHoc(task, take_their_patch, base))
    submitted.raise_on_error()
    assert submitted.closed
    results, booked = submitted.closed.results, submitted.closed.booked
    markdown = review_comment(task, results.checked, results.files, booked.reason, booked.usd, None)
    return replace(details, description=markdown, turn=replace(details.turn, next=""))


def _task(context: Context, pull: PullRequest) -> Task:
    asked = Remark(id=pull.head, on="pull", author="the terminal", text="/loopwright review")
    return request_on(pull, asked, context.forge.default_branch())
