"""The run that is making a change, and the time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from loopwright.models.ledger import LedgerEntry, LedgerEvent
from loopwright.models.state import Lease, Run
from loopwright.models.tasks import Task

LEASE = timedelta(hours=5)
"""How long a run may hold a task. It is longer than the timeouts of a tick's jobs together."""


@dataclass(frozen=True)
class RunAt:
    run: Run
    now: datetime

    @property
    def lease(self) -> Lease:
        return Lease(run=self.run, deadline=self.now + LEASE)

    def entry(self, task: Task, event: LedgerEvent, **details: Any) -> LedgerEntry:
        """A ledger entry about the task."""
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
