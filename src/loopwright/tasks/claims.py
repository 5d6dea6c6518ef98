"""Which queued tasks start now, and why the others wait."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.models.config import Config
from loopwright.models.state import Claim, Run, State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.policy.globs import normal_path
from loopwright.tasks.lifecycle import RunAt, is_free
from loopwright.tasks.requirements import requirements_in

STAGE_TIME = timedelta(minutes=budget.STAGE_MINUTES)


@dataclass(frozen=True)
class Scope:
    """The tasks that a tick may start."""

    loops: Collection[str] | None = None
    issue: int | None = None

    def covers(self, task: Task) -> bool:
        return (self.loops is None or task.loop in self.loops) and self.issue in (None, task.number)


@dataclass(frozen=True)
class StartPoint:
    """The commits that an attempt starts from."""

    rules: str
    base: str
    onto: str | None = None


def obstacle(state: State, config: Config, record: TaskRecord, now: datetime) -> str | None:
    """Why a queued task cannot start."""
    return levels.hold_on(state, config, record.task) or next(_obstacles(state, config, record, now), None)


def _obstacles(state: State, config: Config, record: TaskRecord, now: datetime) -> Iterator[str]:
    at_work = [other.task for other in state.tasks.values() if other.claim]
    if len(at_work) >= config.parallel:
        yield f"as many tasks are at work as `parallel` allows ({config.parallel})"
    if _opens_a_pull(record.task) and not record.open_pull:
        waiting = (
            r for r in state.tasks.values() if _opens_a_pull(r.task) and (r.claim or r.intent or r.open_pull)
        )
        if sum(1 for _ in waiting) >= config.budget.open_pulls:
            yield f"budget.open_pulls ({config.budget.open_pulls}) is reached until a pull request is closed"
    yield from budget.shortfalls(state, config, record.task, now)
    mine = requirements_in(record.task.body).paths
    for other in at_work if mine else ():
        if any(_overlap(one, two) for two in requirements_in(other.body).paths for one in mine):
            yield f"{other.name} is at work on the same paths"


def _opens_a_pull(task: Task) -> bool:
    return task.kind == "change" and not task.theirs


def _overlap(one: str, other: str) -> bool:
    """Segment by segment. A wildcard may be anything, and a folder covers what is in it."""
    for segments in zip(*(normal_path(path).casefold().split("/") for path in (one, other)), strict=False):
        if "**" in segments or "." in segments:
            return True
        if segments[0] != segments[1] and not set("*?[{(") & set("".join(segments)):
            return False
    return True


def ready(state: State, scope: Scope, run: Run) -> list[TaskRecord]:
    """Within a priority the longest waiting goes first, so that a task that keeps returning starves none."""
    queued = (
        r for r in state.tasks.values() if r.status == "queued" and is_free(r, run) and scope.covers(r.task)
    )
    return sorted(queued, key=lambda r: (r.task.priority, r.since, r.task.number or 0, r.task.id))


def new_claim(
    state: State, config: Config, task: Task, start: StartPoint, run_at: RunAt, sharers: int = 1
) -> Claim:
    money = budget.reservation(config, task)
    return Claim(
        id=f"{run_at.run.id}.{run_at.run.attempt}.{task.id}",
        lease=run_at.lease,
        at=run_at.now,
        rules=start.rules,
        base=start.base,
        onto=start.onto,
        usd=money.usd,
        checker_usd=money.checker_usd,
        minutes=budget.minutes_for(state, config, run_at.now, sharers),
    )


def live_claim(record: TaskRecord | None, run: Run, now: datetime) -> Claim | None:
    """The claim under which this very run attempt may spend, with time left to finish a stage."""
    claim = record.claim if record else None
    return claim if claim and claim.lease.run == run and now + STAGE_TIME < claim.lease.deadline else None
