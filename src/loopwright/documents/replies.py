"""What each role hands in. The descriptions are read by the model."""

from typing import Annotated, Self

from pydantic import Field

from loopwright.documents.base import Document

MAX_PROSE = 8000

Prose = Annotated[str, Field(min_length=1, max_length=MAX_PROSE)]
Points = Annotated[list[Annotated[str, Field(max_length=2000)]], Field(max_length=30)]


class Reply(Document):
    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        """The reply that a program's output and exit code amount to, if any."""
        raise NotImplementedError


class Design(Reply):
    """Hand in the plan. This ends your work."""

    plan: Prose
    """The cause, the files and functions to change, how to change them, and the test that will show it."""
    criteria: Points
    """Statements about behaviour that are true when the task is done, each checkable by running something."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(plan=output, criteria=[]) if succeeded else None


class Summary(Reply):
    """Hand in the working tree as it is now. This ends your work."""

    summary: Prose
    """For the pull request: what was wrong and what you changed, in two to five plain sentences."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(summary=output) if succeeded else None


class Review(Reply):
    """Hand in your verdict. This ends your work."""

    approve: bool
    """True only if a careful maintainer would merge this patch as it is."""
    reasons: Prose
    """What you ran and saw. For a refusal, each defect with its file and a way to reproduce it."""
    look_at: Points
    """What you could not judge and a person should look at. May be empty."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        return cls(approve=succeeded, reasons=output, look_at=[])
