"""One line of the ledger."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.base import StrictModel, TaskId, Usd
from loopwright.models.evidence import Verdict
from loopwright.models.gate import Trigger
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import RoleUsage
from loopwright.models.state import Outcome, Run, Step

LedgerEvent = Literal["attempt", "published", "feedback", "merged", "closed", "reverted"]


class LedgerEntry(StrictModel):
    """Something that happened to a task."""

    version: Literal[1] = 1
    at: AwareDatetime
    event: LedgerEvent
    task: TaskId
    loop: str
    title: str
    approved_by: str = ""
    run: Run
    claim: str | None = None
    round: int | None = None
    step: Step | None = None
    outcome: Outcome | None = None
    code: AttemptCode | None = None
    """For an attempt: `reason` as a code."""
    reason: str = ""
    """For feedback and for a closed pull request, what the person wrote."""
    detail: str = ""
    """The end of the failing output, or the checker's objections."""
    usd: Usd = 0.0
    minutes: int = 0
    """The runner minutes of the make and check jobs."""
    day: str | None = None
    """The UTC day that `usd` counts against: the day of its reservation."""
    shifts: list[RoleUsage] = []
    harness: str | None = None
    """A digest of the prompts."""
    memories: list[str] | None = None
    """The ids of the entries of MEMORY.md that the agents were shown."""
    base: str | None = None
    patch_sha256: str | None = None
    verdict: Verdict | None = None
    gate: Trigger | None = None
    commit: str | None = None
    pull: str | None = None
    auto: bool | None = None
    """Whether the loop itself merged it."""
    edited: bool | None = None
    """Whether a person pushed to the pull request, or asked for another round."""
