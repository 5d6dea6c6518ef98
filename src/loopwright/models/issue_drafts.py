"""What a model hands in when it drafts an issue. The descriptions are read by the model."""

from typing import Annotated, Self

from pydantic import Field, ValidationError

from loopwright.models.base import StrictModel
from loopwright.models.replies import Point, Reply

ShortText = Annotated[str, Field(max_length=600)]


class Criterion(StrictModel):
    statement: ShortText
    """One behaviour that is true when the work is done, with a concrete input and its result."""
    command: ShortText = ""
    """One line of shell that exits 0 exactly when the statement is true. Empty if there is none."""


class IssueDraft(Reply):
    """Hand in the issue. This ends your work."""

    title: Annotated[str, Field(min_length=1, max_length=120)]
    """The outcome that is wanted, in under 70 characters."""
    paragraphs: Annotated[list[Point], Field(min_length=1, max_length=6)]
    """What happens today and where, what is wanted, and what you assumed. Prose, with code in backticks."""
    criteria: Annotated[list[Criterion], Field(max_length=15)] = []
    """What a machine can decide."""
    human_checks: Annotated[list[ShortText], Field(max_length=10)] = []
    """What only a person can judge: each says what to open or run, and what to look for."""

    @classmethod
    def from_command(cls, output: str, succeeded: bool) -> Self | None:
        try:
            return cls.model_validate_json(output) if succeeded else None
        except ValidationError:
            return None
