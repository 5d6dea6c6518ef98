"""When to stop trying a task."""

from collections.abc import Sequence

from loopwright.documents.state import Attempt, Outcome

USES_AN_ATTEMPT: tuple[Outcome, ...] = ("failed", "suspect", "rejected", "stopped")
LEAVES_NO_MARK: tuple[Outcome, ...] = ("trouble", "cancelled", "tried")
"""Not the task's doing: they reach the ledger, and not the task's record."""

MOST_LOST = 2
MOST_CONFLICTED = 3


def attempts_used(attempts: Sequence[Attempt]) -> int:
    return sum(attempt.outcome in USES_AN_ATTEMPT for attempt in attempts)


def reason_to_block(attempts: Sequence[Attempt], limit: int) -> str | None:
    last = attempts[-1]
    outcomes = [attempt.outcome for attempt in attempts]
    if last.outcome in ("gave-up", "escalated"):
        return last.reason
    if attempts_used(attempts) >= limit:
        return f"No attempt is left of {limit}. The last: {last.reason}"
    if outcomes.count("lost") >= MOST_LOST:
        return f"It lost its runner {MOST_LOST} times. The run's log may show a timeout or a full disk."
    if outcomes.count("conflicted") >= MOST_CONFLICTED:
        return f"The default branch changed the same lines under {MOST_CONFLICTED} patches."
    return None
