"""How an attempt ended, from what its stages left and what the gate says."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from loopwright.models.gate import GateDecision
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.models.reproductions import Reproduction
from loopwright.models.results import Checked, Made, Stop
from loopwright.models.state import Claim, Outcome, Spent
from loopwright.models.tasks import Task
from loopwright.policy.budget import rounded
from loopwright.tasks.goals import describe
from loopwright.tasks.review import unjustified_changes


@dataclass(frozen=True)
class Judgement:
    """How an attempt ended, and why."""

    outcome: Outcome
    reason: str
    detail: str = ""
    """The failing output, or the checker's objections."""
    code: AttemptCode | None = None

    @classmethod
    def of(cls, outcome: Outcome, reason: Reason[AttemptCode], detail: str = "") -> "Judgement":
        return cls(outcome, reason, detail, reason.code)

    @classmethod
    def from_stop(cls, stop: Stop) -> "Judgement":
        return cls(stop.outcome, stop.reason, code=stop.code)


@dataclass(frozen=True)
class AttemptResults:
    """What settle knows of an attempt. Results that are missing or do not fit the claim are None."""

    made: Made | None = None
    checked: Checked | None = None
    gate: GateDecision | None = None
    """None when there is no patch that applies to the base."""
    overtaken: Reason[AttemptCode] | None = None
    """How the branches have moved so that the patch no longer fits."""
    files: Sequence[str] = ()
    """The paths that the patch changes."""
    reproduction: Reproduction | None = None


_JOB_OVERHEAD_SECONDS = 30
"""An allowance for what a stage cannot time: the runner's start, the install and the upload."""


def minutes_of(seconds: float) -> int:
    """The minutes that GitHub bills for a job whose stage took that long."""
    return math.floor((seconds + _JOB_OVERHEAD_SECONDS) / 60) + 1


def charge(claim: Claim, results: AttemptResults) -> Spent:
    """What an attempt is charged. Whatever is unknown is charged as reserved."""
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
    results: AttemptResults, has_checker: bool, approved_text: str, wants_patch: bool = True
) -> Judgement:
    """The attempt's outcome. A result that is missing is never a pass."""
    made, checked, gate = results.made, results.checked, results.gate
    if made is None:
        return Judgement.of("lost", AttemptCode.NO_MAKE_RESULT.reason())
    if made.stop:
        return Judgement.from_stop(made.stop)
    if made.measured and not made.patch_sha256:
        return Judgement.of(
            "answered", AttemptCode.MEASURED.reason(measurement=describe(made.measured.measurement))
        )
    if not wants_patch and made.answer:
        return Judgement.of("answered", AttemptCode.ANSWERED.reason())
    if not wants_patch:
        return Judgement.of("lost", AttemptCode.NO_ANSWER.reason())
    if gate is None:
        return Judgement.of("lost", AttemptCode.NO_PATCH.reason())
    if not gate.allowed:
        return _judge_refusal(made, gate)
    if checked is None:
        return Judgement.of("lost", AttemptCode.NO_CHECK_RESULT.reason())
    judgement = _judge_stop(made, checked) or _judge_check(checked, has_checker, approved_text)
    if judgement.outcome == "accepted" and results.overtaken:
        return Judgement.of("conflicted", results.overtaken)
    return judgement


def judge_inquiry(results: AttemptResults, task: Task) -> Judgement:
    """How a reading, a review or a reproduction ended. Whatever it finds is its answer."""
    made, checked = results.made, results.checked
    if made is None:
        return Judgement.of("lost", AttemptCode.NO_MAKE_RESULT.reason())
    if stop := made.stop or (checked and checked.stop):
        return Judgement.from_stop(stop)
    if not {"review": checked, "reading": made.reading, "reproduce": results.reproduction}.get(task.kind):
        return Judgement.of("lost", AttemptCode.NO_ANSWER.reason())
    return Judgement.of("answered", AttemptCode.ANSWERED.reason())


def _judge_refusal(made: Made, gate: GateDecision) -> Judgement:
    if gate.trigger == "credential":
        return Judgement.of("stopped", AttemptCode.ADDS_CREDENTIAL.reason(path=gate.matched_paths[0]))
    if made.limit:
        # Unfinished work may still hold scratch files, so the next attempt gets to tidy it.
        return replace(Judgement.from_stop(made.limit), detail=gate.reason)
    return Judgement.of("escalated", AttemptCode.GATE_REFUSED.reason(refusal=gate.reason))


def _judge_stop(made: Made, checked: Checked) -> Judgement | None:
    """The ending, if the maker or the check job was cut short in a way that rules out publishing."""
    evidence = checked.evidence
    if made.limit and evidence and evidence.verdict != "proven":
        return replace(
            Judgement.from_stop(made.limit), detail=f"{evidence.reason}\n\n{evidence.output}".strip()
        )
    if checked.stop and checked.stop.code is AttemptCode.PROMPT_TOO_COSTLY and made.usd:
        # On its own, the checker has all of an attempt's money.
        return replace(Judgement.from_stop(checked.stop), outcome="stopped")
    return Judgement.from_stop(checked.stop) if checked.stop else None


def _judge_check(checked: Checked, has_checker: bool, approved_text: str) -> Judgement:
    evidence, review = checked.evidence, checked.review if has_checker else None
    if evidence is None:
        return Judgement.of("lost", AttemptCode.NO_EVIDENCE.reason())
    if evidence.verdict == "failed" and evidence.gain:
        return Judgement.of("failed", AttemptCode.NO_GAIN.reason(evidence=evidence.reason), evidence.output)
    if evidence.verdict == "failed":
        code = AttemptCode.CRITERION_FAILED if checked.failed_criterion else AttemptCode.VERIFICATION_FAILED
        return Judgement.of("failed", code.reason(evidence=evidence.reason), evidence.output)
    objections = review.reasons if review and not review.approve else ""
    if failing := [check for check in checked.checks if check.refuses]:
        details = (f"Not true of the patch: {check.behaviour}\n{check.output}" for check in failing)
        reason = AttemptCode.CHECK_FAILED.reason(behaviour=failing[0].behaviour)
        return Judgement.of("rejected", reason, "\n\n".join(filter(None, [objections, *details])))
    if objections:
        return Judgement.of("rejected", AttemptCode.CHECKER_REFUSED.reason(), objections)
    if has_checker and review is None:
        return Judgement.of("lost", AttemptCode.NO_REVIEW.reason())
    is_justified = review and (
        checked.is_ruled_by_command or not unjustified_changes(review, evidence.test_changes, approved_text)
    )
    if evidence.verdict == "suspect" and not is_justified:
        detail = "\n".join(filter(None, [*evidence.test_changes, evidence.output]))
        return Judgement.of("suspect", AttemptCode.TESTS_CHANGED.reason(evidence=evidence.reason), detail)
    return Judgement.of("accepted", AttemptCode.ACCEPTED.reason(evidence=evidence.reason))
