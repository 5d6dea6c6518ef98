"""What an attempt that has ended owes to the people whose comments started it."""

from collections.abc import Iterator

from loopwright.models.forge_actions import ForgeAction, PostComment, React
from loopwright.models.ledger import LedgerEntry
from loopwright.models.reasons import NoteCode
from loopwright.models.state import TaskRecord
from loopwright.render.replies import reply_to
from loopwright.render.review_comment import SUBJECT, review_comment
from loopwright.tasks import requests
from loopwright.tasks.commands import verb_of
from loopwright.tasks.outcome import AttemptResults
from loopwright.tasks.phase import Phase, phase_of


def responses(record: TaskRecord, results: AttemptResults, booked: LedgerEntry) -> Iterator[ForgeAction]:
    """`record` is the task after the attempt."""
    task = record.task
    if record.note_code is NoteCode.UNCHANGED:
        asked = (each for each in record.remarks if each.round == record.round)
        for remark in {(each.number, each.thread): each for each in asked}.values():
            yield from reply_to(remark, "unchanged", reason=booked.reason)
    elif task.request and phase_of(record) is Phase.DONE and task.kind == "review":
        markdown = review_comment(
            task, results.checked, results.files, booked.reason, record.usd, booked.run.url
        )
        yield PostComment(task.request.number, SUBJECT, markdown)
    elif task.request and phase_of(record) is Phase.DONE:
        yield from _to_a_reading(record, results, booked.reason or "The model gave no answer.")


def _to_a_reading(record: TaskRecord, results: AttemptResults, reason: str) -> Iterator[ForgeAction]:
    for remark, found in requests.as_read(record.task, results.made.reading if results.made else None):
        if found and found.answer.strip():
            yield from reply_to(remark, "answer", answer=found.answer)
        elif not found or verb_of(remark):
            yield from reply_to(remark, "unread", reason=reason)
        if remark in record.remarks:
            yield React(remark.id)
