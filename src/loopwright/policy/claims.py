"""Which queued tasks start now, and why the others wait."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.documents.config import Config
from loopwright.documents.state import Claim, Run, State, TaskRecord
from loopwright.policy import budget
from loopwright.policy.lifecycle import Moment

STAGE_TIME = timedelta(minutes=110)
"""How long make or check may work, within its job's timeout of 120 minutes."""


@dataclass(frozen=True)
class Scope:
    """The tasks that a tick may start."""

    loops: Collection[str]
    issue: int | None = None

    def covers(self, record: TaskRecord) -> bool:
        return record.task.loop in self.loops and self.issue in (None, record.task.number)


def obstacle(state: State, config: Config, now: datetime) -> str | None:
    """Why no further task can start."""
    records = state.tasks.values()
    if sum(bool(record.claim) for record in records) >= config.parallel:
        return f"as many tasks are at work as `parallel` allows ({config.parallel})"
    if sum(record.status in ("working", "review") for record in records) >= config.budget.open_pulls:
        return f"budget.open_pulls ({config.budget.open_pulls}) is reached until a pull request is closed"
    return budget.shortfall(state, config, now)


def ready(state: State, scope: Scope, run: Run) -> list[TaskRecord]:
    """Longest waiting first, so that a task that keeps coming back starves no other."""
    queued = (
        record
        for record in state.tasks.values()
        if record.status == "queued" and not record.claim and scope.covers(record)
        if not record.delivery or record.delivery.run == run
    )
    return sorted(queued, key=lambda record: (record.since, record.task.number or 0, record.task.id))


def claim_tasks(state: State, config: Config, scope: Scope, moment: Moment, base: str, trial: bool) -> State:
    money = budget.reservation(config)
    for record in ready(state, scope, moment.run):
        if obstacle(state, config, moment.now):
            break
        claim = Claim(
            id=f"{moment.run.id}.{moment.run.attempt}.{record.task.id}",
            lease=moment.lease,
            at=moment.now,
            base=base,
            usd=money.usd,
            checker_usd=money.checker_usd,
            trial=trial,
        )
        state = state.with_record(
            record.but(claim=claim) if trial else moment.move(record, "working", claim=claim)
        )
    return state


def live_claim(record: TaskRecord | None, run: Run, now: datetime) -> Claim | None:
    """The claim under which this very run attempt may spend, with time left to finish a stage."""
    claim = record.claim if record else None
    return claim if claim and claim.lease.run == run and now + STAGE_TIME < claim.lease.deadline else None
