"""Why work failed, in a few words that can be counted."""

from collections.abc import Iterable
from math import sqrt

from loopwright.models.ledger import LedgerEntry
from loopwright.models.migrations import attempt_code
from loopwright.models.reasons import AttemptCode

JUDGED = ("accepted", "failed", "suspect", "rejected", "stopped", "gave-up", "escalated")
"""The outcomes that say something about the agents' work."""

CAUSES = {
    "broke-verification": "the patch broke verification",
    "missed-criterion": "a criterion's command failed",
    "no-gain": "it did not improve its goal's measure",
    "changed-tests": "it passed only by changing tests",
    "checker-refused": "the checker refused it",
    "hit-a-limit": "an agent ran out of money, turns or time",
    "no-result": "an agent stalled or left no usable patch",
    "gave-up": "an agent gave up",
    "gate-refused": "the gate refused it",
    "asked-to-revise": "a person asked for another round",
    "closed": "a person closed it unmerged",
    "reverted": "a person reverted it",
}
_BY_OUTCOME = {
    "suspect": "changed-tests",
    "rejected": "checker-refused",
    "stopped": "no-result",
    "gave-up": "gave-up",
    "escalated": "gate-refused",
}
_BY_EVENT = {"feedback": "asked-to-revise", "closed": "closed", "reverted": "reverted"}
_LIMITS = {
    AttemptCode.OUT_OF_MONEY,
    AttemptCode.PROMPT_TOO_COSTLY,
    AttemptCode.OVER_BUDGET,
    AttemptCode.OUT_OF_TURNS,
    AttemptCode.OUT_OF_TIME,
    AttemptCode.REPLY_TIMED_OUT,
    AttemptCode.COMMAND_TIMED_OUT,
    AttemptCode.PROOF_TIMED_OUT,
    AttemptCode.CONTEXT_FULL,
    AttemptCode.CLAUDE_CODE_LIMIT,
}


def is_judged(entry: LedgerEntry) -> bool:
    """Whether it is an attempt at a change that came to a judgement."""
    return entry.event == "attempt" and entry.step is not None and entry.outcome in JUDGED


def cause_of(entry: LedgerEntry) -> str | None:
    if not is_judged(entry):
        return _BY_EVENT.get(entry.event)
    if entry.code is AttemptCode.NO_GAIN:
        return "no-gain"
    if entry.outcome == "failed":
        is_criterion = attempt_code(entry) is AttemptCode.CRITERION_FAILED
        return "missed-criterion" if is_criterion else "broke-verification"
    if attempt_code(entry) in _LIMITS:
        return "hit-a-limit"
    return _BY_OUTCOME.get(entry.outcome or "")


def failures_by_cause(entries: Iterable[LedgerEntry]) -> dict[str, list[LedgerEntry]]:
    """The failures of each cause, commonest cause first. Several comments in one round count once."""
    found: dict[str, dict[object, LedgerEntry]] = {}
    for position, entry in enumerate(entries):
        if cause := cause_of(entry):
            key = (entry.task, entry.round, entry.run.id) if entry.event == "feedback" else position
            found.setdefault(cause, {}).setdefault(key, entry)
    ranked = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))
    return {cause: list(failures.values()) for cause, failures in ranked}


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate. It holds for few trials, and for rates near 0 and 1."""
    if not trials:
        return 0.0, 1.0
    z, rate = 1.959964, min(successes / trials, 1.0)
    middle = rate + z * z / (2 * trials)
    spread = z * sqrt(rate * (1 - rate) / trials + z * z / (4 * trials * trials))
    scale = 1 + z * z / trials
    return max((middle - spread) / scale, 0.0), min((middle + spread) / scale, 1.0)
