"""What a loop is shown, and what it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import JsonValue

from loopwright.documents.deeds import Deed
from loopwright.documents.facts import Ticket
from loopwright.documents.findings import Finding
from loopwright.documents.loops import Loop
from loopwright.documents.state import State
from loopwright.documents.tasks import Remark, Task
from loopwright.forge.facts import Facts
from loopwright.workspace.mirror import Mirror


@dataclass(frozen=True)
class Look:
    name: str
    settings: Loop
    facts: Facts
    mirror: Mirror
    head: str
    """The default branch's commit. In Actions the mirror holds no history until it is deepened."""
    state: State
    memory: Mapping[str, JsonValue]
    now: datetime
    since: datetime
    """Where this run's news begins."""
    may_act: bool
    """Whether its changes, nudges and deeds will be carried out. Otherwise they are dropped."""
    asked: Ticket | None = None
    """The issue that this run was started for."""
    is_due: bool = True
    """False when it is run again within a slot of its cadence."""


@dataclass(frozen=True)
class Survey:
    findings: Sequence[Finding] = ()
    """Their words hold dates and no ages, so that they change only when the facts do."""
    tasks: Sequence[Task] = ()
    """All that the loop wants done. One that is on record with the same `approval` is not done again."""
    still_wanted: Collection[str] = ()
    """The ids of its other tasks that are to go on. The rest are withdrawn."""
    nudges: Mapping[str, Remark] = field(default_factory=dict)
    """By task: what is wrong with one of our own pull requests. Each remark's id is acted on once."""
    deeds: Sequence[Deed] = ()
    memory: Mapping[str, JsonValue] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """To write to the state branch, together with a change of `memory`."""
