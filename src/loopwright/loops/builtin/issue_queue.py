"""issue-queue: turn what a writer has queued into tasks."""

from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume
from loopwright.models.facts import Ticket
from loopwright.models.findings import Finding, Rank
from loopwright.models.loops import Loop
from loopwright.models.tasks import ISSUE_QUEUE, Task
from loopwright.tasks.feedback import is_relabelled_in_vain
from loopwright.tasks.queue import admits

_ONLY_REPORTS = "queued, but this run only reports. Work needs `issue-queue` at L2, and loop.yml in Actions."


def run(context: LoopContext) -> LoopResult:
    tickets = {ticket.id: ticket for ticket in (*context.facts.tickets(), *filter(None, [context.asked]))}
    findings = []
    for ticket in tickets.values():
        record = context.state.tasks.get(ticket.id)
        if ticket.problem and admits(record, ""):
            findings.append(_finding(ticket, "high", f"cannot be started. {ticket.problem}"))
        elif ticket.approval and admits(record, ticket.approval) and not context.may_act:
            findings.append(_finding(ticket, "watch", _ONLY_REPORTS))
        elif is_relabelled_in_vain(record, ticket):
            why = "was labelled again while under way, so it keeps its earlier text."
            findings.append(_finding(ticket, "high", f"{why} Say what has changed in a comment."))
    tasks = [_task(ticket, ticket.approval) for ticket in tickets.values() if ticket.approval]
    return LoopResult(findings, tasks, tickets.keys())


def _finding(ticket: Ticket, rank: Rank, why: str) -> Finding:
    name = f"#{ticket.number}" if ticket.number else ticket.id
    return Finding(
        key=f"queue-{ticket.id}", rank=rank, name=name, title=ticket.title, why=why, url=ticket.url
    )


def _task(ticket: Ticket, approval: str) -> Task:
    return Task(
        id=ticket.id,
        loop=ISSUE_QUEUE,
        title=ticket.title,
        body=ticket.body,
        reading=ticket.reading,
        number=ticket.number,
        url=ticket.url,
        approved_by=ticket.approved_by,
        approval=approval,
        priority=ticket.priority,
    )


LOOP = LoopSpec(
    every="30m", settings=Loop, memory=LoopMemory, usual_volume=lambda *_: Volume(changes=20), run=run
)
