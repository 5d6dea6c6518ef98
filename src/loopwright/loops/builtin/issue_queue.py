"""issue-queue: turn what a writer has queued into tasks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.loops.common.ci_memory import CiMemory
from loopwright.loops.common.lost_records import already_merged, open_pull_of
from loopwright.loops.common.pull_ci import PullCi
from loopwright.loops.common.reruns import CiSettings
from loopwright.loops.spec import LoopContext, LoopResult, LoopSpec, Volume
from loopwright.models.facts import PullRequest, Ticket
from loopwright.models.findings import Finding, Rank
from loopwright.models.tasks import ISSUE_QUEUE, Headings, IssueReading, Remark, Task
from loopwright.tasks.feedback import is_relabelled_in_vain
from loopwright.tasks.goal_lines import goal_in
from loopwright.tasks.phase import Phase, is_busy, phase_of
from loopwright.tasks.queue import admits
from loopwright.tasks.requirements import hides_requirements, requirements_in

MOST_DONE = 20
"""How many finished task files keep their whole record."""
_BRANCH = re.compile(r"(?!agent/)\w[\w./+@-]*")
_NO_RECORD = (
    "has the label `agent:{status}`, and the loop has no record of it. "
    "Add `agent:queued` to start it afresh, or remove the label."
)
_ONLY_REPORTS = "queued, but this run only reports. Work needs `issue-queue` at L2, and loop.yml in Actions."


class QueueSettings(CiSettings):
    fix_ci: bool = True
    """When CI fails on one of the loop's own pull requests, rerun it once, and then fix it from the log."""
    headings: Headings | None = None
    """More headings for a task's criteria and human checks."""


class QueueMemory(CiMemory):
    finished: dict[str, str] = {}
    """The approval of each task file that is done and has no record any more."""


def run(context: LoopContext[QueueSettings, QueueMemory]) -> LoopResult:
    found = (*context.facts.tickets(), *filter(None, [context.asked]))
    tickets = {ticket.id: ticket for ticket in map(_checked, found)}
    finished = _finished(context, [ticket for ticket in tickets.values() if not ticket.number])
    findings, tasks, restored = [], [], []
    for ticket in (ticket for ticket in tickets.values() if ticket.id not in finished):
        if ticket.status and ticket.id not in context.state.tasks and context.may_act:
            lost = _checked(context.facts.as_last_approved(ticket))
            if lost.approval and (pull := open_pull_of(context, _task(context, lost, lost.approval))):
                restored.append((_task(context, lost, lost.approval), pull))
            elif lost.approval and ticket.status == "working":
                tasks.append(_task(context, lost, lost.approval))
            else:
                findings.append(_finding(ticket, "high", _NO_RECORD.format(status=ticket.status)))
        else:
            findings += filter(None, [_obstacle(context, ticket)])
            tasks += [_task(context, ticket, ticket.approval)] if ticket.approval else []
    ci = PullCi(context)
    feedback = _ci_fixes(context, ci) if context.may_act and context.settings.fix_ci else {}
    known = {
        "finished": finished,
        "jobs": ci.causes.jobs,
        "causes": ci.causes.stored,
        "reruns": ci.reruns.stored,
    }
    memory = QueueMemory.model_validate({name: value for name, value in known.items() if value})
    wanted = tickets.keys() - finished.keys()
    return LoopResult(findings, tasks, wanted, feedback, ci.reruns.actions, memory, restored)


def _checked(ticket: Ticket) -> Ticket:
    """The ticket, without its approval if it cannot be started as it is written."""
    try:
        goal_in(ticket.body if ticket.approval else "")
    except LoopError as error:
        return replace(ticket, approval=None, problem=f"{error.cause} {error.fix}")
    return _with_a_safe_base(ticket)


