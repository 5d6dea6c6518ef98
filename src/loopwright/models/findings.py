"""What loops remember between ticks."""

from typing import Literal

from pydantic import AwareDatetime, JsonValue

from loopwright.models.base import StrictModel

Rank = Literal["high", "watch", "noise"]


class Finding(StrictModel):
    key: str
    """The same for as long as the subject is. Letters, digits, `.`, `_` and `-`."""
    rank: Rank
    name: str
    title: str
    why: str
    url: str | None = None
    lines: list[str] = []
    """Details, one to a line."""


class Dismissal(StrictModel):
    """A person's request not to see a finding."""

    subject: str
    at: AwareDatetime
    until: AwareDatetime | None = None
    """The end of a snooze."""
    gone: AwareDatetime | None = None
    """Since when no loop has found it."""


class LoopRecord(StrictModel):
    last_run: AwareDatetime
    since: AwareDatetime | None = None
    """The last run in an earlier slot of the cadence."""
    changed: AwareDatetime | None = None
    """The last run that saw anything new. It sets the pace of `every: auto`."""
    findings: list[Finding] = []
    dismissed: list[Finding] = []
    """The findings that a person has dismissed or snoozed."""
    memory: dict[str, JsonValue] = {}
    """The loop's `LoopMemory`, as JSON."""
