"""loopwright report."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

import click

from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.models.ledger import LedgerEntry
from loopwright.render.tables import Table
from loopwright.reports import report, wording
from loopwright.reports.charts import daily_charts, monthly_charts
from loopwright.reports.headline import key_figures, your_turns
from loopwright.reports.task_cards import Kept, kept_in, task_cards
from loopwright.reports.web_page import WebPage
from loopwright.stages.context import Context
from loopwright.text.console import as_json_text, for_log


@click.command()
@click.argument("task", required=False)
@click.option("--days", type=click.IntRange(1, 36500), help="Only tasks that began in the last N days.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a web page to this file."
)
@click.option(
    "--attempts",
    type=click.IntRange(min=0),
    default=20,
    help="The page shows the tasks of this many of the latest attempts.",
)
@repo_option
@json_option
def command(
    task: str | None, days: int | None, html: Path | None, attempts: int, repo: str | None, as_json: bool
) -> None:
    """What the loops did, what it cost, and what they have earned. With TASK, that task's whole story."""
    with at_the_terminal(find_repository(repo)) as context, _without_collecting():
        now, store = context.clock(), context.store
        if task:
            entries = report.story(list(store.ledger(store.read())), task)
            title, tables = f"{entries[0].task}: {entries[-1].title}", []
            data: object = {
                "task": entries[0].task,
                "events": [entry.model_dump(mode="json") for entry in entries],
            }
            text = "\n\n".join([title, *map(_paragraph, wording.story_events(entries))])
        else:
            told, entries = report.overall(
                store, context.rules().config, now, now - timedelta(days) if days else None
            )
            title = (
                f"Loopwright in {context.forge.name}, {f'{days} days' if days else 'up'} to {now:%Y-%m-%d}"
            )
            tables = wording.tables_of(told)
            days_as_data = {
                key: {"usd": day.usd, "attempts": dict(day.outcomes)} for key, day in told.days.items()
            }
            data = asdict(told) | {"days": days_as_data}
            text = "\n\n".join(
                [*(["No task has been attempted yet."] * (not entries)), *map(Table.as_text, tables)]
            )
        if html:
            state, latest = store.read().state, len(entries) if task else attempts
            cards = task_cards(entries, state, latest, partial(_kept, context))
            page = WebPage(title, tasks=cards, tables=tables)
            html.parent.mkdir(parents=True, exist_ok=True)
            html.write_text(
                (page if task else _overall_page(context, page, told)).as_html(), encoding="utf-8"
            )
            say(f"Wrote {html}")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        rows = [
            (each.headline, " ".join(each.lines)) for each in wording.story_events(entries if task else [])
        ]
        with Path(summary).open("a", encoding="utf-8") as file:
            file.writelines(
                f"{table.as_markdown()}\n\n" for table in tables or [Table(title, ("When", "What"), rows)]
            )
    click.echo(as_json_text(data, indent=2) if as_json else for_log(text))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Turn the garbage collector off, which would search a long ledger's objects again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _paragraph(event: wording.StoryEvent) -> str:
    return "\n  ".join([event.headline, *(" ".join(line.split())[:500] for line in event.lines)])


def _overall_page(context: Context, page: WebPage, told: report.Overall) -> WebPage:
    waiting = your_turns(context.store.read().state, context.rules().config, context.clock())
    return replace(
        page,
        figures=key_figures(told.total, told.trend, waiting),
        waiting=waiting,
        months=monthly_charts(told.months),
        days=daily_charts(told.days),
    )


def _kept(context: Context, entry: LedgerEntry) -> Kept:
    if entry.event != "attempt" or not entry.claim or entry.claim.count(".") < 2:
        return Kept()
    # The run that made the attempt, which is not the one that booked it if it had to be recovered.
    run_id, attempt, _ = entry.claim.rsplit(".", 2)
    run = entry.run.replace(id=run_id, attempt=int(attempt))
    scratch = context.artifacts / sha256(f"{entry.claim} {entry.task}".encode()).hexdigest()[:12]
    return kept_in(context.forge.saved_artifacts(run, entry.task, scratch), entry)
