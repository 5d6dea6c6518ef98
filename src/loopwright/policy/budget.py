"""Reserve money before work and book it afterwards."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from loopwright.documents.config import Agent, Config
from loopwright.documents.state import State

CHECKER_SHARE = 0.3


@dataclass(frozen=True)
class Reservation:
    usd: float
    checker_usd: float


def rounded(usd: float) -> float:
    return round(float(usd), 8)


def day_of(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def can_spend(agent: Agent, config: Config) -> bool:
    """A sandboxed command has no network, so there is nothing that it could buy."""
    return agent.engine != "none" and (agent.engine != "command" or config.sandbox == "none")


def reservation(config: Config) -> Reservation:
    agents, usd = config.agents, config.budget.task_usd
    making = can_spend(agents.designer, config) or can_spend(agents.maker, config)
    if not can_spend(agents.checker, config):
        return Reservation(usd if making else 0.0, 0.0)
    return Reservation(usd, rounded(usd * CHECKER_SHARE) if making else usd)


def booked(state: State, period: str) -> float:
    """`period` is a day (2026-01-31) or a month (2026-01)."""
    return rounded(sum(sum(loops.values()) for day, loops in state.spend.items() if day.startswith(period)))


def reserved(state: State, period: str) -> float:
    claims = (record.claim for record in state.tasks.values() if record.claim)
    return rounded(sum(claim.usd for claim in claims if day_of(claim.at).startswith(period)))


def shortfall(state: State, config: Config, now: datetime) -> str | None:
    """Why one more attempt cannot be funded now, if it cannot."""
    wanted, today = reservation(config).usd, day_of(now)
    for key, period, cap in (
        ("month_usd", today[:7], config.budget.month_usd),
        ("day_usd", today, config.budget.day_usd),
    ):
        if wanted and rounded(booked(state, period) + reserved(state, period) + wanted) > cap:
            return f"what is left of budget.{key} (${cap:g}) cannot fund an attempt of ${wanted:g}"
    return None


def book(state: State, loop: str, reserved_at: datetime, usd: float) -> State:
    if not usd:
        return state
    day = day_of(reserved_at)
    last_month = day_of(reserved_at.replace(day=1) - timedelta(days=1))[:7]
    spend = {key: loops for key, loops in state.spend.items() if key >= last_month}
    loops = spend.get(day, {})
    return state.but(spend={**spend, day: {**loops, loop: rounded(loops.get(loop, 0) + usd)}})
