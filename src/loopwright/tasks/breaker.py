"""When to stop trying a task, and when to stop a loop."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime

from loopwright.analysis.logs import excerpt
from loopwright.models.reasons import NoteCode, PauseCode, Reason
from loopwright.models.state import Attempt, Outcome, Pause, State

USES_AN_ATTEMPT: tuple[Outcome, ...] = ("failed", "suspect", "rejected", "stopped")
NOT_THE_TASKS_FAULT: tuple[Outcome, ...] = ("trouble", "cancelled", "tried")
"""The outcomes that are booked in the ledger, and not counted against the task."""

MOST_LOST = 2
MOST_CONFLICTED = 3
MOST_FAILED_TASKS = 3

_VARIES = re.compile(
    r"0x[0-9a-f]+|\b[0-9a-f]{12,}\b|(?:/[\w.@-]+)*/(?:tmp|loopwright-)[\w.-]*|pytest-\d+|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d\S*"
    r"|\d+(?:\.\d+)? ?(?:m?s|seconds)\b|\bline \d+|:\d+(?::\d+)?|\d+ (?:passed|skipped|warnings?)|\(\d{3,}\)"
)


def failure_digest(output: str) -> str:
    """A digest that is equal for the same error, whatever its times, addresses, folders and line numbers.

    Unlike a log's cause, it includes values: a test that fails with another value shows progress.
    """
    found = excerpt([output.encode(errors="replace")])
    telling = sorted({" ".join(_VARIES.sub("", line).split()) for line in found.best})
    return hashlib.sha256("\n".join([found.cause, *telling]).encode()).hexdigest()[:16]


def output_digest(output: str) -> str:
    """Like `failure_digest`, but of every line, in any order."""
    lines = sorted(" ".join(_VARIES.sub("", line[:500]).split()) for line in output.splitlines())
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]


def attempts_used(attempts: Sequence[Attempt]) -> int:
    return sum(attempt.outcome in USES_AN_ATTEMPT for attempt in attempts)


def was_refused(attempts: Sequence[Attempt], patch_sha256: str | None) -> bool:
    refused = (attempt for attempt in attempts if attempt.outcome in ("failed", "suspect", "rejected"))
    return patch_sha256 is not None and any(attempt.patch_sha256 == patch_sha256 for attempt in refused)


def reason_to_block(attempts: Sequence[Attempt], limit: int) -> Reason[NoteCode] | None:
    """Why the task goes to a person after the last of `attempts`, if it does."""
    *earlier, last = attempts
    outcomes = [attempt.outcome for attempt in attempts]
    if last.outcome in ("gave-up", "escalated"):
        return NoteCode.NEEDS_A_PERSON.reason(reason=last.reason)
    if attempts_used(attempts) >= limit:
        used = "its one attempt" if limit == 1 else f"all {limit} attempts"
        return NoteCode.OUT_OF_ATTEMPTS.reason(attempts=used, reason=last.reason)
    if was_refused(earlier, last.patch_sha256):
        return NoteCode.SAME_PATCH.reason()
    if last.failure and any(attempt.failure == last.failure for attempt in earlier):
        return NoteCode.SAME_ERROR.reason(reason=last.reason)
    if outcomes.count("lost") >= MOST_LOST:
        return NoteCode.RUNNER_LOST.reason(times=MOST_LOST)
    if outcomes.count("conflicted") >= MOST_CONFLICTED:
        return NoteCode.KEEPS_CONFLICTING.reason(times=MOST_CONFLICTED)
    return None


def tally(state: State, loop: str, outcome: Outcome, blocked: bool, now: datetime) -> State:
    """Pause a loop whose tasks keep failing. Asking a person, by giving up or at the gate, is no failure."""
    others = {name: count for name, count in state.failing.items() if name != loop}
    if outcome in ("accepted", "answered"):
        return state.replace(failing=others)
    if not blocked or outcome in ("gave-up", "escalated"):
        return state
    if (count := state.failing.get(loop, 0) + 1) < MOST_FAILED_TASKS:
        return state.replace(failing={**others, loop: count})
    pause = Pause(at=now, reason=PauseCode.TASKS_FAILING.reason(count=count))
    return state.replace(failing=others, pauses={**state.pauses, loop: pause})
