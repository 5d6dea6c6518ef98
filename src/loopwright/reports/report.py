"""Gather what `loopwright report` tells."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from loopwright.analysis.failure_causes import is_judged
from loopwright.analysis.model_costs import ModelCost, attempts_in, by_model
from loopwright.errors import LoopError
from loopwright.forge.state_branch import Store
from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.reports import earned_level, figures
from loopwright.reports.intervals import interval_of
from loopwright.reports.predictions import Prediction, predictions
from loopwright.reports.trend import Period, Trend, by_month, trend_of


@dataclass(frozen=True)
class Overall:
    total: figures.Figures
    loops: list[figures.Figures]
    models: list[ModelCost]
    days: dict[str, figures.Day]
    months: dict[str, Period]
    trend: Trend
    autonomy: list[earned_level.Advice]
    predictions: list[Prediction]


def overall(
    store: Store, config: Config, now: datetime, since: datetime | None
) -> tuple[Overall, list[LedgerEntry]]:
    """The report. `since` leaves out tasks that began earlier, except from advice, trend and predictions."""
    stored = store.read()
    everything = list(store.ledger(stored))
    all_histories = figures.histories_in(everything)
    histories = [history for history in all_histories if not since or history.entries[0].at >= since]
    entries = sorted(
        (entry for history in histories for entry in history.entries), key=lambda entry: entry.at
    )
    loops = {name: loop for name in config.loops if (loop := config.loop(name))}
    runs = earned_level.recorded_runs(
        store, stored, [name for name, loop in loops.items() if loop.level == "L1"]
    )
    advice = []
    for name, loop in loops.items():
        steady = earned_level.steady(runs.get(name, []), interval_of(name, loop, now), now)
        advice.append(earned_level.advise(name, loop.level, stored.state, steady, all_histories))
    told = Overall(
        total=figures.figures_of(histories),
        loops=figures.by_loop_and_harness(histories),
        models=by_model(attempts_in(filter(is_judged, entries))),
        days=figures.by_day(entries),
        months=by_month(entries),
        trend=trend_of(everything, now),
        autonomy=advice,
        predictions=list(predictions(store, stored, everything)),
    )
    return told, entries


def story(entries: Sequence[LedgerEntry], name: str) -> list[LedgerEntry]:
    """One task's ledger entries. `name` is its id, or the number of its issue, pull request or file."""
    typed = name.strip().removeprefix("#").casefold()
    ids = {
        entry.task for entry in entries if entry.task.casefold() in (typed, f"issue-{typed}", f"task-{typed}")
    }
    ids = ids or {entry.task for entry in entries if (entry.pull or "").endswith(f"/pull/{typed}")}
    if not ids:
        raise LoopError(
            f"The ledger knows no task `{name}`.", "Give an issue's or pull request's number, or a task's id."
        )
    return [entry for entry in entries if entry.task in ids]
