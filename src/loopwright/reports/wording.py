"""The report's tables and sentences, the same in a terminal, a job summary and a web page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopwright.analysis.failure_causes import CAUSES
from loopwright.models.ledger import LedgerEntry
from loopwright.render.pages import dollars
from loopwright.render.tables import Table, models_table
from loopwright.reports.figures import Figures
from loopwright.reports.report import Overall

_COLUMNS = (
    "Loop",
    "Harness",
    "Tasks",
    "First try",
    "Merged",
    "Closed",
    "Reverted",
    "Spent",
    "Per merge",
    "Waiting",
)


@dataclass(frozen=True)
class StoryEvent:
    entry: LedgerEntry
    headline: str
    lines: list[str]


def tables_of(overall: Overall) -> list[Table]:
    rows = [*overall.loops, *([overall.total] if overall.loops[1:] else [])]
    causes = list(overall.total.causes.items())[:5]
    tables = [
        Table("Outcomes", _COLUMNS, [_row(each) for each in rows]),
        models_table(overall.models),
        Table(
            "Commonest failures", ("Times", "Cause"), [(str(count), CAUSES[cause]) for cause, count in causes]
        ),
        Table(
            "Autonomy (only a person raises a level)",
            ("Loop", "Level", "Earned", "Why"),
            [(each.loop, each.level, each.recommended, each.why) for each in overall.autonomy],
        ),
        Table(
            "Predictions",
            ("Proposal", "Against", "Outcome"),
            [(each.proposal, each.cause, each.verdict) for each in overall.predictions],
        ),
    ]
    return [table for table in tables if table.rows]


def _row(figures: Figures) -> tuple[str, ...]:
    rate, each, hours = figures.first_attempt_pass_rate, figures.usd_per_merged, figures.median_hours_waiting
    return (
        figures.loop,
        (figures.harness or "-")[:7],
        str(figures.tasks),
        "-" if rate is None else f"{rate:.0%}",
        *map(str, (figures.merged, figures.closed, figures.reverted)),
        dollars(figures.usd),
        "-" if each is None else dollars(each),
        "-" if hours is None else f"{hours:.1f} h",
    )


def story_events(entries: Sequence[LedgerEntry]) -> Iterator[StoryEvent]:
    for entry in entries:
        lines = [line for line in (entry.reason, entry.pull, entry.run.url if entry.claim else None) if line]
        if entry.event == "attempt":
            headline = f"attempt, {entry.outcome}, {dollars(entry.usd)}"
            lines = [*_particulars(entry), *lines]
        elif entry.event == "merged":
            headline = (
                f"merged by {'the loop' if entry.auto else 'a person'}{', after edits' * bool(entry.edited)}"
            )
        else:
            headline = f"feedback from {entry.approved_by}" if entry.event == "feedback" else entry.event
        yield StoryEvent(entry, f"{entry.at:%Y-%m-%d %H:%M}  {headline}", lines)


def _particulars(entry: LedgerEntry) -> Iterator[str]:
    facts = {
        "round": entry.round,
        "approved by": entry.approved_by,
        "evidence": entry.verdict,
        "gate": entry.gate,
        "harness": entry.harness and entry.harness[:7],
    }
    yield ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    for shift in entry.shifts:
        turns = f"{shift.turns} turn{'s' * (shift.turns != 1)}"
        yield f"{shift.role}: {shift.model or shift.engine}, {turns}, {dollars(shift.usd)}"
