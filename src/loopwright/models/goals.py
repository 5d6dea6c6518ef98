"""A goal: work that goes on, one pull request at a time, until a command passes."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.base import Sha, StrictModel
from loopwright.models.reasons import SetbackCode

Direction = Literal["down", "up"]


class Goal(StrictModel):
    until: str
    """The command that passes once the goal is reached."""
    measure: str | None = None
    """The command that prints the number which each patch must improve."""
    direction: Direction | None = None

    def is_better(self, value: float, than: float) -> bool:
        return value > than if self.direction == "up" else value < than


class Measurement(StrictModel):
    """What a goal's commands say of one tree."""

    passes: bool
    value: float | None = None
    """The number. There may be none without `measure`, or once `until` passes."""
    digest: str
    """Of what `until` printed, without times and line numbers."""


class TrendPoint(StrictModel):
    """A measurement of the branch."""

    at: AwareDatetime
    commit: Sha
    files: str
    """A digest of the commit's files, by which a change of the branch is noticed."""
    measurement: Measurement


class Setback(StrictModel):
    """A step that gained nothing, or was closed."""

    code: SetbackCode
    reason: str


class DeclinedStep(StrictModel):
    """A pull request that a person closed, which later steps must not repeat."""

    title: str
    files: list[str]
    comment: str = ""
    patch_sha256: str | None = None


class GoalProgress(StrictModel):
    """What a goal's task keeps from one step to the next."""

    trend: list[TrendPoint] = []
    """The first measurement, and the latest that differed from the one before."""
    merged: int = 0
    """How many steps were merged."""
    unmeasured: str | None = None
    """The name of a merged step, until the branch has been measured with it."""
    setbacks: list[Setback] = []
    """Those since the last merged step that gained something."""
    declined: list[DeclinedStep] = []

    @property
    def latest(self) -> Measurement | None:
        return self.trend[-1].measurement if self.trend else None
