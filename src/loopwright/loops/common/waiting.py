"""Who a pull request waits on, for what, and since when."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.failures import Failure, failures
from loopwright.loops.common.flakes import Flakes
from loopwright.loops.common.updates import how_to_have_it_fixed
from loopwright.loops.common.wording import digest, finding_on, listed
from loopwright.loops.spec import LoopContext
from loopwright.models.facts import Check, CheckedCommit, PullRequest
from loopwright.models.findings import Finding, Rank

IDLE = timedelta(days=14)
IDLE_DRAFT = timedelta(days=30)
STUCK = timedelta(days=1)
_MAINTAINER = "a maintainer"
_MOST_LINES = 4


@dataclass(frozen=True)
class Wait:
    reason: str
    """One word, which changes when the problem does."""
    rank: Rank
    what: str
    on: str
    since: datetime


def ci_state(checks: Sequence[Check]) -> str:
    states = {check.state for check in checks}
    if "failed" in states:
        return f"CI is red: {listed(sorted(check.name for check in checks if check.state == 'failed'))}"
    words = {
        "awaiting-approval": "CI awaits approval",
        "pending": "CI is running",
        "cancelled": "a check was cancelled",
        "passed": "CI is green",
    }
    return next((said for state, said in words.items() if state in states), "no CI ran")


def wait_of(pull: PullRequest, now: datetime) -> Wait | None:
    """What a pull request waits for. None for work in progress."""
    states, ci = {check.state for check in pull.checks}, ci_state(pull.checks)
    pushed, author = _latest(pull.created, pull.committed), pull.author
    if pull.draft:
        is_idle = now - pull.updated >= IDLE_DRAFT
        return Wait("draft", "watch", "an idle draft", author, pull.updated) if is_idle else None
    if "failed" in states:
        since = min(check.finished or pushed for check in pull.checks if check.state == "failed")
        return Wait(
            "red", "watch" if pull.by_bot else "high", ci, _MAINTAINER if pull.by_bot else author, since
        )
    if pull.by_bot:
        return Wait("routine", "noise", f"a routine update by {author}", _MAINTAINER, pushed)
    if pull.conflicted:
        return Wait("conflicts", "high", "it conflicts with its base", author, pushed)
    reviewed, reviewers = pull.reviewed or pushed, listed(pull.reviewers) or _MAINTAINER
    offered = _latest(pushed, pull.asked)
    if pull.review == "changes-requested" and reviewed >= offered:
        return Wait("changes", "high", "changes were requested", author, reviewed)
    if "awaiting-approval" in states:
        return Wait("unapproved", "high", ci, _MAINTAINER, pushed)
    if "pending" in states:
        return (
            Wait("stuck", "watch", "a check has not finished", "CI", pushed)
            if now - pushed >= STUCK
            else None
        )
    stale = "stale, " * (now - pull.updated >= IDLE)
    if pull.review == "approved":
        what = "ready to merge: approved, and CI is green" if ci == "CI is green" else f"approved; {ci}"
        return Wait("approved", "watch", stale + what, _MAINTAINER, _latest(pushed, reviewed))
    what = "revised since changes were requested" if pull.review else "ready for review"
    return Wait("review", "watch", f"{stale}{what}; {ci}", reviewers, offered)


def _latest(first: datetime, other: datetime | None) -> datetime:
    return max(first, other or first)


def failures_of(pull: PullRequest, causes: Causes, flakes: Flakes, quoted: bool = False) -> list[Failure]:
    head = CheckedCommit(sha=pull.head, subject=pull.title, author=pull.author, checks=pull.checks)
    return failures([head], causes, flakes.causes, quoted)


def waiting(
    context: LoopContext, pulls: Iterable[PullRequest], causes: Causes, flakes: Flakes
) -> list[Finding]:
    """A finding for each waiting pull request, newest first. Our own are shown as tasks instead."""
    ours = {record.pull.number for record in context.state.tasks.values() if record.pull}
    findings = []
    for pull in sorted(pulls, key=lambda pull: -pull.number):
        if pull.number not in ours and (wait := wait_of(pull, context.now)):
            found = failures_of(pull, causes, flakes) if wait.reason == "red" else []
            why = f"{wait.what}. It waits on {wait.on} since {wait.since:%Y-%m-%d}."
            why += how_to_have_it_fixed(pull, context.fixing_loops)
            problem = digest([failure.identity for failure in found]) if found else wait.reason
            key = f"pull-{pull.number}.{problem}"
            findings.append(finding_on(pull, key, wait.rank, why, _explanation(found)))
    return findings


def _explanation(found: Sequence[Failure]) -> list[str]:
    notes = {"flaky": " (looks flaky)", "infrastructure": " (an outage)"}
    return [
        f"{failure.jobs}{notes.get(failure.kind, '')}: {' '.join(failure.lines[-2:])}"
        for failure in found
        if failure.lines
    ][:_MOST_LINES]
