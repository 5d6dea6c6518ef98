"""issue-queue: turn what a writer has queued into tasks."""

from collections.abc import Sequence

from loopwright.loops.common.lost_records import already_merged, open_pull_of
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume
from loopwright.models.facts import Ticket
from loopwright.models.findings import Finding, Rank
from loopwright.models.loops import Loop
from loopwright.models.tasks import ISSUE_QUEUE, Task
from loopwright.tasks.feedback import is_relabelled_in_vain
from loopwright.tasks.phase import Phase, is_busy, phase_of
from loopwright.tasks.queue import admits

MOST_DONE = 20
"""How many finished task files keep their whole record."""
_NO_RECORD = (
    "has the label `agent:{status}`, and the loop has no record of it. "
    "Add `agent:queued` to start it afresh, or remove the label."
)
_ONLY_REPORTS = "queued, but this run only reports. Work needs `issue-queue` at L2, and loop.yml in Actions."


class QueueMemory(LoopMemory):
    finished: dict[str, str] = {}
    """The approval of each task file that is done and has no record any more."""


def run(context: LoopContext[Loop, QueueMemory]) -> LoopResult:
    tickets = {ticket.id: ticket for ticket in (*context.facts.tickets(), *filter(None, [context.asked]))}
    finished = _finished(context, [ticket for ticket in tickets.values() if not ticket.number])
    findings, tasks, restored = [], [], []
    for ticket in (ticket for ticket in tickets.values() if ticket.id not in finished):
        if ticket.status and ticket.id not in context.state.tasks and context.may_act:
            lost = context.facts.as_last_approved(ticket)
            if lost.approval and (pull := open_pull_of(context, _task(lost, lost.approval))):
                restored.append((_task(lost, lost.approval), pull))
            elif lost.approval and ticket.status == "working":
                tasks.append(_task(lost, lost.approval))
            else:
                findings.append(_finding(ticket, "high", _NO_RECORD.format(status=ticket.status)))
        else:
            findings += filter(None, [_obstacle(context, ticket)])
            tasks += [_task(ticket, ticket.approval)] if ticket.approval else []
    memory = QueueMemory(finished=finished) if finished else QueueMemory()
    return LoopResult(findings, tasks, tickets.keys() - finished.keys(), memory=memory, restored=restored)


def _finished(context: LoopContext[Loop, QueueMemory], files: Sequence[Ticket]) -> dict[str, str]:
    """The task files that need no record. A file stays after its task ends, and so would its record."""
    records = context.state.tasks
    done = (each for each in context.tasks.values() if phase_of(each) is Phase.DONE and not is_busy(each))
    older = sorted(done, key=lambda record: record.since)[:-MOST_DONE]
    known = context.memory.finished | {record.task.id: record.task.approval for record in older}
    new = [each for each in files if each.approval and each.id not in records and each.id not in known]
    known |= {each.id: each.approval or "" for each in already_merged(context, new)}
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
    every="30m", settings=Loop, memory=QueueMemory, usual_volume=lambda *_: Volume(changes=20), run=run
)
