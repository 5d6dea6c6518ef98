"""Run the `verify` commands on whatever the checkout holds."""

import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.documents.values import duration
from loopwright.documents.verify import Verify
from loopwright.proof.reports import Result, junit_results
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.process import Completed

MAX_REPORT_BYTES = 100_000_000


@dataclass(frozen=True)
class StepRun:
    step: Verify
    done: Completed
    tests: dict[str, Result] | None
    """None when there is no report."""

    def named(self, result: Result) -> set[str]:
        return {name for name, got in (self.tests or {}).items() if got == result}

    @property
    def green(self) -> bool:
        return self.done.ok and not self.named("failed")


def promises_report(step: Verify) -> bool:
    return "{junit}" in step.run or step.reports is not None


def shown(step: Verify) -> str:
    """The command as an agent or a person would type it."""
    command = step.run.replace("{junit}", "$TMPDIR/junit.xml")
    return command if step.cwd == "." else f"cd {shlex.quote(step.cwd)} && {command}"


def verify(checkout: Checkout, steps: Sequence[Verify]) -> list[StepRun]:
    return [_run(checkout, step) for step in steps]


def _run(checkout: Checkout, step: Verify) -> StepRun:
    junit = checkout.shell.folders.home / f"junit-{secrets.token_hex(8)}.xml"
    for stale in _reports(checkout, step, junit):
        stale.unlink()
    command = step.run.replace("{junit}", shlex.quote(str(junit)))
    done = checkout.shell.run(command, duration(step.timeout).total_seconds(), step.cwd)
    reports = [junit_results(path.read_bytes()) for path in _reports(checkout, step, junit)]
    if not reports or None in reports:
        return StepRun(step, done, None)
    return StepRun(
        step, done, {name: result for report in reports if report for name, result in report.items()}
    )


def _reports(checkout: Checkout, step: Verify, junit: Path) -> Iterator[Path]:
    """Plain files only: a link could lead out of the sandbox."""
    found = sorted((checkout.root / step.cwd).glob(step.reports)) if step.reports else []
    for path in (junit, *found):
        if path.resolve() == path and path.is_file() and path.stat().st_size <= MAX_REPORT_BYTES:
            yield path
