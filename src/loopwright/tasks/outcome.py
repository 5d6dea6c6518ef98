"""How an attempt ended, from what its stages left and what the gate says."""

import math
from dataclasses import dataclass

from loopwright.models.gate import GateDecision
from loopwright.models.results import Checked, Made
from loopwright.models.state import Claim, Outcome, Spent
from loopwright.policy.budget import rounded
from loopwright.tasks.review import unjustified_changes


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class AttemptResults:
    """What settle knows of an attempt. Results that are missing or do not fit the claim are None."""

    made: Made | None = None
    checked: Checked | None = None
    gate: GateDecision | None = None
    """None when there is no patch that applies to the base."""
    overtaken: str | None = None
    """How the branches have moved so that the patch no longer fits."""


def minutes_of(seconds: float) -> int:
    """As GitHub bills a job."""
    return math.floor(seconds / 60) + 1


def charge(claim: Claim, results: AttemptResults) -> Spent:
    """What is unknown is charged as reserved. Check spends nothing unless there is a patch."""
    made, checked = results.made, results.checked
    if made is None:
        return Spent(usd=claim.usd, runs=1, minutes=claim.minutes)
    if made.stop and made.stop.outcome in ("trouble", "cancelled") and not made.usd:
        return Spent(minutes=minutes_of(made.seconds) + 1)
    if made.stop or not made.patch_sha256:
        return Spent(usd=rounded(made.usd), runs=1, minutes=minutes_of(made.seconds) + 1)
    if checked is None:
        usd = max(claim.usd, made.usd) if claim.checker_usd else made.usd
        return Spent(usd=rounded(usd), runs=1, minutes=claim.minutes)
    minutes = minutes_of(made.seconds) + minutes_of(checked.seconds)
    return Spent(usd=rounded(made.usd + checked.usd), runs=1, minutes=minutes)


def judge(
    results: AttemptResults, has_checker: bool, approved_words: str, wants_patch: bool = True
) -> Judgement:
    made, checked, gate = results.made, results.checked, results.gate
    if made is None:
        return Judgement("lost", "The make job ended without a result.")
    if made.stop:
        return Judgement(made.stop.outcome, made.stop.reason)
    if not wants_patch:
        return Judgement("answered", "") if made.answer else Judgement("lost", "The make job left no answer.")
    if gate is None:
        return Judgement("lost", "The patch is missing, altered, or does not apply to its base.")
    if gate.trigger == "credential":
        return Judgement("stopped", gate.reason)
    if not gate.allowed:
        return Judgement("escalated", f"The gate refused the patch. {gate.reason}")
    if checked is None:
        return Judgement("lost", "The check job ended without a result for this patch.")
    refusal = _refusal(checked, has_checker, approved_words)
    if not refusal and results.overtaken:
        return Judgement("conflicted", results.overtaken)
    return refusal or Judgement("accepted", checked.evidence.reason if checked.evidence else "")


def _refusal(checked: Checked, has_checker: bool, approved_words: str) -> Judgement | None:
    evidence, review = checked.evidence, checked.review if has_checker else None
    if checked.stop:
        return Judgement(checked.stop.outcome, checked.stop.reason)
    if evidence is None:
        return Judgement("lost", "The check job left no evidence.")
    if evidence.verdict == "failed":
        return Judgement("failed", evidence.reason, evidence.output)
    if evidence.verdict == "suspect" and not (
        review and review.approve and not unjustified_changes(review, evidence.test_changes, approved_words)
    ):
        details = [
            *evidence.test_changes,
            review.reasons if review and not review.approve else "",
            evidence.output,
        ]
        return Judgement("suspect", evidence.reason, "\n".join(filter(None, details)))
    if has_checker and review is None:
        return Judgement("lost", "The check job left no review.")
    if review and not review.approve:
        return Judgement("rejected", "The checker refused the patch.", review.reasons)
    return None
