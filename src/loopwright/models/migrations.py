"""Codes for the reasons that the first release stored as sentences alone.

These are that release's sentences, matched from their start. They are frozen, whatever today's wording is.
"""

import re

from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import ReviewSummary
from loopwright.models.reasons import AttemptCode, MergeCode

_ROLE = "The (?:designer|maker|checker|reporter)"
_ATTEMPT_SENTENCES = {
    AttemptCode.OUT_OF_MONEY: rf"{_ROLE} (?:could not pay for another call|has spent all of budget)",
    AttemptCode.OUT_OF_TURNS: rf"{_ROLE} used all of its \d+ turns",
    AttemptCode.OUT_OF_TIME: rf"{_ROLE} ran out of time",
    AttemptCode.COMMAND_TIMED_OUT: rf"{_ROLE}'s command `(?:(?!` exited ).)*?` timed out\.",
    AttemptCode.PROOF_TIMED_OUT: "The job ran out of time",
    AttemptCode.CONTEXT_FULL: rf"{_ROLE} filled the model's context",
    AttemptCode.CLAUDE_CODE_LIMIT: rf"{_ROLE} was stopped by Claude Code",
    AttemptCode.CRITERION_FAILED: "The criterion `",
}
_LAST_ATTEMPT = "it succeeded only on the last of its attempts"


def attempt_code(entry: LedgerEntry) -> AttemptCode | None:
    """An entry's code. Of the first release's, only those that change the cause of a failure are known."""
    if entry.code:
        return entry.code
    matching = (
        code for code, start in _ATTEMPT_SENTENCES.items() if re.match(start, entry.reason, re.DOTALL)
    )
    return next(matching, None)


def succeeded_on_last_attempt(summary: ReviewSummary) -> bool:
    if summary.caution_codes:
        return MergeCode.LAST_ATTEMPT in summary.caution_codes
    return _LAST_ATTEMPT in summary.cautions
