"""Every check, with its weight and the level that needs it."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from loopwright.audit import configuration, gate, github_settings, state, workflows
from loopwright.audit.findings import CheckResult, Found, NextStep, Problem, level_of, next_steps
from loopwright.audit.subject import Subject
from loopwright.audit.verify import VerifyChecks
from loopwright.errors import LoopError
from loopwright.models.loops import Level

NOTICE = "A score is not permission. Only a person raises a level: `loopwright report` shows what is earned."


@dataclass(frozen=True)
class AuditCheck:
    id: str
    weight: int
    needed_for: Level
    title: str
    make: Callable[[Subject, VerifyChecks], Found]
    of_actions: bool = False
    """Whether only loops in Actions need it. L3 always does, since only those can merge."""


def _reading(make: Callable[[Subject], Found]) -> Callable[[Subject, VerifyChecks], Found]:
    return lambda subject, _: make(subject)


def _running(make: Callable[[VerifyChecks], Found]) -> Callable[[Subject, VerifyChecks], Found]:
    return lambda _, trial: make(trial)


CHECKS = (
    AuditCheck(
        "config", 8, "L1", "The configuration is valid and committed", _reading(configuration.is_valid)
    ),
    AuditCheck("workflow", 6, "L1", "A scheduled workflow calls Loopwright", _reading(workflows.runs), True),
    AuditCheck("permissions", 5, "L1", "The workflow's permissions fit", _reading(workflows.permits), True),
    AuditCheck("cron", 4, "L2", "The workflow can serve the loops", _reading(workflows.keeps_time), True),
    AuditCheck("pins", 4, "L3", "The workflow is pinned to commits", _reading(workflows.is_pinned), True),
    AuditCheck(
        "sandbox", 8, "L2", "The sandbox starts on this machine", _running(VerifyChecks.sandbox_starts)
    ),
    AuditCheck("verify-passes", 12, "L2", "`verify` passes", _running(VerifyChecks.passes)),
    AuditCheck("verify-notices", 15, "L2", "`verify` fails on broken code", _running(VerifyChecks.notices)),
    AuditCheck("gate-refuses", 8, "L2", "The gate refuses bad changes", _reading(gate.refuses_seeds)),
    AuditCheck("gate-covers", 6, "L3", "The gate covers sensitive paths", _reading(gate.covers)),
    AuditCheck("gate-rules", 3, "L3", "The gate has no dead rule", _reading(gate.has_no_dead_rule)),
    AuditCheck("state-fresh", 4, "L2", "The state is fresh", _reading(state.is_fresh), True),
    AuditCheck("state-agrees", 3, "L3", "The state agrees with the forge", _reading(state.agrees)),
    AuditCheck(
        "pulls",
        6,
        "L2",
        "GitHub lets the loop open pull requests",
        _reading(github_settings.allow_pulls),
        True,
    ),
    AuditCheck("ci", 5, "L3", "The loop's pull requests get CI", _reading(github_settings.allow_ci), True),
    AuditCheck(
        "merging", 3, "L3", "The loop could merge by itself", _reading(github_settings.allow_merging), True
    ),
)


@dataclass(frozen=True)
class Audit:
    repository: str
    branch: str
    commit: str
    score: int
    level: Level
    checks: list[CheckResult]
    next_steps: list[NextStep]
    warnings: list[str]
    notice: str = NOTICE


def _result(check: AuditCheck, subject: Subject, trial: VerifyChecks) -> CheckResult:
    found: list[Problem | str] = []
    hindrance = None
    try:
        found += check.make(subject, trial)
    except LoopError as error:
        hindrance = Problem(error.cause, error.fix)
    problems = [each for each in found if isinstance(each, Problem)]
    status: Literal["passed", "failed", "unchecked"] = (
        "failed" if problems else "unchecked" if hindrance else "passed"
    )
    usual = "L3" if check.of_actions and subject.is_for_the_terminal else check.needed_for
    steps = [
        NextStep(check.id, problem.needed_for or usual, problem.cause, problem.fix)
        for problem in filter(None, (*problems, hindrance))
    ]
    notes = [each for each in found if isinstance(each, str)]
    return CheckResult(
        check.id, check.title, status, check.weight, check.weight * (status == "passed"), steps, notes
    )


def audit(subject: Subject, warnings: list[str]) -> Audit:
    with ExitStack() as stack:
        trial = VerifyChecks(subject, stack)
        results = [_result(check, subject, trial) for check in CHECKS]
    level = level_of(results)
    return Audit(
        repository=subject.forge.name,
        branch=subject.branch,
        commit=subject.commit,
        score=sum(result.points for result in results),
        level=level,
        checks=results,
        next_steps=next_steps(results),
        warnings=[*warnings, *configuration.warnings(subject, level)],
    )
