"""Standing down for a person who is already working on the issue."""

from collections.abc import Sequence

from loopwright.models.reasons import NoteCode
from loopwright.models.state import TaskRecord
from loopwright.tasks import transitions
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.run_at import RunAt


def new_rivals(record: TaskRecord, rivals: Sequence[str]) -> list[str]:
    """Those that no writer has told it to go on despite. Once its pull request is open, people choose."""
    return [] if record.open_pull else [each for each in rivals if each not in record.rivals]


def after_seeing(record: TaskRecord, rivals: Sequence[str], run_at: RunAt) -> TaskRecord:
    if phase_of(record) is Phase.QUEUED and (new := new_rivals(record, rivals)):
        return transitions.stand_down(record, new, run_at)
    if record.note_code is NoteCode.STOOD_DOWN and not rivals:
        return transitions.resume(record, run_at)
    return record
