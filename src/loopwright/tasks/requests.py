"""Readings and reviews: the small tasks that respond to comments, beside the work on their thread."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from loopwright.models.ledger import LedgerEntry
from loopwright.models.reasons import NoteCode
from loopwright.models.replies import CommentReading, Reading
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Remark, Request, Task
from loopwright.tasks import feedback, transitions
from loopwright.tasks.commands import verb_of
from loopwright.tasks.phase import Phase, is_free, phase_of
from loopwright.tasks.run_at import RunAt

_BEFORE_OTHER_WORK = -1
"""A person is waiting, and it is short."""


def key_of(remarks: Sequence[Remark]) -> str:
    return hashlib.sha256(" ".join(each.id for each in remarks).encode()).hexdigest()[:12]


def task_for(kind: Literal["reading", "review"], loop: str, request: Request, title: str, body: str) -> Task:
    key = key_of(request.remarks)
    return Task(
        id=f"{kind}-{key}",
        loop=loop,
        kind=kind,
        request=request,
        title=title,
        body=body,
        approved_by=request.remarks[-1].author,
        approval=key,
        priority=_BEFORE_OTHER_WORK,
    )


def reading_for(record: TaskRecord, remarks: Sequence[Remark]) -> Task:
    """The task that reads comments on one of the loop's own threads."""
    task, pull = record.task, record.open_pull
    number = task.number or remarks[0].number or 0
    request = Request(
        number=number, remarks=list(remarks), about=task.id, commit=pull.commit if pull else None
    )
    return task_for("reading", task.loop, request, f"Read what {remarks[-1].author} wrote", "")


def is_awaiting_a_reading(state: State, task_id: str) -> bool:
    """Whether comments on the task may yet turn out to ask for a change."""
    requests = (record.task.request for record in state.tasks.values())
    return any(each and each.about == task_id and not all(map(verb_of, each.remarks)) for each in requests)


def as_read(task: Task, reading: Reading | None) -> list[tuple[Remark, CommentReading | None]]:
    by_number = {each.comment: each for each in reading.comments} if reading else {}
    remarks = task.request.remarks if task.request else []
    return [(remark, by_number.get(number)) for number, remark in enumerate(remarks, 1)]


def changes_asked(task: Task, reading: Reading | None) -> list[Remark]:
    """`/loopwright ask` never starts a round, whatever the model makes of it."""
    read = as_read(task, reading)
    return [remark for remark, found in read if found and found.asks_for_a_change and not verb_of(remark)]


def conclude(state: State, run_at: RunAt) -> tuple[State, list[LedgerEntry]]:
    """Pass what each ended reading found to its task, as soon as that is free, and forget the reading."""
    entries: list[LedgerEntry] = []
    for record in state.tasks.values():
        if not (request := record.task.request) or phase_of(record) is not Phase.DONE:
            continue
        about = state.tasks.get(request.about or "")
        if about and record.remarks and phase_of(about) is not Phase.DONE:
            if not is_free(about, run_at.run) or phase_of(about) is Phase.MERGING:
                continue
            if about.note_code is NoteCode.STOPPED:
                about = transitions.add_remarks(about, record.remarks, about.step)
            else:
                about = feedback.requeue(about, record.remarks, run_at)
            state = state.with_record(about)
            entries += feedback.entries_for(about, record.remarks, run_at)
        state = transitions.remove(state, record.task.id)
    return state, entries
