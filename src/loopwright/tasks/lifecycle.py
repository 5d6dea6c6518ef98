"""How a task's record moves from one status to the next."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from loopwright.models.ledger import LedgerEntry, LedgerEvent
from loopwright.models.state import Lease, Run, State, Status, TaskRecord
from loopwright.models.tasks import Task

LEASE = timedelta(hours=5)
"""Longer than the timeouts of a tick's jobs together."""


@dataclass(frozen=True)
class RunAt:
    """Which run is deciding, and when."""

    run: Run
    now: datetime

    @property
    def lease(self) -> Lease:
        return Lease(run=self.run, deadline=self.now + LEASE)

    def move(self, record: TaskRecord, status: Status, note: str = "", **changes: Any) -> TaskRecord:
        """A change of status is owed to the forge until the run that made it has delivered it."""
        return record.replace(status=status, note=note, since=self.now, delivery=self.lease, **changes)

    def entry(self, task: Task, event: LedgerEvent, **details: Any) -> LedgerEntry:
        return LedgerEntry(
            at=self.now,
            event=event,
            task=task.id,
            loop=task.loop,
            title=task.title,
            approved_by=task.approved_by,
            run=self.run,
            **details,
        )


def is_busy(record: TaskRecord) -> bool:
    return bool(record.claim or record.intent or record.delivery)


def is_free(record: TaskRecord, run: Run) -> bool:
    """Whether `run` may change the record."""
    return not record.claim and not record.intent and (not record.delivery or record.delivery.run == run)


def is_unstarted(record: TaskRecord) -> bool:
    """Whether its round still waits for a first attempt."""
    return record.status == "queued" and not record.attempts


def admits(record: TaskRecord | None, approval: str) -> bool:
    """Whether an approval starts new work.

    The loop puts `agent:queued` back on an issue that it will try again, and that approves nothing.
    """
    if record is None:
        return True
    own_label = record.status == "queued" and record.task.number is not None
    return not is_busy(record) and not own_label and record.task.approval != approval


def take_in(state: State, tasks: Iterable[Task], run_at: RunAt) -> State:
    """Loops that find the same problem give it the same id, and it stays with the first of them."""
    records = dict(state.tasks)
    for task in tasks:
        earlier = records.get(task.id)
        if not earlier:
            records[task.id] = run_at.move(TaskRecord(task=task, since=run_at.now), "queued")
        elif earlier.task.loop != task.loop:
            continue
        elif admits(earlier, task.approval):
            anew = next_round(earlier.replace(task=task), run_at)
            records[task.id] = anew.replace(step="design", answer=None, first_round=anew.round)
        elif earlier.status == "queued" and is_free(earlier, run_at.run):
            records[task.id] = earlier.replace(task=earlier.task.replace(priority=task.priority))
    return state.replace(tasks=records)


def next_round(record: TaskRecord, run_at: RunAt, note: str = "") -> TaskRecord:
    """A fresh count of attempts, which costs a round once any has been made."""
    pull = record.pull if record.pull and record.pull.state != "merged" else None
    pull = pull and pull.replace(refreshes=0, missing=[], merge_tried=None, merge_due=False)
    number = record.round + (not is_unstarted(record))
    return run_at.move(record, "queued", note, round=number, attempts=[], patch_kept=False, pull=pull)


def withdraw(state: State, loop: str, still_wanted: Collection[str], run_at: RunAt) -> State:
    """End the tasks of a loop that nobody asks for any more. An open pull request is followed to its end."""
    records = dict(state.tasks)
    for task_id, record in state.tasks.items():
        if record.task.loop != loop or task_id in still_wanted or is_busy(record) or record.open_pull:
            continue
        if record.status == "done":
            del records[task_id]
        else:
            records[task_id] = withdrawn(record, run_at)
    return state.replace(tasks=records)


def withdrawn(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """Should the same problem or task file come back, it is asked for anew."""
    task = record.task if record.task.number else record.task.replace(approval="")
    return run_at.move(record, "done", "Withdrawn.", task=task, intent=None, patch_kept=False)
