"""How a task's record moves from one status to the next."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from loopwright.documents.facts import PullState
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.state import Lease, Run, State, Status, Task, TaskRecord

LEASE = timedelta(hours=5)
"""Longer than the timeouts of a tick's jobs together."""


@dataclass(frozen=True)
class Moment:
    """Which run is deciding, and when."""

    run: Run
    now: datetime

    @property
    def lease(self) -> Lease:
        return Lease(run=self.run, deadline=self.now + LEASE)

    def move(self, record: TaskRecord, status: Status, note: str = "", **changes: Any) -> TaskRecord:
        """A change of status is owed to the forge until the run that made it has delivered it."""
        return record.but(status=status, note=note, since=self.now, delivery=self.lease, **changes)

    def entry(self, task: Task, event: Any, **details: Any) -> LedgerEntry:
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


def admits(record: TaskRecord | None, approval: str) -> bool:
    """Whether an approval starts new work.

    The loop puts `agent:queued` back on an issue that it will try again, and that approves nothing.
    """
    if record is None:
        return True
    own_label = record.status == "queued" and record.task.number is not None
    return not is_busy(record) and not own_label and record.task.approval != approval


def take_in(state: State, tasks: Iterable[Task], moment: Moment) -> State:
    records = dict(state.tasks)
    for task in tasks:
        earlier = records.get(task.id)
        fresh = TaskRecord(task=task, since=moment.now, pull=earlier.pull if earlier else None)
        records[task.id] = moment.move(fresh, "queued")
    return state.but(tasks=records)


def withdraw(state: State, loop: str, still_wanted: Collection[str], moment: Moment) -> State:
    """End the tasks of a loop that nobody asks for any more. An open pull request is followed to its end."""
    for task_id, record in state.tasks.items():
        if record.task.loop != loop or task_id in still_wanted or is_busy(record):
            continue
        if record.status == "done":
            state = state.without(task_id)
        elif record.status != "review":
            state = state.with_record(moment.move(record, "done", "Withdrawn.", patch_kept=False))
    return state


def follow_pull(record: TaskRecord, pull: PullState, moment: Moment) -> TaskRecord:
    if pull == "merged" and record.pull:
        return moment.move(record, "done", "Merged.", pull=record.pull.but(merged=True))
    if pull == "closed":
        return moment.move(record, "blocked", "Its pull request was closed without being merged.")
    return record
