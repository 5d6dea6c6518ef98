"""loopwright cost."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, get_args

import click

from loopwright.cli.support.repository import config_option, find_repository, json_option, repo_option
from loopwright.cli.support.terminal import read_only_context
from loopwright.errors import LoopError
from loopwright.loops.config import config_model
from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.loops import Level
from loopwright.models.validation import Invalid, validate
from loopwright.render.tables import Table
from loopwright.reports import cost
from loopwright.reports.cost_totals import CostTotals, cost_totals_for
from loopwright.reports.intervals import mean_interval
from loopwright.stages.context import utc_now
from loopwright.stages.plan.schedules import read_caller
from loopwright.text.console import as_json_text, for_log

MINUTE_USD = 0.006


@click.command()
@click.option(
    "--loop", "pattern", metavar="NAME", help="Price this built-in loop alone, with nothing installed."
)
@click.option("--every", metavar="30m", help="Its cadence.")
@click.option("--level", type=click.Choice(get_args(Level)), default="L2", help="Its level.")
@click.option(
    "--tasks", type=click.FloatRange(0, 1e6), help="Tasks a month for each loop, in place of the estimate."
)
@config_option("Price this loop.yaml.")
@click.option(
    "--minute-usd",
    type=click.FloatRange(0, 100),
    default=MINUTE_USD,
    show_default=True,
    help="The price of a runner minute. Standard runners are free in public repositories.",
)
@repo_option
@json_option
def command(
    pattern: str | None,
    every: str | None,
    level: Level,
    tasks: float | None,
    config: Config | None,
    minute_usd: float,
    repo: str | None,
    as_json: bool,
) -> None:
    """Forecast a month's dollars for the model and runners: likely, and the most that the caps allow."""
    if every and not pattern:
        raise click.UsageError("--every needs --loop.")
    told = forecast(repo, config, pattern, every, level, tasks, minute_usd)
    click.echo(as_json_text(asdict(told), indent=2) if as_json else for_log("\n\n".join(_paragraphs(told))))


def forecast(
    repo: str | None,
    config: Config | None,
    pattern: str | None,
    every: str | None,
    level: Level,
    tasks: float | None,
    minute_usd: float = MINUTE_USD,
) -> CostTotals:
    now, ledger, tick = utc_now(), list[LedgerEntry](), None
    if pattern:
        config = _with_only(
            config or Config(version=1), pattern, {"level": level} | ({"every": every} if every else {})
        )
    else:
        config, ledger, tick = _installed(repo, config, now)
    return cost_totals_for(config, ledger, now, tick, minute_usd, tasks)


def _with_only(config: Config, pattern: str, settings: dict[str, Any]) -> Config:
    try:
        return config.replace(
            loops=validate(config_model(), {"version": 1, "loops": {pattern: settings}}).loops
        )
    except Invalid as invalid:
        raise LoopError(invalid.cause, invalid.fix) from None


def _installed(
    repo: str | None, config: Config | None, now: datetime
) -> tuple[Config, list[LedgerEntry], timedelta | None]:
    context = read_only_context(find_repository(repo, config))
    rules, store = context.rules(), context.store
    ledger = list(store.ledger(store.read(), f"{now - 2 * cost.MONTH:%Y-%m}"))
    caller = read_caller(context.forge.mirror, rules.commit)
    return (
        config or rules.config,
        ledger,
        mean_interval(caller.crons, now) if caller and caller.crons else None,
    )


def _paragraphs(told: CostTotals) -> Iterator[str]:
    rows = [
        (
            each.loop,
            each.level + " *" * (each in told.configured),
            f"{each.attempts:.0f}",
            f"${each.model_usd:,.2f}",
            f"${each.minutes * told.minute_usd:,.2f}",
            f"${each.most_model_usd:,.2f}",
            each.basis,
        )
        for each in told.by_level
    ]
    columns = ("Loop", "Level", "Attempts", "Model", "Runners", "Model at most", "From")
    yield Table("A month, likely (* as configured)", columns, rows).as_text()
    yield "\n".join(
        f"{name}: ${total.usd:,.2f}, of which the model ${total.model_usd:,.2f}, "
        f"with {total.minutes:,.0f} runner minutes."
        for name, total in (("Likely", told.likely), ("At most", told.most))
    )
    yield "\n  ".join(["Assumed", *told.assumptions])
