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
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["dollars"] = dollars
        return printable(environment.get_template("report.html.j2").render(vars(self)))
