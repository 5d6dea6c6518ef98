"""A forecast of a month's dollars: what is likely, and the most that the caps allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.loops.registry import loop_named
from loopwright.loops.spec import Volume
from loopwright.models.agents import Role
from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.loops import Level, Loop
from loopwright.models.results import Tokens
from loopwright.policy.budget import can_spend
from loopwright.policy.prices import pricing_of

MONTH = timedelta(days=30)
LONGEST_MONTH_DAYS = 31
FEWEST_ATTEMPTS = 5

TURNS: dict[Role, int] = {"designer": 10, "maker": 20, "checker": 8, "reporter": 5}
OPENING_TOKENS, READ_A_TURN, WRITTEN_A_TURN = 4000, 1500, 400
ATTEMPTS_A_TASK, REFRESHES_A_TASK = 1.5, 0.5
CHANGE_MINUTES, REPORT_MINUTES, CONTROL_MINUTES = 12, 3, 2
ASSUMPTIONS = (
    f"A task takes {ATTEMPTS_A_TASK} attempts, and at L3 {REFRESHES_A_TASK} more checks to stay up to date.",
    f"An attempt takes {CHANGE_MINUTES} runner minutes and a report {REPORT_MINUTES}, "
    f"with {CONTROL_MINUTES} more for plan and settle.",
    "Turns: "
    + ", ".join(f"{role} {turns}" for role, turns in TURNS.items())
    + f". Each reads {READ_A_TURN:,} "
    f"new tokens and writes {WRITTEN_A_TURN}, after a prompt of {OPENING_TOKENS:,}, with the cache on.",
)


@dataclass(frozen=True)
class Forecast:
    loop: str
    level: Level
    attempts: float
    model_usd: float
    minutes: float
    most_model_usd: float
    basis: str


@dataclass(frozen=True)
class _Work:
    """Attempts of one kind: how many a month, and what each takes."""

    count: float
    usd: float
    minutes: float


def forecast(
    config: Config,
    name: str,
    loop: Loop,
    runs: float,
    ledger: Sequence[LedgerEntry],
    now: datetime,
    tasks: float | None = None,
) -> Forecast:
    """One loop's forecast. `runs` is how often it runs in a month. `tasks` replaces the estimated work."""
    if loop.level == "L0":
        return Forecast(name, loop.level, 0, 0, 0, 0, "it does nothing")
    spec = loop_named(name)
    volume = spec.usual_volume(spec.settings_of(loop), runs)
    assumed = _assumed(config, loop, volume, runs, tasks)
    recorded = (
        _recorded(name, loop.level, volume, ledger, now) if any(work.count for work in assumed) else None
    )
    if recorded and tasks is not None:
        recorded = _Work(tasks * ATTEMPTS_A_TASK, recorded.usd, recorded.minutes)
    works = [recorded] if recorded else assumed
    usd, most = sum(work.count * work.usd for work in works), _most(config, loop, assumed)
    funded = min(most / usd, 1) if usd else 1
    if loop.budget.day_runs is not None and (count := sum(work.count for work in works)):
        funded = min(funded, loop.budget.day_runs * MONTH.days / count)
    attempts = funded * sum(work.count for work in works)
    minutes = funded * sum(work.count * (work.minutes + CONTROL_MINUTES) for work in works)
    basis = "the ledger" if recorded else "assumed" if attempts else "no model"
    return Forecast(name, loop.level, attempts, funded * usd, minutes, most, basis)


def repository_cap(config: Config) -> float:
    return min(config.budget.month_usd, LONGEST_MONTH_DAYS * config.budget.day_usd)


def most_work_minutes(config: Config) -> float:
    """The most minutes of all jobs. Without a cap, `parallel` attempts run all day, with as much control."""
    cap = config.budget.day_minutes
    return LONGEST_MONTH_DAYS * (2 * config.parallel * 24 * 60 if cap is None else cap)


def _most(config: Config, loop: Loop, works: Sequence[_Work]) -> float:
    own, attempt = loop.budget, min(config.budget.task_usd, loop.budget.task_usd or float("inf"))
    caps = (
        repository_cap(config),
        own.month_usd,
        None if own.day_usd is None else LONGEST_MONTH_DAYS * own.day_usd,
        None if own.day_runs is None else LONGEST_MONTH_DAYS * own.day_runs * attempt,
    )
    return min(cap for cap in caps if cap is not None) if any(work.usd for work in works) else 0.0


def _assumed(config: Config, loop: Loop, volume: Volume, runs: float, tasks: float | None) -> list[_Work]:
    cap = min(config.budget.task_usd, loop.budget.task_usd or float("inf"))
    designer, maker, checker, reporter = (_role_usd(config.with_agents_of(loop), role) for role in TURNS)
    works = []
    if loop.level >= "L2" and volume.changes:
        changes = volume.changes if tasks is None else tasks
        works.append(_Work(changes * ATTEMPTS_A_TASK, min(designer + maker + checker, cap), CHANGE_MINUTES))
        if loop.level == "L3":
            works.append(_Work(changes * REFRESHES_A_TASK, min(checker, cap), CHANGE_MINUTES))
    if loop.level >= "L2" and volume.verifications:
        works.append(_Work(volume.verifications if tasks is None else tasks, 0, CHANGE_MINUTES))
    if volume.reports:
        works.append(_Work(min(runs, volume.reports), min(reporter, cap), REPORT_MINUTES))
    return works


def _role_usd(config: Config, role: Role) -> float:
    agent, turns = config.agents.playing(role), TURNS[role]
    if not agent.model:
        return config.budget.task_usd if can_spend(agent, config) else 0.0
    pricing, added = pricing_of(agent.first_model, config.prices), READ_A_TURN + WRITTEN_A_TURN
    opening = Tokens(cache_write=OPENING_TOKENS, output=WRITTEN_A_TURN)
    later = (
        Tokens(cache_read=OPENING_TOKENS + turn * added, cache_write=added, output=WRITTEN_A_TURN)
        for turn in range(turns - 1)
    )
    return sum(map(pricing.cost, (opening, *later)))


def _recorded(
    name: str, level: Level, volume: Volume, ledger: Sequence[LedgerEntry], now: datetime
) -> _Work | None:
    """The last 30 days, scaled up if the ledger is younger, though by no more than from a week."""
    attempts = [entry for entry in ledger if entry.event == "attempt" and entry.loop == name]
    recent = [
        entry for entry in attempts if now - entry.at <= MONTH and (level >= "L2" or entry.step is None)
    ]
    if len(recent) < FEWEST_ATTEMPTS or (
        level >= "L2" and volume.changes and not any(e.step for e in recent)
    ):
        return None
    observed = min(max(now - attempts[0].at, timedelta(weeks=1)), MONTH)
    usd, minutes = sum(entry.usd for entry in recent), sum(entry.minutes for entry in recent)
    return _Work(len(recent) * (MONTH / observed), usd / len(recent), minutes / len(recent))
