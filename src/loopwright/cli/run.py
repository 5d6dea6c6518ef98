"""loopwright run."""

import os
import sys
import threading
from collections.abc import Iterator
from datetime import datetime

import click

from loopwright.cli import complain, say
from loopwright.cli.support.repository import (
    Repository,
    config_option,
    find_repository,
    json_option,
    repo_option,
)
from loopwright.cli.support.runs import at_the_terminal, conclude, narrowing_options, run_here
from loopwright.cli.support.terminal import repo_flag
from loopwright.errors import LoopError
from loopwright.loops.registry import loop_named
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.gate import GATE_FILE
from loopwright.models.paths import STATE_MD
from loopwright.models.state import TaskRecord
from loopwright.operations.status import review_command
from loopwright.operations.watch import Watch, next_tick
from loopwright.policy import budget
from loopwright.policy.mode import Mode
from loopwright.policy.schedule import prompts
from loopwright.policy.schedule.cadence import format_time
from loopwright.render.goal_trend import trend_text
from loopwright.render.pages import dollars
from loopwright.render.task_status import task_status
from loopwright.stages.context import Context, RunReport, RunRequest
from loopwright.text.console import as_json_text, for_log

_FINDINGS_SHOWN = 30
_INDENT = " " * 9


@click.command()
@repo_option
@narrowing_options
@click.option("--dry-run", is_flag=True, help="Show what would be done. Spend and write nothing.")
@click.option(
    "--watch", is_flag=True, help="Keep running each loop and schedule when it is due, until Ctrl-C."
)
@config_option("Try this configuration for one tick. Spend is booked, and nothing is published.")
@json_option
def command(
    repo: str | None,
    loop: str | None,
    issue: int | None,
    dry_run: bool,
    watch: bool,
    config: Config | None,
    as_json: bool,
) -> int:
    """Run the loops now, until nothing is left that the budget allows."""
    if watch and (dry_run or issue or config):
        raise click.UsageError("--watch cannot go with --dry-run, --issue or --config.")
    repository = find_repository(repo, config)
    forge = repository.forge
    for name in _uncommitted(repository):
        say(f"Note: your {name} differs from the one on {forge.default_branch()}, and only that one counts.")
    if watch:
        return _watch(repo, RunRequest(loop, on_schedule=True), as_json)
    mode = Mode.of(dry_run=dry_run, trial=config is not None)
    context, report = run_here(forge, RunRequest(loop, issue), os.environ, mode, config)
    click.echo(
        as_json_text(_as_data(report), indent=2) if as_json else "\n".join(_items(context, report, repo))
    )
    if report.state.loops and not dry_run and report.config.state_md == "state-branch":
        say(f"The report: {forge.show_command(STATE_MD)}")
    if context.artifacts.exists():
        say(f"Patches and transcripts are in {context.artifacts.parent}")
    return conclude(context, "run", report)


def _watch(repo: str | None, request: RunRequest, as_json: bool) -> int:
    interrupted = threading.Event()
    told: set[str] = set()
    rung: set[str] = set()

    def tick() -> bool:
        nonlocal told
        try:
            # A forge keeps tokens and facts that would go stale overnight, so each tick has its own.
            context, report = run_here(
                find_repository(repo).forge, request, os.environ, interrupted=interrupted
            )
        except LoopError as error:
            complain(error)
            return False
        items = [as_json_text(_as_data(report))] if as_json else _items(context, report, repo)
        if changed := [item for item in items if item not in told]:
            click.echo("\n".join(changed))
        told = set(items)
        one_offs = (each for each in report.state.schedules if not each.timing)
        ended = {each.id for each in one_offs if prompts.end_of(report.state, each, context.clock())}
        if ended - rung and sys.stderr.isatty():
            click.echo("\a", nl=False, err=True)
        rung.update(ended)
        return conclude(context, "run", report) == 0

    with at_the_terminal(find_repository(repo)) as context:

        def due_after(last: datetime) -> datetime:
            return next_tick(request, context.rules().config, context.store.read().state, last)

        request.require_known_loop(context.rules().config)
        Watch(tick, due_after, context.clock, interrupted.wait, say).run()
    return 0


