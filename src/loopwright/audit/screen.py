"""An audit, for the terminal."""

from collections.abc import Iterator
from textwrap import indent

from loopwright.audit.checks import CHECKS, Audit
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


def _only_for_actions(result: CheckResult) -> bool:
    """Whether it says no more than that the loops do not run in Actions."""
    is_of_actions = any(check.of_actions for check in CHECKS if check.id == result.id)
    return is_of_actions and bool(result.steps) and all(step.needed_for == "L3" for step in result.steps)


def screen(audit: Audit, is_local: bool = False) -> Iterator[str]:
    """`is_local`: GitHub is not used, so what only Actions needs is no failure, and gets one note."""
    aside = {each.id: each.weight for each in audit.checks if is_local and _only_for_actions(each)}
    yield f"{audit.repository}, {audit.branch} at {audit.commit[:7]}"
    yield f"Score {audit.score} of 100. Level {audit.level}: {_READY[audit.level]}.\n"
    yield from (_row(each) for each in audit.checks if each.id not in aside)
    if aside:
        yield (
            f"\nLoops run at the terminal here, so {len(aside)} checks, worth {sum(aside.values())} points, "
            "are not shown. Only L3 needs them.\n"
            "To move to GitHub Actions: loopwright init --uses OWNER/REPO@REF --repo OWNER/NAME"
        )
    if audit.warnings:
        yield "\n" + "\n".join(f"Warning: {warning}" for warning in audit.warnings)
    yield from _steps([step for step in audit.next_steps if step.check not in aside])
    yield f"\n{audit.notice}"
