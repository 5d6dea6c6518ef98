"""What a loop is shown, and what it answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from loopwright.documents.facts import Ticket
from loopwright.documents.state import Finding, State, Task
from loopwright.forge.protocol import Facts


@dataclass(frozen=True)
class Look:
    facts: Facts
    state: State
    now: datetime
    since: datetime
    """Where this run's news begins."""
    may_act: bool
    """Whether the tasks that the loop finds will be worked on."""
    asked: Ticket | None = None
    """The issue that this run was started for."""


@dataclass(frozen=True)
class Survey:
    findings: Sequence[Finding] = ()
    """Their words hold dates and no ages, so that they change only when the facts do."""
    tasks: Sequence[Task] = ()
    still_wanted: Collection[str] = ()
    """The ids of all the loop's tasks that somebody still asks for, new or not."""
