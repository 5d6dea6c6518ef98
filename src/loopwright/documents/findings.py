"""What loops remember between ticks."""

from typing import Literal

from pydantic import AwareDatetime, JsonValue

from loopwright.documents.base import Document

Rank = Literal["high", "watch", "noise"]


class Finding(Document):
    key: str
    """The same for as long as the subject is. Letters, digits, `.`, `_` and `-`."""
    rank: Rank
    name: str
    title: str
    why: str
    url: str | None = None
    lines: list[str] = []
    """Details, one to a line."""


class LoopRecord(Document):
    last_run: AwareDatetime
    since: AwareDatetime | None = None
    """The last run in an earlier slot of the cadence."""
    findings: list[Finding] = []
    memory: dict[str, JsonValue] = {}
    """The loop's own."""
