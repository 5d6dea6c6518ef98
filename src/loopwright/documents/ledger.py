"""One line of the ledger."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.documents.base import Document, TaskId, Usd
from loopwright.documents.evidence import Verdict
from loopwright.documents.gate import Trigger
from loopwright.documents.results import Shift
from loopwright.documents.state import Outcome, Run


class LedgerEntry(Document):
    """Something that happened to a task."""

    version: Literal[1] = 1
    at: AwareDatetime
    event: Literal["attempt", "published", "merged", "closed"]
    task: TaskId
    loop: str
    title: str
    approved_by: str
    run: Run
    claim: str | None = None
    outcome: Outcome | None = None
    reason: str = ""
    usd: Usd = 0.0
    day: str | None = None
    """The UTC day that `usd` counts against: the day of its reservation."""
    shifts: list[Shift] = []
    harness: str | None = None
    """A digest of the prompts."""
    base: str | None = None
    patch_sha256: str | None = None
    verdict: Verdict | None = None
    gate: Trigger | None = None
    commit: str | None = None
    pull: str | None = None
