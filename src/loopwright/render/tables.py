"""A table of plain text, for a terminal or for Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from loopwright.analysis.model_costs import ModelCost
from loopwright.render.markdown import inline
from loopwright.render.pages import dollars


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_text(self) -> str:
        rows = [[" ".join(cell.split()) for cell in row] for row in (self.columns, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n  ".join([self.title, *lines])

    def as_markdown(self) -> str:
        rows = [[inline(cell.replace("|", "¦")) for cell in row] for row in (self.columns, *self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        return "\n".join(
            [f"### {inline(self.title)}", "", lines[0], "|---" * len(self.columns) + "|", *lines[1:]]
        )


def models_table(costs: Iterable[ModelCost]) -> Table:
    rows = [
        (
            each.model,
            str(each.attempts),
            str(each.accepted),
            dollars(each.usd),
            "-" if each.usd_per_accepted is None else dollars(each.usd_per_accepted),
        )
        for each in costs
    ]
    return Table("The maker's models", ("Model", "Attempts", "Accepted", "Spent", "Per accepted patch"), rows)
