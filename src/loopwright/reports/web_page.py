"""The report as one HTML file, with no script and nothing to fetch."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import jinja2

from loopwright.render.tables import Table
from loopwright.reports.figures import Day
from loopwright.reports.wording import StoryEvent
from loopwright.text.console import cut, printable

_DAYS_CHARTED = 60
_MAX_FILE_CHARACTERS = 300_000
_MAX_EVENT_CHARACTERS = 6000


@dataclass(frozen=True)
class Kept:
    """What an attempt's artifacts still hold."""

    diff: str = ""
    transcript: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Chart:
    title: str
    top: str
    days: list[str]
    bars: list[list[tuple[str, float, float, str]]]
    """For each day, each stacked part's kind, start and size as shares of the height, and its label."""


def kept_in(folder: Path, task_id: str) -> Kept:
    def text(stage: str, name: str) -> str:
        path = folder / stage / task_id / name
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

    lines = (text("make", "transcript.jsonl") + text("check", "transcript.jsonl")).split("\n")
    said = []
    for line in lines[:2000]:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said += [
                (who, cut(words, _MAX_EVENT_CHARACTERS)) for who, words in _spoken(json.loads(line)) if words
            ]
    return Kept(cut(text("make", "change.patch"), _MAX_FILE_CHARACTERS), said)


def _spoken(event: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    role = str(event["role"])
    if "prompt" in event:
        yield f"to the {role}", str(event["prompt"])
    elif "said" in event or "heard" in event:
        for block in event.get("said") or event.get("heard") or ():
            if block["type"] == "tool_use":
                yield (
                    f"{role}: {block['name']}",
                    "\n".join(f"{key}: {value}" for key, value in block["input"].items()),
                )
            else:
                yield (
                    role if "said" in event else "result",
                    str(block.get("text") or block.get("content") or ""),
                )
    else:
        yield role, "\n".join(f"{key}: {value}" for key, value in event.items() if key != "role")


def _chart(title: str, unit: str, values: Mapping[str, Mapping[str, float]]) -> Chart:
    top = max(sum(parts.values()) for parts in values.values()) or 1
    bars = []
    for day, parts in values.items():
        start, bar = 0.0, []
        for kind, value in parts.items():
            bar.append((kind, start / top, value / top, f"{day}: {unit.format(value)} {kind}"))
            start += value
        bars.append(bar)
    return Chart(title, unit.format(top), list(values), bars)


def charts_of(days: Mapping[str, Day]) -> list[Chart]:
    if not days:
        return []
    last = date.fromisoformat(max(days))
    span = min(max((last - date.fromisoformat(min(days))).days + 1, 14), _DAYS_CHARTED)
    shown = {
        (key := str(last - timedelta(days=back))): days.get(key, Day()) for back in reversed(range(span))
    }
    kinds = ("passed", "failed", "interrupted")
    return [
        _chart("Spend a day", "${:.2f}", {key: {"spent": day.usd} for key, day in shown.items()}),
        _chart(
            "Attempts a day",
            "{:g}",
            {key: {kind: day.outcomes[kind] for kind in kinds} for key, day in shown.items()},
        ),
    ]


def web_page(
    title: str, tables: Sequence[Table], charts: Sequence[Chart], told: Sequence[tuple[StoryEvent, Kept]]
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return printable(
        environment.get_template("report.html.j2").render(
            title=title, tables=tables, charts=charts, told=told
        )
    )