def _uncommitted(repository: Repository) -> Iterator[str]:
    mirror = repository.forge.mirror
    head = mirror.fetch(repository.forge.default_branch()) if repository.clone else None
    for name in (CONFIG_FILE, GATE_FILE):
        if repository.clone and head:
            copy = repository.clone.root / name
            versions = (copy.read_bytes() if copy.is_file() else b"", mirror.read(head, name) or b"")
            if versions[0].splitlines() != versions[1].splitlines():
                yield name


def _as_data(report: RunReport) -> dict[str, object]:
    tasks = [
        {
            "id": record.task.id,
            "title": record.task.title,
            "status": record.status,
            "note": record.note,
            "answer": answered.text
            if (answered := prompts.last_answer(report.state, record.task.id))
            else None,
            "attempts": len(record.attempts),
            "usd": record.usd,
            "branch": record.task.branch if record.pull else None,
            "pull": record.pull.url if record.pull else None,
        }
        for record in report.state.tasks.values()
    ]
    findings = [found.model_dump() for loop in report.state.loops.values() for found in loop.findings]
    errors = [{"cause": error.cause, "fix": error.fix} for error in report.errors]
    return {"tasks": tasks, "findings": findings, "events": report.events, "errors": errors}


def _items(context: Context, report: RunReport, repo: str | None) -> list[str]:
    """One text for each finding, task and answer, so that a watch can print only those that changed."""
    state = report.state
    findings = [found for loop in state.loops.values() for found in loop.findings if found.rank != "noise"]
    first = sorted(findings, key=lambda found: found.rank)[:_FINDINGS_SHOWN]
    items = [[f"{found.rank:<8} {found.name} {found.title}: {found.why}"] for found in first]
    if findings[_FINDINGS_SHOWN:]:
        items.append([f"{_INDENT}and {len(findings) - _FINDINGS_SHOWN} more in {STATE_MD}"])
    items += [
        list(_about(context, report, record, repo))
        for record in state.tasks.values()
        if record.status != "done"
    ]
    for key, record in state.tasks.items():
        if answered := prompts.last_answer(state, key):
            items.append(
                [f"answer   {record.task.title} ({format_time(answered.at)})", *answered.text.splitlines()]
            )
    for record in state.tasks.values():
        if record.task.goal and record.progress and record.progress.trend:
            items.append([f"goal     {record.task.title}: {trend_text(record.task.goal, record.progress)}"])
    items += [[f"reminder {each.title}"] for each in state.schedules if each.is_reminder and not each.due]
    items = items or [[_nothing_found(context, report.config)]]
    if spent := budget.booked(state, budget.day_of(context.clock())).usd:
        items.append([f"Spent today: {dollars(spent)} of {dollars(report.config.budget.day_usd)}."])
    return [for_log(f"\n{_INDENT}".join(lines)) for lines in items]


def _nothing_found(context: Context, config: Config) -> str:
    blind = [name for name in config.loops if context.forge.is_local and loop_named(name).needs_github]
    if not blind:
        return "Nothing needs attention."
    lead = "No task needs attention. " if len(blind) < len(config.loops) else ""
    return (
        f"{lead}Nothing was read by {' or '.join(blind)}: a local repository has no CI, issues or pull "
        "requests. Add `--repo OWNER/NAME`, or `repo:` in loop.yaml."
    )


def _about(context: Context, report: RunReport, record: TaskRecord, repo: str | None) -> Iterator[str]:
    status = task_status(report.state, report.config, record, context.clock())
    yield f"{record.status:<8} {record.task.name} {record.task.title}"
    yield status.sentence
    if record.status == "review" and record.pull:
        yield record.pull.url
        if command := review_command(record, status.waiting_on, repo_flag(repo)):
            yield f"$ {command}"
    elif record.status == "blocked" and record.patch_kept:
        yield f"Its patch is kept: {context.apply_command(record.task.id)}"
