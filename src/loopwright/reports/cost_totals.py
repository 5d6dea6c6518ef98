"""The forecasts of all loops, added up."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.loops import Level
from loopwright.reports import cost
from loopwright.reports.intervals import interval_of

_QUICKEST_CRON = timedelta(minutes=5)
_SHIPPED_CRON = timedelta(hours=6)
_LEVELS: tuple[Level, ...] = ("L1", "L2", "L3")


@dataclass(frozen=True)
class Total:
    usd: float
    model_usd: float
    minutes: float


@dataclass(frozen=True)
class CostTotals:
    likely: Total
    most: Total
    ticks: float
    minute_usd: float
    configured: list[cost.Forecast]
    by_level: list[cost.Forecast]
    assumptions: list[str]


def cost_totals_for(
    config: Config,
    ledger: Sequence[LedgerEntry],
    now: datetime,
    tick: timedelta | None,
    minute_usd: float,
    tasks: float | None = None,
) -> CostTotals:
    """Add up the forecasts. `tick` is the interval of the caller's cron, if there is one yet."""
    loops = {name: loop for name in config.loops if (loop := config.loop(name))}
    intervals = {name: interval_of(name, loop, now) for name, loop in loops.items()}
    needed = (
        intervals[name] if loop.every or loop.cron else max(intervals[name], _SHIPPED_CRON)
        for name, loop in loops.items()
    )
    tick = tick or max(min(needed, default=timedelta(days=1)), _QUICKEST_CRON)
    by_level = [
        cost.forecast(
            config,
            name,
            loop.replace(level=level),
            cost.MONTH / max(intervals[name], tick),
            ledger,
            now,
            tasks,
        )
        for name, loop in loops.items()
        for level in sorted({*_LEVELS, loop.level})
    ]
    configured = [each for each in by_level if each.level == loops[each.loop].level]
    ticks, cap = cost.MONTH / tick, cost.repository_cap(config)
    wanted = sum(each.model_usd for each in configured)
    funded = min(cap / wanted, 1) if wanted else 1
    most_minutes = cost.most_work_minutes(config) if any(each.attempts for each in configured) else 0
    likely_minutes = ticks + min(funded * sum(each.minutes for each in configured), most_minutes)

    def total(model_usd: float, minutes: float) -> Total:
        return Total(round(model_usd + minutes * minute_usd, 2), round(model_usd, 2), round(minutes))

    assumptions = [
        f"Cron starts {ticks:,.0f} ticks, each one job of a minute.",
        f"A minute costs ${minute_usd:g}. Those that your plan includes are not taken off.",
        "Once day_minutes is used up, cron and your labels, comments and CI still start jobs of a minute. "
        "The most counts cron's.",
    ]
    others = [entry for entry in ledger if entry.loop not in loops and now - entry.at <= cost.MONTH]
    if usd := sum(entry.usd for entry in others):
        names = ", ".join(sorted({entry.loop for entry in others if entry.usd}))
        assumptions.append(
            f"Left out: ${usd:,.2f} of the last 30 days under {names}. The same caps bound it."
        )
    if most_minutes and config.budget.day_minutes is None:
        assumptions.append("Only `parallel` bounds the runners, until budget.day_minutes is set.")
    if any(each.basis == "assumed" for each in by_level):
        assumptions += [*cost.ASSUMPTIONS, "These are guesses, not measurements. The ledger replaces them."]
    most = total(min(cap, sum(each.most_model_usd for each in configured)), ticks * 31 / 30 + most_minutes)
    return CostTotals(
        total(funded * wanted, likely_minutes), most, ticks, minute_usd, configured, by_level, assumptions
    )
