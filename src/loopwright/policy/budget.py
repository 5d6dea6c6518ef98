"""Reserve money and runner time before work, and book them afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from loopwright.models.agents import Agent
from loopwright.models.config import Config
from loopwright.models.loops import LoopBudget
from loopwright.models.reasons import Reason, WaitCode
from loopwright.models.state import Spent, State
from loopwright.models.tasks import Task

CHECKER_SHARE = 0.3
READING_USD = 0.5
"""The most for reading comments and answering their questions."""
STAGE_MINUTES = 110
"""How long make or check may work, within its job's timeout of 120 minutes."""
FEWEST_MINUTES = 10
AMPLE_MINUTES = 60
"""An attempt gets less only when the day has no more, and never because other attempts hold it."""
READING_MINUTES = 20
CONTROL = "(control)"
"""The name under which the minutes of plan, settle and wake jobs are booked. No loop can have it."""


@dataclass(frozen=True)
class Reservation:
    usd: float
    checker_usd: float


def rounded(usd: float) -> float:
    return round(float(usd), 8)


def day_of(when: datetime) -> str:
    return when.astimezone(UTC).date().isoformat()


def can_spend(agent: Agent, config: Config) -> bool:
    """Whether a role can spend money. A command without the network cannot."""
    return agent.engine != "none" and (agent.engine != "command" or agent.network or config.sandbox == "none")


def _own_caps(config: Config, loop: str) -> LoopBudget:
    settings = config.loop(loop)
    return settings.budget if settings else LoopBudget()


def reservation(config: Config, task: Task) -> Reservation:
    agents, own = config.for_task(task).agents, _own_caps(config, task.loop)
    usd = min(cap for cap in (config.budget.task_usd, own.task_usd, own.day_usd, own.month_usd) if cap)
    if task.kind == "reading":
        return Reservation(min(usd, READING_USD), 0.0)
    if task.kind in ("report", "reproduce", "verify", "measure"):
        return Reservation(usd if task.roles and can_spend(agents.reporter, config) else 0.0, 0.0)
    making = task.kind == "change" and any(
        can_spend(each, config) for each in (agents.designer, agents.maker)
    )
    if not can_spend(agents.checker, config):
        return Reservation(usd if making else 0.0, 0.0)
    return Reservation(usd, rounded(usd * CHECKER_SHARE) if making else usd)


def booked(state: State, period: str, loop: str | None = None) -> Spent:
    """What is booked in a period, which is a day (2026-01-31) or a month (2026-01)."""
    days = (loops for day, loops in state.spend.items() if day.startswith(period))
    return sum((spent for loops in days for name, spent in loops.items() if loop in (None, name)), Spent())


def reserved(state: State, period: str, loop: str | None = None) -> Spent:
    claims = (record.claim for record in state.tasks.values() if loop in (None, record.task.loop))
    held = (claim for claim in claims if claim and day_of(claim.at).startswith(period))
    return sum((Spent(usd=claim.usd, runs=1, minutes=claim.minutes) for claim in held), Spent())


def _used(state: State, period: str, loop: str | None = None) -> Spent:
    return booked(state, period, loop) + reserved(state, period, loop)


def minutes_for(state: State, config: Config, now: datetime, sharers: int = 1) -> int:
    """One attempt's share of the runner time that is left today."""
    if config.budget.day_minutes is None:
        return 2 * STAGE_MINUTES
    left = config.budget.day_minutes - _used(state, day_of(now)).minutes
    return min(2 * STAGE_MINUTES, left, max(left // sharers, AMPLE_MINUTES))


def with_control_minutes(state: State, started: int, now: datetime) -> State:
    """Book a minute for each of today's `started` plan and wake jobs, and one for each attempt's settle."""
    today = day_of(now)
    control = Spent(minutes=started + _used(state, today).runs + 1)
    return state.replace(spend={**state.spend, today: {**state.spend.get(today, {}), CONTROL: control}})


def shortfalls(
    state: State, config: Config, task: Task, now: datetime, usd: float | None = None
) -> Iterator[Reason[WaitCode]]:
    """Why one more attempt at the task cannot be funded now. `usd` replaces its usual reservation."""
    wanted = reservation(config, task).usd if usd is None else usd
    today, own = day_of(now), _own_caps(config, task.loop)
    for key, period, loop, cap in (
        ("budget.month_usd", today[:7], None, config.budget.month_usd),
        ("budget.day_usd", today, None, config.budget.day_usd),
        (f"{task.loop}'s month_usd", today[:7], task.loop, own.month_usd),
        (f"{task.loop}'s day_usd", today, task.loop, own.day_usd),
    ):
        if wanted and cap is not None and rounded(_used(state, period, loop).usd + wanted) > cap:
            yield WaitCode.NO_MONEY.reason(key=key, cap=cap, usd=wanted)
    if own.day_runs is not None and _used(state, today, task.loop).runs >= own.day_runs:
        yield WaitCode.NO_RUNS.reason(loop=task.loop, limit=own.day_runs)
    # Attempts free most of what they hold. To wait for that is cheaper than to pay for work that times out.
    ample = READING_MINUTES if task.kind == "reading" else AMPLE_MINUTES
    needed = ample if reserved(state, today).minutes else FEWEST_MINUTES
    if minutes_for(state, config, now) < needed:
        yield WaitCode.NO_MINUTES.reason(minutes=needed, limit=config.budget.day_minutes)


def book(state: State, loop: str, reserved_at: datetime, spent: Spent) -> State:
    day = day_of(reserved_at)
    last_month = day_of(reserved_at.replace(day=1) - timedelta(days=1))[:7]
    spend = {key: loops for key, loops in state.spend.items() if key >= last_month}
    loops = spend.get(day, {})
    return state.replace(spend={**spend, day: {**loops, loop: loops.get(loop, Spent()) + spent}})
