"""What the commands that run ticks share: their options, their signals and their report."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from loopwright.cli import complain, in_actions, say
from loopwright.cli.support.grouped_progress import GroupedProgress
from loopwright.cli.support.repository import Repository
from loopwright.errors import LoopError
from loopwright.forge.protocol import Forge
from loopwright.models.config import Config
from loopwright.models.state import Run
from loopwright.policy.mode import Mode
from loopwright.render.overview import overview
from loopwright.render.pages import page
from loopwright.stages.context import Context, RunReport, RunRequest
from loopwright.stages.progress import STOPPING, Progress

F = TypeVar("F", bound=Callable[..., Any])


def _issue_number(_context: click.Context, _option: click.Parameter, typed: str | None) -> int | None:
    digits = (typed or "").strip().removeprefix("#")
    if digits and not (digits.isascii() and digits.isdigit() and 0 < int(digits[:12]) < 2**31):
        raise click.BadParameter("give an issue's number, such as 12")
    return int(digits) if digits else None


def narrowing_options(command: F) -> F:
    loop = click.option("--loop", metavar="NAME", help="Run only this loop.")
    issue = click.option(
        "--issue", metavar="N", callback=_issue_number, help="Work on this issue alone, queued or not."
    )
    return loop(issue(command))


def stop_on_signals(
    interrupted: threading.Event | None = None, progress: Progress | None = None
) -> threading.Event:
    """The first signal lets the run record its spend. The second ends it at once.

    Trouble in a run sets the event that is returned, too. Only a signal sets `interrupted`.
    """
    stop = threading.Event()

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if not (progress and progress.shows_stopping()):
            # A signal can come in the middle of a buffered write, which cannot be entered again.
            os.write(2, f"{STOPPING}\n".encode())
        stop.set()
        if interrupted:
            interrupted.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


@contextmanager
def at_the_terminal(repository: Repository) -> Iterator[Context]:
    """The context of a command that a person runs."""
    forge = repository.forge
    with forge.runs.started() as run_id:
        run = Run(id=run_id)
        yield Context(forge, run, os.environ, forge.runs.artifacts(run), say)


def _progress(log: Path) -> Progress:
    if in_actions():
        return GroupedProgress()
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from loopwright.cli.support.live_progress import LiveProgress

        return LiveProgress(log)
    return Progress(say)


def run_here(
    forge: Forge,
    request: RunRequest,
    environ: Mapping[str, str],
    mode: Mode = Mode.LIVE,
    config: Config | None = None,
    interrupted: threading.Event | None = None,
) -> tuple[Context, RunReport]:
    from loopwright.stages.run import run

    with forge.runs.started() as run_id:
        progress = _progress(forge.runs.folder / run_id / "steps.log")
        stop = stop_on_signals(interrupted, progress)

        def context_of(tick: int) -> Context:
            this = Run(id=run_id, attempt=tick)
            return Context(
                forge,
                this,
                environ,
                forge.runs.artifacts(this),
                progress.say,
                mode=mode,
                config=config,
                stop=stop,
                display=progress,
            )

        report = run(context_of, request)
    if stop.is_set() and not report.errors and not interrupted:
        report = replace(report, errors=[LoopError("The run was interrupted.", "Run it again to carry on.")])
    return context_of(1), report


def conclude(context: Context, stage: str, report: RunReport) -> int:
    """Write the job summary, tell of each error, and give the exit code."""
    errors = list({str(error): error for error in report.errors}.values())
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        sections = overview(report.state, report.config, context.clock(), context.apply_command)
        events = report.events or (
            [] if report.errors or any(sections.values()) else ["Nothing needs attention."]
        )
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(page("summary", stage=stage, events=events, errors=errors, sections=sections))
    for error in errors:
        complain(error)
    return 1 if report.errors else 0
