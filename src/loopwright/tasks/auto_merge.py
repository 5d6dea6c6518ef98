"""L3: what a pull request still lacks before the loop may merge it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.ecosystems import ecosystem_of, is_manifest
from loopwright.ecosystems.dependencies import format_of
from loopwright.models.facts import Check, PullView
from loopwright.models.gate import GateDecision
from loopwright.models.migrations import succeeded_on_last_attempt
from loopwright.models.pulls import Pull
from loopwright.models.reasons import MergeCode, Reason
from loopwright.models.results import Checked
from loopwright.models.state import TaskRecord

Blocker = Reason[MergeCode]

MOST_REFRESHES = 5
RETRY_DELAY = timedelta(days=1)
CHECK_TIMEOUT = timedelta(days=1)
"""After this long, a check that has not finished needs a person."""
SELF_RESOLVING = frozenset({MergeCode.CHECK_RUNNING, MergeCode.CHECK_EXPECTED, MergeCode.WAITS_FOR_UPDATE})
"""The blockers that go away with nothing for a person to do."""


def cautions(
    checked: Checked, files: Sequence[str], attempt: int, limit: int, sandboxed: bool
) -> list[Blocker]:
    """The blockers that are known when a patch is accepted. Each leaves the merge to a person."""
    evidence = checked.evidence
    assert evidence
    found = []
    if kinds := dict.fromkeys(warning.kind for warning in evidence.warnings):
        found.append(MergeCode.HAS_WARNINGS.reason(kinds=", ".join(kinds)))
    if any(check.withdrawn for check in checked.checks):
        found.append(MergeCode.CHECK_WITHDRAWN.reason())
    if checked.no_checks and any(ecosystem_of(path).suffixes for path in files):
        found.append(MergeCode.NO_OWN_CHECKS.reason())
    if manifests := [path for path in files if is_manifest(path) or format_of(path)]:
        found.append(MergeCode.CHANGES_DEPENDENCIES.reason(paths=", ".join(manifests[:3])))
    if attempt >= limit > 1:
        found.append(MergeCode.LAST_ATTEMPT.reason())
    if evidence.red_on_both_sides:
        found.append(MergeCode.ALREADY_FAILING.reason())
    # Any change in what `until` prints counts as a gain once merged, so such steps could go on for ever.
    if evidence.gain and not (evidence.gain.goal.measure or evidence.gain.after.passes):
        found.append(MergeCode.UNMEASURED_STEP.reason())
    if not sandboxed:
        found.append(MergeCode.NO_SANDBOX.reason())
    return found


def lasting_cautions(record: TaskRecord) -> list[Blocker]:
    """The cautions that carry over to the next commit.

    A round that a loop starts has fresh attempts, but is no second opinion on the earlier ones.
    """
    pull = record.open_pull
    if not pull or pull.approval != record.task.approval or not succeeded_on_last_attempt(pull.account):
        return []
    has_human_feedback = any(remark.round > pull.round and not remark.by_loop for remark in record.remarks)
    return [] if has_human_feedback else [MergeCode.LAST_ATTEMPT.reason()]


@dataclass(frozen=True)
class Terms:
    """Today's policy, as it bears on one pull request."""

    gate: GateDecision
    required_checks: Sequence[str]
    has_own_token: bool
    base_branch: str
    as_listed: Callable[[str], str]
    """How a human check reads in the pull request's body."""


def missing(pull: Pull, view: PullView, terms: Terms, waited: timedelta) -> list[Blocker]:
    """The blockers that come from the pull request itself. `waited` counts from its last publication."""
    return [
        *_from_the_proof(pull, view, terms),
        *_from_policy(terms),
        *_from_checks(view.checks, terms.required_checks, is_overdue=waited >= CHECK_TIMEOUT),
        *_from_people(view),
        *_from_settings(view),
    ]


def may_try(pull: Pull, now: datetime) -> bool:
    """A merge that GitHub refused is tried once a day, so that waiting is quiet."""
    return not pull.merge_tried or now - pull.merge_tried >= RETRY_DELAY


def _from_the_proof(pull: Pull, view: PullView, terms: Terms) -> Iterator[Blocker]:
    summary = pull.account
    if view.head != pull.commit:
        yield MergeCode.HEAD_CHANGED.reason()
    if view.base_branch != terms.base_branch:
        yield MergeCode.RETARGETED.reason(branch=terms.base_branch)
    if summary.verdict not in ("proven", "unproven"):
        yield MergeCode.BAD_VERDICT.reason(verdict=summary.verdict)
    if not summary.approved:
        yield MergeCode.NOT_APPROVED.reason()
    for caution in summary.cautions:
        yield MergeCode.CAUTION.reason(caution=caution)
    checked = {line.strip() for line in re.findall(r"(?m)^[-*] \[[xX]\] (.*)", view.body)}
    if unchecked := [check for check in summary.human_checks if terms.as_listed(check) not in checked]:
        yield MergeCode.HUMAN_CHECKS.reason(count=len(unchecked))


def _from_policy(terms: Terms) -> Iterator[Blocker]:
    if not terms.gate.allowed:
        yield MergeCode.GATE_REFUSES.reason(refusal=terms.gate.reason.rstrip("."))
    if not terms.required_checks:
        yield MergeCode.NO_REQUIRED_CHECKS.reason()
    if not terms.has_own_token:
        yield MergeCode.NO_PUBLISH_TOKEN.reason()


def _from_checks(checks: Sequence[Check], required: Sequence[str], is_overdue: bool) -> Iterator[Blocker]:
    codes = {
        "failed": MergeCode.CHECK_FAILED,
        "cancelled": MergeCode.CHECK_CANCELLED,
        "pending": MergeCode.CHECK_STUCK if is_overdue else MergeCode.CHECK_RUNNING,
        "awaiting-approval": MergeCode.CHECK_AWAITS_APPROVAL,
    }
    yield from sorted(
        {codes[check.state].reason(name=check.name) for check in checks if check.state in codes}
    )
    for name in required:
        states = {check.state for check in checks if check.name == name}
        if not states:
            code = MergeCode.CHECK_NEVER_RAN if is_overdue else MergeCode.CHECK_EXPECTED
            yield code.reason(name=name)
        elif any(check.is_allowed_to_fail for check in checks if check.name == name):
            yield MergeCode.CHECK_FAILED.reason(name=name)
        elif "skipped" in states:
            yield MergeCode.CHECK_SKIPPED.reason(name=name)


def _from_people(view: PullView) -> Iterator[Blocker]:
    if view.draft:
        yield MergeCode.DRAFT.reason()
    if view.changes_requested:
        yield MergeCode.CHANGES_REQUESTED.reason()
    if view.unresolved_threads:
        yield MergeCode.UNRESOLVED_THREAD.reason()


def _from_settings(view: PullView) -> Iterator[Blocker]:
    if view.review_required:
        yield MergeCode.REVIEW_REQUIRED.reason()
    if view.merge_queue:
        yield MergeCode.MERGE_QUEUE.reason()
    if view.signatures_required:
        yield MergeCode.SIGNATURES_REQUIRED.reason()
