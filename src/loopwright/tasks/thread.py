"""A task's comments, shortened so that an attempt can afford to read them."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from loopwright.models.facts import Thread
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE, Quote, Remark, Task
from loopwright.tasks.goal_lines import lines_not_run
from loopwright.tasks.requirements import requirements_in
from loopwright.tasks.transitions import MOST_REMARKS
from loopwright.text.console import cut

MOST_THREAD_BYTES = 48_000
"""A call is reserved at a token a byte, so this much costs a fifth of the designer's default allowance."""
MOST_QUOTED_BYTES = 24_000
MOST_QUOTES = 40


def remarks_as_read(record: TaskRecord) -> list[Remark]:
    """Every remark, with the middle of the longest ones cut until they all fit."""
    return fitted(record.remarks, MOST_THREAD_BYTES)


def fitted(remarks: Sequence[Remark], room: int) -> list[Remark]:
    lengths = _lengths_that_fit([remark.text for remark in remarks], room)
    return [shortened(remark, most) for remark, most in zip(remarks, lengths, strict=True)]


def _lengths_that_fit(texts: Sequence[str], room: int) -> list[int]:
    """How many characters of each text to keep, so that together they have `room` bytes."""
    sizes = [len(text.encode(errors="replace")) for text in texts]
    longest = bisect_right(range(1, room + 1), room, key=lambda most: sum(min(n, most) for n in sizes))
    return [
        len(text) * longest // size if size > longest else len(text)
        for text, size in zip(texts, sizes, strict=True)
    ]


def shortened(remark: Remark, characters: int) -> Remark:
    if len(remark.text) <= characters:
        return remark
    note = f"Left out of a comment by {remark.author}: its middle, for length."
    return remark.replace(text=cut(remark.text, characters), notes=list(dict.fromkeys([*remark.notes, note])))


def left_out(record: TaskRecord, read: Sequence[Remark]) -> list[str]:
    """What to tell the person of all that the agents did not read."""
    notes = [*(record.task.reading.notes if record.task.reading else []), *record.withheld]
    notes += [*_commands_not_run(record.task), *_goal_not_run(record.task)]
    notes += (note for remark in read for note in remark.notes)
    if len(read) == MOST_REMARKS:
        notes.append(f"Left out: any comment before the latest {MOST_REMARKS}.")
    return list(dict.fromkeys(notes))


def _commands_not_run(task: Task) -> list[str]:
    if not (commands := requirements_in(task.body, task.headings).not_run):
        return []
    named = _some_of(f"$ {command[:80]}" for command in commands)
    return [
        f"Not run as a criterion: {named}. To be run, a command starts its own bullet, in backticks, "
        "under the heading Acceptance criteria or one that loop.yaml names in `headings`."
    ]


def _goal_not_run(task: Task) -> list[str]:
    if task.loop != ISSUE_QUEUE or not (lines := lines_not_run(task.body)):
        return []
    named = _some_of(line[:80] for line in lines)
    return [f"Read as ordinary words: {named}. To set a goal, put its command alone in backticks."]


def quotes_for(record: TaskRecord, thread: Thread) -> tuple[list[Quote], list[str]]:
    """What the agents read beside the task, and what the person is told is left out.

    A comment that was edited since it was let in stays as it stood then.
    """
    earlier, asking = {each.id: each for each in record.quotes}, {each.id for each in record.remarks}
    kept = [earlier[each.id] for each in thread.unapproved if each.id in earlier]
    quotes = [each for each in (*kept, *thread.approved) if each.id not in asking]
    notes = list(thread.notes)
    if sources := dict.fromkeys(each.source for each in thread.unapproved):
        notes.append(
            f"Left out, as no maintainer has commented since it was written or edited: {_some_of(sources)}."
        )
    if len(quotes) > MOST_QUOTES:
        notes.append(f"Left out: {len(quotes) - MOST_QUOTES} comments from the middle of the thread.")
        quotes = quotes[: MOST_QUOTES // 2] + quotes[-MOST_QUOTES // 2 :]
    lengths = _lengths_that_fit([each.text for each in quotes], MOST_QUOTED_BYTES)
    if cut_short := [
        each.source for each, most in zip(quotes, lengths, strict=True) if most < len(each.text)
    ]:
        notes.append(f"Left out for length: the middle of {_some_of(dict.fromkeys(cut_short))}.")
    return [
        each.replace(text=cut(each.text, most)) for each, most in zip(quotes, lengths, strict=True)
    ], notes


def _some_of(names: Iterable[str]) -> str:
    names = list(names)
    return "; ".join(names[:4]) + (f" and {len(names) - 4} more" if names[4:] else "")
