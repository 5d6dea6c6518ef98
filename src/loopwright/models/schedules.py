"""Prompts that a person has scheduled from the terminal, and the answers to prompts."""

import re
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from loopwright.models.base import StrictModel
from loopwright.models.loops import Prompt, Timing

SCHEDULES = "schedules"
"""The loop that their tasks belong to. It needs no entry in loop.yaml."""
DEFAULT_PROMPT_FILE = ".claude/loop.md"
LOGIN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
_REMINDER = re.compile(r"(?is)remind (?:me|us) (?:to|about|of|that)\s.{1,130}")
"""Matches a reminder that is short enough to be shown whole as a title."""


class Schedule(StrictModel):
    id: Annotated[str, Field(pattern=r"^[a-z0-9]{1,12}$")]
    prompt: Prompt | None = None
    """Without one, the default prompt is read at each run."""
    level: Literal["L1", "L2"] = "L1"
    """At L2 each run is a change, which becomes a pull request."""
    timing: Timing | None = None
    """None for a one-off."""
    due: AwareDatetime | None = None
    """The next run. None once a one-off has been started."""
    expires: AwareDatetime | None = None
    offset: Annotated[int, Field(ge=0)] = 0
    """Minutes by which each of its times is put off, to keep clear of another schedule's."""
    owner: Annotated[str, Field(pattern=LOGIN)] | None = None
    """Who set a one-off, on GitHub."""
    notified: bool = False
    """Whether the notification of a one-off's end is on record."""

    @property
    def task_id(self) -> str:
        return f"schedule-{self.id}"

    @property
    def key(self) -> str:
        """The key of its line in STATE.md."""
        return f"schedule.{self.id}"

    @property
    def is_reminder(self) -> bool:
        """It is only shown when it is due, which needs no model."""
        return self.level == "L1" and not self.timing and bool(_REMINDER.fullmatch(self.prompt or ""))

    @property
    def title(self) -> str:
        return " ".join(self.prompt.split())[:150] if self.prompt else "The maintenance prompt"


class Answered(StrictModel):
    at: AwareDatetime
    text: str
