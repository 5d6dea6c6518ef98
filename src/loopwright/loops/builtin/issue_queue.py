"""issue-queue: turn what a writer has queued into tasks."""

from loopwright.loops.spec import LoopContext, LoopResult
from loopwright.models.facts import Ticket
from loopwright.models.findings import Finding, Rank
from loopwright.models.tasks import Task
from loopwright.tasks.feedback import is_relabelled_in_vain
from loopwright.tasks.queue import admits

EVERY = "30m"
NAME = "issue-queue"


def run(context: LoopContext) -> LoopResult:
    tickets = {ticket.id: ticket for ticket in (*context.facts.tickets(), *filter(None, [context.asked]))}
    findings = []
    for ticket in tickets.values():
        record = context.state.tasks.get(ticket.id)
        if ticket.problem and admits(record, ""):
            findings.append(_finding(ticket, "high", f"cannot be taken up. {ticket.problem}"))
        elif ticket.approval and admits(record, ticket.approval) and not context.may_act:
            why = f"queued, but this run only reports. Work needs `{NAME}` at L2, and loop.yml in Actions."
            findings.append(_finding(ticket, "watch", why))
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
        loop=NAME,
        title=ticket.title,
        body=ticket.body,
        number=ticket.number,
        url=ticket.url,
        approved_by=ticket.approved_by,
        approval=approval,
        priority=ticket.priority,
    )
