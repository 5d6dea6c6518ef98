"""The report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from loopwright.render.pages import dollars
from loopwright.render.tables import Table
from loopwright.reports.charts import Chart
from loopwright.reports.headline import KeyFigure, YourTurn
from loopwright.reports.task_cards import TaskCard
from loopwright.text.console import printable


@dataclass(frozen=True)
class WebPage:
    title: str
    figures: Sequence[KeyFigure] = ()
    waiting: Sequence[YourTurn] = ()
    months: Sequence[Chart] = ()
    tasks: Sequence[TaskCard] = ()
    days: Sequence[Chart] = ()
    tables: Sequence[Table] = ()

    def as_html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            finalize=_as_text,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["dollars"] = dollars
        return environment.get_template("report.html.j2").render(vars(self))


def _as_text(value: object) -> object:
    """Each value is cleaned alone: an unfinished colour code would swallow the tag after it."""
    is_markup = hasattr(value, "__html__")
    return value if is_markup else printable(str(value))
