"""What a loop is shown, and what it answers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import cast

from pydantic import JsonValue

from loopwright.forge.facts import Facts
from loopwright.models.facts import IssueOrPull, Ticket
from loopwright.models.findings import Finding
from loopwright.models.forge_actions import ForgeAction
from loopwright.models.loops import Loop
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Remark, Task
from loopwright.workspace.mirror import Mirror

_CLOSED_REMEMBERED = 200


@dataclass(frozen=True)
class LoopContext:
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
    """Whether its changes will be taken in. Otherwise they are dropped."""
    acts: bool
    """Whether its nudges and deeds will be carried out too, so that they may be remembered as done."""
    asked: Ticket | None = None
    """The issue that this run was started for."""
    is_due: bool = True
    """False when it is run again within a slot of its cadence."""

    @property
    def tasks(self) -> dict[str, TaskRecord]:
        """Its own, by id."""
        return {key: record for key, record in self.state.tasks.items() if record.task.loop == self.name}

    @property
    def ended(self) -> dict[str, TaskRecord]:
        """Its tasks that have had their try. This look may be the last to see one, so it books them all."""
        tried = ((key, each) for key, each in self.tasks.items() if each.status in ("done", "blocked"))
        # A task that was withdrawn has lost its approval.
        return {key: record for key, record in tried if record.task.approval}

    def by_number(self, subject: str, still_open: Iterable[IssueOrPull]) -> dict[str, JsonValue]:
        """What it remembers of each open issue or pull request, and of the newest that might be reopened."""
        kept = cast(dict[str, JsonValue], self.memory.get(subject, {}))
        closed = sorted(kept.keys() - {str(item.number) for item in still_open}, key=int)
        forgotten = set(closed[:-_CLOSED_REMEMBERED])
        return {number: each for number, each in kept.items() if number not in forgotten}


@dataclass(frozen=True)
class LoopResult:
    findings: Sequence[Finding] = ()
    """Their words hold dates and no ages, so that they change only when the facts do."""
    tasks: Sequence[Task] = ()
    """All that the loop wants done. One that is on record with the same `approval` is not done again."""
    still_wanted: Collection[str] = ()
    """The ids of its other tasks that are to go on. The rest are withdrawn."""
    feedback: Mapping[str, Remark] = field(default_factory=dict)
    """By task: what is wrong with one of our own pull requests. Each remark's id is acted on once."""
    actions: Sequence[ForgeAction] = ()
    memory: Mapping[str, JsonValue] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """To write to the state branch, together with a change of `memory`."""
