"""How the loop's own pull requests are opened."""

from typing import Annotated

from pydantic import AfterValidator, Field

from loopwright.models.base import Several, StrictModel, Text

Reviewer = Annotated[
    str, Field(pattern=r"^@?[\w-]+(/[\w.-]+)?$"), AfterValidator(lambda name: name.removeprefix("@"))
]


class PullSettings(StrictModel):
    labels: Several[Text] = []
    """Labels for each new pull request."""
    sign_off: bool = False
    """End each commit with `Signed-off-by`, for a project that has a DCO check."""
