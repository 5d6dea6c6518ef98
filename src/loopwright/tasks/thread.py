"""A task's comments, shortened so that an attempt can afford to read them."""

from bisect import bisect_right
from collections.abc import Sequence

from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark
from loopwright.tasks.transitions import MOST_REMARKS
from loopwright.text.console import cut

MOST_THREAD_BYTES = 48_000
"""A call is reserved at a token a byte, so this much costs a fifth of the designer's default allowance."""


def remarks_as_read(record: TaskRecord) -> list[Remark]:
    """Every remark, with the middle of the longest ones cut until they all fit."""
    sizes = [len(remark.text.encode(errors="replace")) for remark in record.remarks]
    longest = bisect_right(
        range(1, MOST_THREAD_BYTES + 1), MOST_THREAD_BYTES, key=lambda most: sum(min(n, most) for n in sizes)
    )
    return [
        shortened(remark, len(remark.text) * longest // size) if size > longest else remark
        for remark, size in zip(record.remarks, sizes, strict=True)
    ]


def shortened(remark: Remark, characters: int) -> Remark:
    if len(remark.text) <= characters:
        return remark
    note = f"Left out of a comment by {remark.author}: its middle, for length."
    return remark.replace(text=cut(remark.text, characters), notes=list(dict.fromkeys([*remark.notes, note])))


def left_out(record: TaskRecord, read: Sequence[Remark]) -> list[str]:
    """What to tell the person of all that the agents did not read."""
    notes = [*(record.task.reading.notes if record.task.reading else [])]
    notes += (note for remark in read for note in remark.notes)
    if len(read) == MOST_REMARKS:
        notes.append(f"Left out: any comment before the latest {MOST_REMARKS}.")
    return list(dict.fromkeys(notes))
