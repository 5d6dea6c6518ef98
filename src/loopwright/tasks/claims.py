"""Which queued tasks start now, and why the others wait."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.models.config import Config
from loopwright.models.reasons import Reason, WaitCode
from loopwright.models.state import Claim, Run, State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.policy.globs import normal_path
from loopwright.tasks import backoff
from loopwright.tasks.phase import Phase, is_free, phase_of
from loopwright.tasks.requests import is_awaiting_a_reading
from loopwright.tasks.requirements import requirements_in
from loopwright.tasks.run_at import RunAt

STAGE_TIME = timedelta(minutes=budget.STAGE_MINUTES)


@dataclass(frozen=True)
class Scope:
    """The tasks that a tick may start. None leaves that part open."""

    loop: str | None = None
    issue: int | None = None
    task_id: str | None = None

    def covers(self, task: Task) -> bool:
        return (
            self.loop in (None, task.loop)
            and self.issue in (None, task.request.number if task.request else task.number)
            and self.task_id in (None, task.id)
        )


@dataclass(frozen=True)
class StartPoint:
    """The commits that an attempt starts from."""

    rules: str
    base: str
    onto: str | None = None


def obstacle(
    state: State, config: Config, record: TaskRecord, now: datetime, external: bool = False
) -> Reason[WaitCode] | None:
    """Why a queued task cannot start. An `external` attempt needs no money from this run."""
    held = levels.hold_on(state, config, record.task)
    return held or next(_obstacles(state, config, record, now, external), None)


def _obstacles(
    state: State, config: Config, record: TaskRecord, now: datetime, external: bool
) -> Iterator[Reason[WaitCode]]:
    if not external and (wait := backoff.obstacle(state, record.task, now)):
        yield wait
    if not external and is_awaiting_a_reading(state, record.task.id):
        yield WaitCode.READING.reason()
    at_work = [other.task for other in state.tasks.values() if other.claim]
    if len(at_work) >= config.parallel:
        yield WaitCode.PARALLEL.reason(limit=config.parallel)
    if _opens_a_pull(record.task) and not record.open_pull:
        waiting = (
            r for r in state.tasks.values() if _opens_a_pull(r.task) and (r.claim or r.intent or r.open_pull)
        )
        if sum(1 for _ in waiting) >= config.budget.open_pulls:
            yield WaitCode.OPEN_PULLS.reason(limit=config.budget.open_pulls)
    yield from budget.shortfalls(state, config, record.task, now, usd=0.0 if external else None)
    mine = requirements_in(record.task.body).paths
    for other in at_work:
        if mine and any(_overlap(one, two) for two in requirements_in(other.body).paths for one in mine):
            yield WaitCode.SAME_PATHS.reason(task=other.name)


def _opens_a_pull(task: Task) -> bool:
    return task.kind == "change" and not task.theirs


def _overlap(one: str, other: str) -> bool:
    """Whether two path patterns may match the same file. A wildcard may be anything."""
    for segments in zip(*(normal_path(path).casefold().split("/") for path in (one, other)), strict=False):
        if "**" in segments or "." in segments:
            return True
        if segments[0] != segments[1] and not set("*?[{(") & set("".join(segments)):
            return False
    return True


def ready(state: State, scope: Scope, run: Run) -> list[TaskRecord]:
    """The queued tasks, by priority and then by how long they have waited, so that none is starved."""
    queued = (
        r
        for r in state.tasks.values()
        if phase_of(r) is Phase.QUEUED and is_free(r, run) and scope.covers(r.task)
    )
    return sorted(queued, key=lambda r: (r.task.priority, r.since, r.task.number or 0, r.task.id))


def new_claim(
    state: State,
    config: Config,
    task: Task,
    start: StartPoint,
    run_at: RunAt,
    sharers: int = 1,
    external: bool = False,
) -> Claim:
    money = budget.Reservation(0.0, 0.0) if external else budget.reservation(config, task)
    minutes = budget.minutes_for(state, config, run_at.now, sharers)
    return Claim(
        id=f"{run_at.run.id}.{run_at.run.attempt}.{task.id}",
        lease=run_at.lease,
        at=run_at.now,
        rules=start.rules,
        base=start.base,
        onto=start.onto,
        usd=money.usd,
        checker_usd=money.checker_usd,
        minutes=min(minutes, budget.READING_MINUTES) if task.kind == "reading" else minutes,
        external=external,
    )


def live_claim(record: TaskRecord | None, run: Run, now: datetime) -> Claim | None:
    """The claim under which this very run attempt may spend, with time left to finish a stage."""
    claim = record.claim if record else None
    return claim if claim and claim.lease.run == run and now + STAGE_TIME < claim.lease.deadline else None
