"""What running the repository's own checks shows about a patch."""

from typing import Literal

from loopwright.models.base import StrictModel
from loopwright.models.goals import Goal, Measurement

Verdict = Literal["proven", "unproven", "suspect", "failed"]
WarningKind = Literal[
    "untested",
    "test-literal",
    "detects-tests",
    "always-equal",
    "broad-except",
    "reads-source",
    "mocks-subject",
    "weakened-assertion",
    "removed-interface",
]


class Observation(StrictModel):
    """One test or command, without the change and with it."""

    name: str
    before: str
    after: str
    meaning: str


class PatchWarning(StrictModel):
    """A sign that the patch may be wrong although its tests pass."""

    kind: WarningKind
    path: str
    line: int
    sentence: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Expectation(StrictModel):
    """A passage of the tests, as the base and as the patch have it."""

    path: str
    line: int
    before: str
    after: str


class CommandResult(StrictModel):
    """A `verify` command on the patch. The counts are 0 if it reports no tests."""

    command: str
    ok: bool
    passed: int = 0
    failed: int = 0
    skipped: int = 0


class Gain(StrictModel):
    """A goal's commands, without the change and with it."""

    goal: Goal
    before: Measurement
    after: Measurement


class Evidence(StrictModel):
    verdict: Verdict
    reason: str
    warnings: list[PatchWarning] = []
    commands: list[CommandResult] = []
    observations: list[Observation] = []
    not_proven: list[str] = []
    test_changes: list[str] = []
    """For `suspect`: each change to the tests, in a sentence."""
    expectations: list[Expectation] = []
    """For `suspect`: the passages of the tests that were rewritten or removed."""
    disarms_tests: bool = False
    """For `suspect`: with the patch, tests can no longer fail or report. No task calls for that."""
    flaky: list[str] = []
    """Tests and commands whose result flipped on a rerun."""
    unnoticed: list[str] = []
    """Hunks, as `path:line`, that can be reverted without the tests that prove the change noticing."""
    gain: Gain | None = None
    red_on_both_sides: bool = False
    lacks_dependencies: bool = False
    """The patch changes dependencies in a way that a person must judge, so it did not run with them."""
    output: str = ""
    """What the failing command printed."""
