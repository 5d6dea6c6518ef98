"""What a replay's attempts add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Literal

from loopwright.analysis.failure_causes import wilson
from loopwright.analysis.model_costs import ModelCost, by_model
from loopwright.models.state import Outcome
from loopwright.policy.budget import rounded

Arm = Literal["current", "proposal"]
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class ScoredAttempt:
    """One attempt at one case."""

    commit: str
    arm: Arm
    task: str
    """Its id in the ledger and among the run's artifacts."""
    solved: bool
    still_red: list[str]
    broken: list[str]
    outcome: Outcome
    """What the loop itself made of the attempt, without the hidden tests."""
    reason: str
    approved: bool | None
    """None when the checker gave no ruling."""
    usd: float
    model: str | None = None
    """The maker's."""


@dataclass(frozen=True)
class Tally:
    attempts: int
    solved: int
    interval: tuple[float, float]
    usd: float
    wrong_reviewed: int
    """The unsolved attempts that the checker ruled on."""
    wrong_approved: int
    accepted: int
    """The attempts that would have become pull requests."""
    wrong_accepted: int


@dataclass(frozen=True)
class Comparison:
    pairs: int
    gained: int
    lost: int
    p_value: float
    verdict: Literal["better", "worse", "within noise"]


def tally(attempts: Sequence[ScoredAttempt]) -> Tally:
    wrong = [each for each in attempts if not each.solved]
    solved = len(attempts) - len(wrong)
    return Tally(
        attempts=len(attempts),
        solved=solved,
        interval=wilson(solved, len(attempts)),
        usd=rounded(sum(each.usd for each in attempts)),
        wrong_reviewed=sum(each.approved is not None for each in wrong),
        wrong_approved=sum(each.approved is True for each in wrong),
        accepted=sum(each.outcome == "accepted" for each in attempts),
        wrong_accepted=sum(each.outcome == "accepted" for each in wrong),
    )


def compared(attempts: Sequence[ScoredAttempt]) -> Comparison:
    """McNemar's exact test: with no effect, each case that the arms differ on is the toss of a fair coin."""
    before = {each.commit: each.solved for each in attempts if each.arm == "current"}
    moves = [each.solved - before[each.commit] for each in attempts if each.arm == "proposal"]
    gained, lost = moves.count(1), moves.count(-1)
    tail = sum(comb(gained + lost, count) for count in range(min(gained, lost) + 1))
    p_value = min(1.0, 2 * tail / (1 << (gained + lost)))
    if p_value >= SIGNIFICANCE:
        return Comparison(len(moves), gained, lost, p_value, "within noise")
    return Comparison(len(moves), gained, lost, p_value, "better" if gained > lost else "worse")


def model_costs(attempts: Sequence[ScoredAttempt]) -> list[ModelCost]:
    return by_model((each.model, each.outcome == "accepted", each.usd) for each in attempts)
