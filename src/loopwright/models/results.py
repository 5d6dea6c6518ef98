"""What make and check leave for settle."""

from typing import Annotated, Literal

from pydantic import Field

from loopwright.errors import LoopError, PatchError
from loopwright.models.agents import Role
from loopwright.models.base import Sha, StrictModel, Usd
from loopwright.models.checks import Difference, OwnCheck
from loopwright.models.evidence import Evidence
from loopwright.models.goals import TrendPoint
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.models.replies import Answer, Design, Reading, Review, SummaryRuling, Wording
from loopwright.models.reproductions import Reproduction, SeenFailure

MAX_PATCH_BYTES = 2_000_000


class Tokens(StrictModel):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(**{name: count + getattr(other, name) for name, count in self})

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read


class RoleUsage(StrictModel):
    """One role's work on one attempt."""

    role: Role
    engine: str
    model: str | None = None
    turns: int = 0
    tokens: Tokens = Tokens()
    usd: Usd = 0.0

    def __add__(self, other: "RoleUsage") -> "RoleUsage":
        return self.replace(
            turns=self.turns + other.turns,
            tokens=self.tokens + other.tokens,
            usd=round(self.usd + other.usd, 9),
        )


StopOutcome = Literal["stopped", "gave-up", "trouble", "cancelled"]


class Stop(StrictModel):
    """Why a stage ended without a patch, an answer or a verdict."""

    outcome: StopOutcome
    reason: str
    code: AttemptCode | None = None
    fix: str = ""
    """For `trouble`: how a person can fix it."""
    is_transient: bool = False
    """For `trouble`: other tasks may well not meet it."""

    @classmethod
    def because(cls, reason: Reason[AttemptCode], outcome: StopOutcome = "stopped") -> "Stop":
        return cls(outcome=outcome, reason=reason.strip(), code=reason.code)

    @classmethod
    def cancelled(cls) -> "Stop":
        return cls.because(AttemptCode.CANCELLED.reason(), "cancelled")

    @classmethod
    def from_error(cls, error: LoopError | PatchError) -> "Stop":
        if isinstance(error, LoopError):
            stop = cls.because(AttemptCode.ERROR.reason(cause=error.cause), "trouble")
            return stop.replace(fix=error.fix, is_transient=error.is_transient)
        if isinstance(error.args[0], Reason):
            return cls.because(error.args[0])
        return cls.because(AttemptCode.UNUSABLE_PATCH.reason(error=error))


class StageResult(StrictModel):
    version: Literal[1] = 1
    claim: str
    base: Sha
    patch_sha256: str | None = None
    shifts: list[RoleUsage] = []
    seconds: Annotated[float, Field(ge=0)] = 0.0
    stop: Stop | None = None
    memories: list[str] = []
    """The ids of the maintainers' earlier comments that an agent was shown."""
    left_out: list[str] = []
    """For the person: the screenshots that no agent was shown."""

    @property
    def usd(self) -> float:
        return sum(shift.usd for shift in self.shifts)


class Made(StageResult):
    """The result of the make stage. The patch is a file beside it."""

    harness: str | None = None
    design: Design | None = None
    summary: str = ""
    limit: Stop | None = None
    """The limit that ended the maker's work. Its patch is checked all the same."""
    wording: Wording = Wording()
    answer: Answer | None = None
    reading: Reading | None = None
    measured: TrendPoint | None = None
    """For a goal: the base, before any agent worked."""
    reproduction: Reproduction | None = None
    """As the model claims it."""


class Checked(StageResult):
    """The result of the check stage."""

    evidence: Evidence | None = None
    failed_criterion: str | None = None
    """The command of the criterion that made the verdict `failed`, if one did."""
    checks: list[OwnCheck] = []
    no_checks: str = ""
    """Why a model that was asked for checks gave none."""
    review: Review | None = None
    is_ruled_by_command: bool = False
    """The checker is a command, whose approval needs no quotes from the task."""
    differences: list[Difference] = []
    summary_ruling: SummaryRuling | None = None
    failure: SeenFailure | None = None
    """For a bug report's test."""
    no_failure: str = ""
    """Why that test does not count."""

    @property
    def is_approved(self) -> bool:
        return bool(self.review and self.review.approve) and not any(each.refuses for each in self.checks)
