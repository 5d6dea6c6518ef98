"""What running the repository's own checks shows about a patch."""

from typing import Literal

from loopwright.models.base import StrictModel

Verdict = Literal["proven", "unproven", "suspect", "failed"]


class Observation(StrictModel):
    """One test or command, without the change and with it."""

    name: str
    before: str
    after: str
    meaning: str


class Evidence(StrictModel):
    verdict: Verdict
    reason: str
    observations: list[Observation] = []
    not_proven: list[str] = []
    test_changes: list[str] = []
    """For `suspect`: each change to the tests, in a sentence."""
    flaky: list[str] = []
    """Tests and commands whose result flipped on a rerun."""
    unnoticed: list[str] = []
    """Hunks, as `path:line`, that can be reverted with no test noticing."""
    red_on_both_sides: bool = False
    output: str = ""
    """What the failing command printed."""
