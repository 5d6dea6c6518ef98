"""Verification on the base, which tells a broken environment from a task."""

import re
from collections.abc import Sequence

from loopwright.ecosystems import any_of
from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.proof.verification import StepRun, promises_report, verify
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout

_COULD_NOT_START = any_of(lambda each: each.cannot_start)
_PROGRESS = re.compile(rf"(?m)^(?:{any_of(lambda each: each.progress_lines).pattern})\n")
_ABOUT_THE_SUITE = re.compile(
    r"(?i)\b(tests?|suite|build|ci|imports?)\b[^.\n]{0,40}\b(fail|broken|red\b|crash|error|hang)"
    r"|\b(failing|broken|red|first|no) (tests?|suite|build|ci)\b"
)


def run_baseline(checkout: Checkout, config: Config, subject: str | None) -> list[StepRun]:
    """Verify the base, and raise if the environment is broken.

    `subject` is the task's text; None skips that test.
    """
    runs = verify(checkout, config.verify_steps, "the base")
    checkout.settle_in()
    for run in runs:
        if subject is not None and run.unread and not _is_about(run, subject):
            raise LoopError(
                f"The report of `{run.step.run}` on the default branch {run.unread}.",
                "Leave the tests' output out of the report, or split the command in `verify`.",
            )
        if subject is not None and _is_broken(run) and not _is_about(run, subject):
            raise LoopError(
                f"`{run.step.run}` {run.done.ending} on the default branch, and no test passed.\n"
                + cut(printable(run.done.output).strip(), 1500),
                "Correct `setup` or `verify` in loop.yaml. `verify` runs in the sandbox, with no network.",
            )
    return runs


def failures(runs: Sequence[StepRun]) -> str:
    return output_of([run for run in runs if not run.green])


def failures_for(runs: Sequence[StepRun], subject: str) -> str:
    """For an agent: the output of what fails and concerns its task, and only the names of the rest."""
    red = [run for run in runs if not run.green]
    others = (
        sorted(run.named("failed"))[:10] or [run.step.run] for run in red if not _is_about(run, subject)
    )
    names = ", ".join(name for some in others for name in some)
    parts = [
        output_of([run for run in red if _is_about(run, subject)]),
        names and f"Yours to fix only if the task is about them: {names}",
    ]
    return "\n\n".join(filter(None, parts))


def output_of(runs: Sequence[StepRun]) -> str:
    return "\n\n".join(f"$ {run.step.run}\n{cut(_telling(run), 3000)}" for run in runs)


def _telling(run: StepRun) -> str:
    return _PROGRESS.sub("", printable(run.done.output)).strip()


def _is_broken(run: StepRun) -> bool:
    if promises_report(run.step):
        return not run.named("passed")
    return run.done.code in (None, 126, 127) or (
        not run.done.ok and bool(_COULD_NOT_START.search(run.done.output))
    )


def _is_about(run: StepRun, subject: str) -> bool:
    """Whether the task speaks of a failing suite, or names a test that fails."""
    if run.done.code in (126, 127):
        return False
    words = set(re.findall(r"\w+", subject))
    return bool(_ABOUT_THE_SUITE.search(subject)) or any(
        re.findall(r"\w+", name.partition("[")[0] + " _")[-2:][0] in words for name in run.named("failed")
    )
