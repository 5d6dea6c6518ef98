"""What each role hands in. The descriptions are read by the model."""

from typing import Annotated, Self

from pydantic import Field

from loopwright.models.base import StrictModel

MAX_PROSE = 8000
MAX_POINTS = 50

Prose = Annotated[str, Field(min_length=1, max_length=MAX_PROSE)]
Point = Annotated[str, Field(max_length=2000)]
Points = Annotated[list[Point], Field(max_length=MAX_POINTS)]


class Reply(StrictModel):
    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        """The reply that a program's output and exit code amount to, if any."""
        raise NotImplementedError


class Design(Reply):
    """Hand in the plan. This ends your work."""

    plan: Prose
    """The cause, the files and functions to change, how to change them, and the test that will show it."""
    criteria: Points = []
    """Statements about behaviour that are true when the task is done, each checkable by running something."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(plan=output) if succeeded else None


class Summary(Reply):
    """Hand in the working tree as it is now. This ends your work."""

    summary: Prose
    """For the pull request: what was wrong and what the whole change does, in two to five plain sentences."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(summary=output) if succeeded else None


class Ruling(StrictModel):
    criterion: int
    """Its number."""
    met: bool
    command: Point
    """The command that you ran to decide it, exactly as you ran it."""


class Tie(StrictModel):
    change: int
    """The number of the change to the tests."""
    quote: Point
    """The task's own words that call for it, copied exactly."""


class Review(Reply):
    """Hand in your verdict. This ends your work."""

    approve: bool
    """True only if a careful maintainer would merge this patch as it is."""
    reasons: Prose
    """What you ran and saw. For a refusal, each defect with its file and a way to reproduce it."""
    rulings: Annotated[list[Ruling], Field(max_length=MAX_POINTS)] = []
    """One for each numbered criterion that you could decide by running something."""
    ties: Annotated[list[Tie], Field(max_length=MAX_POINTS)] = []
    """One for each numbered change to the tests, if any are listed."""
    settled: Annotated[list[int], Field(max_length=MAX_POINTS)] | None = None
    """If comments are numbered: those that ask only for changes which this patch makes."""
    look_at: Points = []
    """What you could not judge and a person should look at."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(approve=succeeded, reasons=output)


class Answer(Reply):
    """Hand in your answer. This ends your work."""

    answer: Prose
    """For a busy maintainer: the conclusion first, then only what they need in order to act."""
    choices: Points = []
    """If the task lists options: those that you pick, spelled as listed."""
    finished: bool = False
    """True only if what the task watches for has come to its end, so that it need never run again."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(answer=output) if succeeded else None
