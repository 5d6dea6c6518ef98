"""loopwright stage: one job of a workflow's tick."""

import json
import os
from pathlib import Path

import click

from loopwright.cli import say
from loopwright.cli.support import action_inputs
from loopwright.cli.support.repository import find_repository, repo_option
from loopwright.cli.support.runs import conclude, narrowing_options, stop_on_signals
from loopwright.errors import LoopError
from loopwright.models.paths import WAKE_CALLER
from loopwright.models.state import Run
from loopwright.policy.mode import Mode
from loopwright.stages.context import Context, RunRequest

_artifacts = click.option(
    "--artifacts",
    type=click.Path(file_okay=False, path_type=Path),
    default="loopwright-artifacts",
    help="The folder through which stages exchange files.",
)
_task = click.option("--task", required=True, metavar="ID", help="A task that plan has claimed.")
_WAKE = "wake"


def _chain_text(_context: click.Context, _option: click.Parameter, typed: str) -> str:
    if typed != _WAKE and not (typed.isascii() and typed.isdigit() and len(typed) < 10):
        raise click.BadParameter("leave it empty. Loopwright sets it when one run starts the next")
    return typed


_chain = click.option(
    "--chain",
    metavar="N",
    default="0",
    callback=_chain_text,
    help=f"How many ticks led to this one, or `{_WAKE}` from {WAKE_CALLER}.",
)


@click.group()
def command() -> None:
    """Run one stage of a tick. The action calls this."""


def _context(repo: str | None, artifacts: Path, mode: Mode = Mode.LIVE) -> Context:
    environ = os.environ
    if not (run_id := environ.get("GITHUB_RUN_ID")):
        raise LoopError(
            "A stage runs in a workflow, and GITHUB_RUN_ID is not set.", "Use `loopwright run` here."
        )
    forge = find_repository(repo, shallow=True).forge
    server = environ.get("GITHUB_SERVER_URL")
    url = f"{server}/{forge.name}/actions/runs/{run_id}" if server else None
    run = Run(id=run_id, attempt=int(environ.get("GITHUB_RUN_ATTEMPT") or 1), url=url)
    return Context(forge, run, environ, artifacts.resolve(), say, mode=mode, stop=stop_on_signals())


def _request(loop: str | None, issue: int | None, chain: str) -> RunRequest:
    if chain == _WAKE:
        return RunRequest(loop or None, issue, on_schedule=True, woken="ci-or-review")
    event = os.environ.get("GITHUB_EVENT_NAME")
    return RunRequest(
        loop or None,
        issue,
        on_schedule=event != "workflow_dispatch" or int(chain) > 0,
        chain=int(chain),
        woken="issue" if event in ("issues", "issue_comment") else None,
    )


def _set_outputs(**values: object) -> None:
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        with Path(outputs).open("a") as file:
            file.writelines(f"{name}={json.dumps(value)}\n" for name, value in values.items())


@command.command()
@repo_option
@narrowing_options
@_artifacts
@_chain
@click.option("--dry-run", is_flag=True, help="Show what would be done. Claim and write nothing.")
@click.option("--report-only", is_flag=True, help="Hold every loop to L1.")
def plan(
    repo: str | None,
    loop: str | None,
    issue: int | None,
    artifacts: Path,
    chain: str,
    dry_run: bool,
    report_only: bool,
) -> int:
    """Triage, and claim the tasks that can start. Prints them as JSON."""
    from loopwright.stages.plan import plan

    context = _context(repo, artifacts, Mode.of(dry_run=dry_run, report_only=report_only))
    report = plan(context, _request(loop, issue, chain))
    click.echo(json.dumps({"tasks": report.tasks}))
    _set_outputs(tasks=report.tasks, count=len(report.tasks))
    return conclude(context, "dry run" if dry_run else "plan", report)


@command.command()
@repo_option
@_task
@_artifacts
def make(repo: str | None, task: str, artifacts: Path) -> None:
    """Design and implement one task."""
    from loopwright.stages.make import make

    made = make(_context(repo, artifacts), task)
    # A patch that is only kept, as after a question, is not checked.
    if made and made.patch_sha256 and not made.stop:
        _set_outputs(patch=True)


@command.command()
@repo_option
@_task
@_artifacts
def check(repo: str | None, task: str, artifacts: Path) -> None:
    """Prove and review one task's patch."""
    from loopwright.stages.check import check

    check(_context(repo, artifacts), task)


@command.command()
@repo_option
@narrowing_options
@_artifacts
@_chain
@click.option("--cancelled", is_flag=True, help="Record the spend, and neither publish nor chain.")
def settle(
    repo: str | None, loop: str | None, issue: int | None, artifacts: Path, chain: str, cancelled: bool
) -> int:
    """Gate, record and publish, then start the next tick if work remains."""
    from loopwright.stages import settle as stage

    context, request = _context(repo, artifacts), _request(loop, issue, chain)
    report = stage.settle(context, request, cancelled)
    try:
        if report.more:
            stage.chain(context, request)
    except LoopError as error:
        report.errors.append(error)
    return conclude(context, "settle", report)


@command.command()
def from_inputs() -> int:
    """Run the stage, the check of a pull request or the report that the action's inputs name."""
    name = action_inputs.command_name(os.environ)
    if name == "report":
        from loopwright.cli import report

        chosen = report.command
    elif name in command.commands:
        chosen = command.commands[name]
    else:
        from loopwright.cli.support.pull_checks import checks

        chosen = checks.commands[name]
    try:
        context = chosen.make_context(name, list(action_inputs.arguments(name, chosen, os.environ)))
    except click.UsageError as error:
        # Click would print the value as it came, where the runner reads commands.
        raise LoopError(error.format_message(), "Correct that input, and run the workflow again.") from None
    with context:
        return chosen.invoke(context) or 0
