"""What the optimizer proposes. Each is kept as `proposals/proposal-DATE.json`, beside its page."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.base import StrictModel


class Lesson(StrictModel):
    """A passage to add to one prompt, against one cause of failure."""

    cause: str
    path: str
    text: str
    failures: int
    predicted_rate: float
    """Failures of this cause for each judged attempt, at most, once it is applied."""


class Proposal(StrictModel):
    version: Literal[1] = 1
    at: AwareDatetime
    attempts: int
    """The judged attempts that it was drawn from."""
    lessons: list[Lesson]
