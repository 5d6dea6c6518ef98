"""What came of trying a bug report."""

from typing import Literal

from loopwright.models.base import Sha, StrictModel

BUG_REPRODUCER = "bug-reproducer"
MAX_TEST_BYTES = 12_000
"""The longest patch with a test. A comment shows all of it, for a person to read."""


class SeenFailure(StrictModel):
    """What the harness saw fail with a new test, and not without it."""

    names: list[str]
    """The tests, or the `verify` command if that reports none."""
    output: str


class Reproduction(StrictModel):
    result: Literal["reproduced", "not-reproduced", "question", "unfinished"]
    """`unfinished` says nothing about the bug: the model gave up, or met a limit."""
    text: str
    """What the test shows, what was tried, the question, or why it is unfinished."""
    commit: Sha
    commands: list[str] = []
    """The last commands that the model ran, as the harness recorded them."""
    patch: str = ""
    """For `reproduced`: the test."""
    failure: SeenFailure | None = None
    """For `reproduced`."""