def _with_a_safe_base(ticket: Ticket) -> Ticket:
    """A base's code runs in `setup`, with the network and secrets, so it must not be an agent's."""
    base = requirements_in(ticket.body).base
    if not ticket.approval or not base or (_BRANCH.fullmatch(base) and base != STATE_BRANCH):
        return ticket
    problem = f"`Base: {base}` does not name a branch that people keep. Correct it, and queue the task again."
    return replace(ticket, approval=None, problem=problem)


def _ci_fixes(context: LoopContext[QueueSettings, QueueMemory], ci: PullCi) -> dict[str, Remark]:
    """By task, for the pull requests of every loop. One that a person has pushed to is theirs to fix."""
    ours = {
        own.number: (task_id, own.commit)
        for task_id, record in context.state.tasks.items()
        if (own := record.open_pull) and own.number and record.status == "review"
    }
    fixes = {}
    for pull in context.facts.numbered(list(ours)):
        task_id, commit = ours[pull.number]
        if isinstance(pull, PullRequest) and pull.head == commit and (fix := ci.fix_for(pull)):
            fixes[task_id] = fix
    return fixes


def _finished(context: LoopContext[QueueSettings, QueueMemory], files: Sequence[Ticket]) -> dict[str, str]:
    """The task files that need no record. A file stays after its task ends, and so would its record."""
    records = context.state.tasks
    done = (each for each in context.tasks.values() if phase_of(each) is Phase.DONE and not is_busy(each))
    older = sorted(done, key=lambda record: record.since)[:-MOST_DONE]
    known = context.memory.finished | {record.task.id: record.task.approval for record in older}
    new = [each for each in files if each.approval and each.id not in records and each.id not in known]
    # A merged step does not finish a goal.
    merged = already_merged(context, [each for each in new if not goal_in(each.body)])
    known |= {each.id: each.approval or "" for each in merged}
    # A file that cannot be read for now has no approval, and may well be unchanged.
    return {
        each.id: known[each.id]
        for each in files
        if each.id in known and each.approval in (known[each.id], None)
    }


def _obstacle(context: LoopContext, ticket: Ticket) -> Finding | None:
    """Why a request is not followed."""
    record = context.state.tasks.get(ticket.id)
    if ticket.problem and admits(record, ""):
        return _finding(ticket, "high", f"cannot be started. {ticket.problem}")
    if ticket.approval and admits(record, ticket.approval) and not context.may_act:
        return _finding(ticket, "watch", _ONLY_REPORTS)
    if is_relabelled_in_vain(record, ticket):
        why = "was labelled again while under way, so it keeps its earlier text."
        return _finding(ticket, "high", f"{why} Say what has changed in a comment.")
    return None


def _finding(ticket: Ticket, rank: Rank, why: str) -> Finding:
    name = f"#{ticket.number}" if ticket.number else ticket.id
    return Finding(
        key=f"queue-{ticket.id}", rank=rank, name=name, title=ticket.title, why=why, url=ticket.url
    )


def _reading(ticket: Ticket, headings: Headings | None) -> IssueReading | None:
    """The forge knows only the usual headings, and markup may hide what stands under the others."""
    if headings and hides_requirements(ticket.source, ticket.body, headings):
        return (ticket.reading or IssueReading()).replace(is_doubtful=True)
    return ticket.reading


def _task(context: LoopContext[QueueSettings], ticket: Ticket, approval: str) -> Task:
    base = requirements_in(ticket.body).base
    return Task(
        id=ticket.id,
        loop=ISSUE_QUEUE,
        title=ticket.title,
        body=ticket.body,
        reading=_reading(ticket, context.settings.headings),
        headings=context.settings.headings,
        goal=goal_in(ticket.body),
        number=ticket.number,
        url=ticket.url,
        approved_by=ticket.approved_by,
        approval=approval,
        priority=ticket.priority,
        target=base if base != context.facts.default_branch() else None,
    )


LOOP = LoopSpec(
    every="30m",
    settings=QueueSettings,
    memory=QueueMemory,
    usual_volume=lambda *_: Volume(changes=20),
    run=run,
)
