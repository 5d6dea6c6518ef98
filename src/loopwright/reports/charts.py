"""The bar charts of the report's web page."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from loopwright.reports.figures import Day
from loopwright.reports.trend import Period

_DAYS_CHARTED = 60
_MONTHS_CHARTED = 24


@dataclass(frozen=True)
class Chart:
    title: str
    top: str
    labels: list[str]
    bars: list[list[tuple[str, float, float, str]]]
    """For each label, each stacked part's kind, start and size as shares of the height, and its words."""


def _chart(title: str, unit: str, values: Mapping[str, Mapping[str, float]]) -> Chart:
    top = max(sum(parts.values()) for parts in values.values()) or 1
    bars = []
    for label, parts in values.items():
        start, bar = 0.0, []
        for kind, value in parts.items():
            bar.append((kind, start / top, value / top, f"{label}: {unit.format(value)} {kind}"))
            start += value
        bars.append(bar)
    return Chart(title, unit.format(top), list(values), bars)


def monthly_charts(months: Mapping[str, Period]) -> list[Chart]:
    if sum(bool(each.decided) for each in months.values()) < 2:
        return []
    first, last = (12 * int(key[:4]) + int(key[5:]) - 1 for key in (min(months), max(months)))
    keys = [f"{number // 12}-{number % 12 + 1:02}" for number in range(first, last + 1)[-_MONTHS_CHARTED:]]
    shown = {key: months.get(key, Period(0, 0, 0.0)) for key in keys}
    decided = {key: {"merged": each.merged, "closed": each.closed} for key, each in shown.items()}
    costs = {key: {"spent": each.usd_per_merged or 0} for key, each in shown.items()}
    return [_chart("Pull requests a month", "{:g}", decided), _chart("Cost per merge", "${:.2f}", costs)]


def daily_charts(days: Mapping[str, Day]) -> list[Chart]:
    if not days:
        return []
    last = date.fromisoformat(max(days))
    span = min(max((last - date.fromisoformat(min(days))).days + 1, 14), _DAYS_CHARTED)
    keys = [str(last - timedelta(days=back)) for back in reversed(range(span))]
    shown = {key: days.get(key, Day()) for key in keys}
    kinds = ("passed", "failed", "interrupted")
    attempts = {key: {kind: day.outcomes[kind] for kind in kinds} for key, day in shown.items()}
    return [
        _chart("Attempts a day", "{:g}", attempts),
        _chart("Spend a day", "${:.2f}", {key: {"spent": day.usd} for key, day in shown.items()}),
    ]
