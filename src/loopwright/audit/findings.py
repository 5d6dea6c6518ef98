"""What a check can find, and the score and level that follow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from loopwright.errors import LoopError
from loopwright.models.loops import Level

LEVELS: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str
    needed_for: Level | None = None
    """The level that needs it, where that differs from its check's."""


class Unchecked(LoopError):
    """A check cannot be made. It has no fix of its own when it waits for another check."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)


Found = Iterator[Problem | str]
"""A check's problems, and its notes. With no problem it has passed, unless a LoopError cuts it short."""


@dataclass(frozen=True)
class NextStep:
    check: str
    needed_for: Level
    cause: str
    fix: str


@dataclass(frozen=True)
class CheckResult:
    id: str
    title: str
    status: Literal["passed", "failed", "unchecked"]
    weight: int
    points: int
    steps: list[NextStep]
    """What stands between it and passing."""
    notes: list[str]


def level_of(results: Sequence[CheckResult]) -> Level:
    """The highest level whose needs are all met. A good score cannot make up for one."""
    barred = (LEVELS.index(step.needed_for) for result in results for step in result.steps)
    return LEVELS[min(barred, default=len(LEVELS)) - 1]


def next_steps(results: Sequence[CheckResult]) -> list[NextStep]:
    """The steps to take, for the lowest level first, with each cause once."""
    steps = sorted((step for result in results for step in result.steps), key=lambda step: step.needed_for)
    first: dict[str, NextStep] = {}
    for step in steps:
        if step.fix:
            first.setdefault(step.cause, step)
    return list(first.values())


def some(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")
