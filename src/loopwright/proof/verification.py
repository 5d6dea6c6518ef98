"""Run the `verify` commands on whatever the checkout holds."""

import re
import secrets
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loopwright.ecosystems import ECOSYSTEMS, any_of
from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest, any_of_texts
from loopwright.models.values import duration
from loopwright.models.verify import Verify
from loopwright.policy.globs import exactly
from loopwright.proof.reports import by_name, cases_in_output, junit_cases
from loopwright.text.console import printable
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.process import Completed

MAX_REPORT_BYTES = 100_000_000
_BEFORE_VERIFY = "".join(each.before_verify for each in ECOSYSTEMS)
_LINTER = re.compile(
    rf"\s*(?:\w+=\S* |\S*python[\d.]* -m |(?:uv|poetry) run |npx )*(?:\S*/)?"
    rf"(?:{any_of(lambda each: each.linters).pattern})(?!\S)"
)
EVERY_TEST = ("",)
"""For an `only` that takes a pattern."""


@dataclass(frozen=True)
class StepRun:
    step: Verify
    done: Completed
    cases: Mapping[str, ReportedTest]
    """The reported tests, by name. Empty when there is no report."""
    seconds: float = 0
    unread: str | None = None
    """Why its report could not be used, if it wrote one."""

    @property
    def tests(self) -> dict[str, ReportedResult]:
        return {name: case.result for name, case in self.cases.items()}

    def named(self, result: ReportedResult) -> set[str]:
        return {name for name, case in self.cases.items() if case.result == result}

    @cached_property
    def green(self) -> bool:
        return self.done.ok and not self.named("failed")

    def state(self, name: str) -> str:
        """The result of a test, or of the command itself."""
        if name == self.step.run:
            return "passed" if self.green else "failed" if self.done.ok else self.done.ending
        return self.cases[name].result if name in self.cases else "absent"

    @property
    def ratchet_count(self) -> int:
        pattern = self.step.ratchet
        return len(re.findall(pattern, printable(self.done.output), re.MULTILINE)) if pattern else 0


def promises_report(step: Verify) -> bool:
    return "{junit}" in step.run or step.reports is not None


def is_linter(step: Verify) -> bool:
    """Whether each part of the command only lints, formats or builds."""
    parts = (part for part in re.split(r"&&|[;\n]", step.run) if not re.match(r"\s*(?:cd |$)", part))
    return all(map(_LINTER.match, parts))


def applies(step: Verify, changed: Sequence[str]) -> bool:
    return not step.paths or any(map(exactly(step.paths), changed))


def timeout_after(*runs: StepRun) -> float:
    """How long a run may take, judging by these, before it counts as hanging."""
    return 3 * max(run.seconds for run in runs) + 60


def shown(step: Verify) -> str:
    """The command as an agent or a person would type it."""
    command = step.run.replace("{junit}", "$TMPDIR/junit.xml")
    command = f"({step.build}) && {command}" if step.build else command
    return command if step.cwd == "." else f"cd {shlex.quote(step.cwd)} && {command}"


def verify(checkout: Checkout, steps: Sequence[Verify], what: str = "the working tree") -> list[StepRun]:
    """Run every command on the working tree. To verify another tree, `checkout.switch` to it first."""
    return [run_step(checkout, step, what) for step in steps]


def run_step(
    checkout: Checkout, step: Verify, what: str, tests: Sequence[str] = (), seconds: float = float("inf")
) -> StepRun:
    """Run one command. With `tests`, the step's `only` runs in place of its `run`."""
    junit = checkout.shell.folders.home / f"junit-{secrets.token_hex(8)}.xml"
    for stale in _reports(checkout, step, junit):
        stale.unlink()
    template = step.only if tests and step.only else step.run
    values = {"{junit}": shlex.quote(str(junit))}
    if tests:
        pattern = any_of_texts(tests)
        values |= {"{tests}": shlex.join(tests), "{pattern}": shlex.quote(pattern or ".")}
    # In one pass, since a test's name may hold a placeholder.
    command = re.sub(r"\{\w+\}", lambda found: values.get(found[0], found[0]), template)
    checkout.shell.say(f"{what}: {' '.join(template.split())[:200]}")
    started = time.monotonic()
    limit = min(seconds, duration(step.timeout).total_seconds())
    build = f"(\n{step.build}\n) || exit\n" if step.build else ""
    done = checkout.shell.run(build + _BEFORE_VERIFY + command, limit, step.cwd)
    seconds = time.monotonic() - started
    if not promises_report(step):
        # Output that was cut lacks some tests, which would then seem to have been removed.
        printed = cases_in_output(printable(done.output)) if not done.is_cut else []
        return StepRun(step, done, by_name(printed), seconds)
    cases, unread = _cases(list(_reports(checkout, step, junit)))
    return StepRun(step, done, by_name(cases, has_passed=done.ok), seconds, unread)


def _cases(reports: Sequence[Path]) -> tuple[list[ReportedTest], str | None]:
    """The tests in all of the reports, or none and why."""
    cases: list[ReportedTest] = []
    for path in reports:
        if (size := path.stat().st_size) > MAX_REPORT_BYTES:
            return [], f"has {size:,} bytes, and the limit is {MAX_REPORT_BYTES:,}"
        if (found := junit_cases(path.read_bytes())) is None:
            return [], "is not valid XML"
        cases += found
    return cases, None


def _reports(checkout: Checkout, step: Verify, junit: Path) -> Iterator[Path]:
    """The report files. Links are skipped, since one could lead out of the sandbox."""
    found = sorted((checkout.root / step.cwd).glob(step.reports)) if step.reports else []
    for path in (junit, *found):
        if path.is_file() and path.resolve() == path:
            yield path
