"""An audit, for the terminal."""

from collections.abc import Iterator
from textwrap import indent

from loopwright.audit.checks import Audit
from loopwright.audit.findings import CheckResult, NextStep

_READY = {
    "L0": "not ready to run",
    "L1": "ready to report",
    "L2": "ready to open pull requests",
    "L3": "ready to merge",
}
_MARKS = {"passed": "ok", "failed": "FAILED", "unchecked": "not checked"}


def _row(result: CheckResult) -> str:
    aside = result.steps[0].cause if result.status == "unchecked" else " ".join(result.notes)
    points = f"{result.points}/{result.weight}"
    return f"  {_MARKS[result.status]:<11} {points:>5}  {result.title:<42}{aside}".rstrip()


def _steps(steps: list[NextStep]) -> Iterator[str]:
    level = None
    for number, step in enumerate(steps, 1):
        if step.needed_for != level:
            yield f"\nFor {(level := step.needed_for)}"
        yield f"{number:>3}. " + indent(f"{step.cause}\n{step.fix}", " " * 5).lstrip()


def screen(audit: Audit) -> Iterator[str]:
    yield f"{audit.repository}, {audit.branch} at {audit.commit[:7]}"
    yield f"Score {audit.score} of 100. Level {audit.level}: {_READY[audit.level]}.\n"
    yield from map(_row, audit.checks)
    if audit.warnings:
        yield "\n" + "\n".join(f"Warning: {warning}" for warning in audit.warnings)
    yield from _steps(audit.next_steps)
    yield f"\n{audit.notice}"
