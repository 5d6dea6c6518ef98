"""How an attempt ended, from what its stages left and what the gate says."""

from dataclasses import dataclass

from loopwright.documents.gate import GateDecision
from loopwright.documents.results import Checked, Made
from loopwright.documents.state import Claim, Outcome
from loopwright.policy.budget import rounded


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Findings:
    """What settle knows of an attempt. Results that are missing or do not fit the claim are None."""

    made: Made | None = None
    checked: Checked | None = None
    gate: GateDecision | None = None
    """None when there is no patch that applies to the base."""
    conflicts: bool = False
    """The patch does not apply to the default branch as it is now."""


def charge(claim: Claim, findings: Findings) -> float:
    """Spend that is unknown is charged as reserved. Check spends nothing unless there is a patch."""
    made, checked = findings.made, findings.checked
    if made is None:
        return claim.usd
    if made.stop:
        return rounded(made.usd)
    if checked is None:
        return rounded(max(claim.usd, made.usd) if claim.checker_usd else made.usd)
    return rounded(made.usd + checked.usd)


def judge(findings: Findings, has_checker: bool) -> Judgement:
    made, checked, gate = findings.made, findings.checked, findings.gate
    if made is None:
        return Judgement("lost", "The make job ended without a result.")
    if made.stop:
        return Judgement(made.stop.outcome, made.stop.reason)
    if gate is None:
        return Judgement("lost", "The patch is missing, altered, or does not apply to its base.")
    if gate.trigger == "credential":
        return Judgement("stopped", gate.reason)
    if not gate.allowed:
        return Judgement("escalated", f"The gate refused the patch. {gate.reason}")
    if checked is None:
        return Judgement("lost", "The check job ended without a result for this patch.")
    refusal = _refusal(checked, has_checker)
    if not refusal and findings.conflicts:
        return Judgement("conflicted", "The default branch moved, and the patch conflicts with it.")
    return refusal or Judgement("accepted", checked.evidence.reason if checked.evidence else "")


def _refusal(checked: Checked, has_checker: bool) -> Judgement | None:
    evidence, review = checked.evidence, checked.review
    if checked.stop:
        return Judgement(checked.stop.outcome, checked.stop.reason)
    if evidence is None:
        return Judgement("lost", "The check job left no evidence.")
    if evidence.verdict in ("failed", "suspect"):
        return Judgement(evidence.verdict, evidence.reason, evidence.output)
    if has_checker and review is None:
        return Judgement("lost", "The check job left no review.")
    if review and not review.approve:
        return Judgement("rejected", "The checker refused the patch.", review.reasons)
    return None
