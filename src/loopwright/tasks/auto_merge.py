"""L3: what a pull request still lacks before the loop may merge it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.models.evidence import Evidence
from loopwright.models.facts import Check, PullView, TaskUpdates
from loopwright.models.gate import GateDecision
from loopwright.models.pulls import Pull
from loopwright.models.state import TaskRecord
from loopwright.policy.manifests import is_manifest

MOST_REFRESHES = 5
RETRY_DELAY = timedelta(days=1)
_ON_THE_LAST_ATTEMPT = "it succeeded only on the last of its attempts"
_HOLD_LABEL = re.compile(
    r"(?i)(?<![a-z])(?:hold|(?:not?|don\W?t|do_?not)[\W_]*(?:auto[\W_]*)?merge|dnm|wip|blocked"
    r"|work[\W_]in[\W_]progress)(?![a-z])"
)


def cautions(
    evidence: Evidence, files: Sequence[str], attempt: int, limit: int, sandboxed: bool
) -> list[str]:
    """What is known at publishing that leaves the merge to a person."""
    manifests = list(filter(is_manifest, files))
    reasons = {
        f"it changes dependencies ({', '.join(manifests[:3])})": bool(manifests),
        _ON_THE_LAST_ATTEMPT: attempt >= limit > 1,
        "verification is red with and without it": evidence.red_on_both_sides,
        "it was checked without a sandbox": not sandboxed,
    }
    return [reason for reason, applies in reasons.items() if applies]


def lasting_cautions(record: TaskRecord) -> list[str]:
    """A round that a loop starts has fresh attempts, but is no second opinion on the earlier ones."""
    pull = record.open_pull
    if not pull or pull.approval != record.task.approval:
        return []
    is_steered = any(remark.round > pull.round and not remark.by_loop for remark in record.remarks)
    return [each for each in pull.account.cautions if each == _ON_THE_LAST_ATTEMPT and not is_steered]


@dataclass(frozen=True)
class Terms:
    """Today's policy, as it bears on one pull request."""

    gate: GateDecision
    required_checks: Sequence[str]
    has_own_token: bool
    base_branch: str
    as_listed: Callable[[str], str]
    """How a human check reads in the pull request's body."""


def missing(pull: Pull, view: PullView, terms: Terms, waited: timedelta) -> list[str]:
    return [
        *_from_the_proof(pull, view, terms),
        *_from_policy(terms),
        *_from_checks(view.checks, terms.required_checks, waited),
        *_from_people(view),
        *_from_settings(view),
    ]


def objections(record: TaskRecord, updates: TaskUpdates) -> Iterator[str]:
    """What people have said or done around the task, once `record` has heard the news."""
    if updates.is_withdrawn:
        yield "its issue is closed"
    if updates.is_partial:
        yield "it has more comments than are read, so a person must merge it"
    if record.held_by:
        yield f"a comment by {record.held_by} holds it, so a person must merge it"


def may_try(pull: Pull, now: datetime) -> bool:
    """A merge that GitHub refused is tried once a day, so that waiting is quiet."""
    return not pull.merge_tried or now - pull.merge_tried >= RETRY_DELAY


def _from_the_proof(pull: Pull, view: PullView, terms: Terms) -> Iterator[str]:
    account = pull.account
    if view.head != pull.commit:
        yield "its head is not the commit that was checked"
    if view.base_branch != terms.base_branch:
        yield f"it no longer targets {terms.base_branch}"
    if account.verdict not in ("proven", "unproven"):
        yield f"its verdict is {account.verdict}"
    if not account.approved:
        yield "no checker approved it"
    yield from account.cautions
    ticked = {line.strip() for line in re.findall(r"(?m)^[-*] \[[xX]\] (.*)", view.body)}
    if unticked := [check for check in account.human_checks if terms.as_listed(check) not in ticked]:
        yield f"{len(unticked)} of its human checks are not ticked"


def _from_policy(terms: Terms) -> Iterator[str]:
    if not terms.gate.allowed:
        yield f"the gate does not allow auto-merge: {terms.gate.reason.rstrip('.')}"
    if not terms.required_checks:
        yield "`required_checks` in loop.yaml names no check"
    if not terms.has_own_token:
        yield "L3 needs an App or a `publish-token`, whose pull requests start CI"


def _from_checks(checks: Sequence[Check], required: Sequence[str], waited: timedelta) -> Iterator[str]:
    overdue = ", for over a day" if waited >= RETRY_DELAY else ""
    wording = {
        "failed": "failed",
        "cancelled": "was cancelled",
        "pending": f"has not finished{overdue}",
        "awaiting-approval": "awaits a maintainer's approval",
    }
    yield from sorted({f"the check `{c.name}` {wording[c.state]}" for c in checks if c.state in wording})
    for name in required:
        states = {check.state for check in checks if check.name == name}
        if not states:
            yield f"the required check `{name}` has not run{overdue}"
        elif "skipped" in states:
            yield f"the required check `{name}` was skipped"


def _from_people(view: PullView) -> Iterator[str]:
    if view.draft:
        yield "it is a draft"
    if view.changes_requested:
        yield "changes are requested"
    if view.unresolved_threads:
        yield "a review thread is unresolved"
    yield from (f"it is on hold by the label `{label}`" for label in view.labels if _HOLD_LABEL.search(label))


def _from_settings(view: PullView) -> Iterator[str]:
    if view.review_required:
        yield "the repository requires a review"
    if view.merge_queue:
        yield "the branch has a merge queue, which a person must add it to"
    if view.signatures_required:
        yield "the branch requires signed commits, and the loop's are not signed"
