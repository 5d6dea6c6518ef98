"""What a loop is: its `LoopSpec`, the context that it reads, and the result that it returns."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, Self

from pydantic import JsonValue, ValidationError
from typing_extensions import TypeVar

from loopwright.errors import LoopError
from loopwright.forge.facts import Facts
from loopwright.models.base import StrictModel
from loopwright.models.facts import IssueOrPull, Ticket
from loopwright.models.findings import Finding
from loopwright.models.forge_actions import ForgeAction
from loopwright.models.loops import Loop
from loopwright.models.pulls import Pull
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Remark, Task
from loopwright.workspace.mirror import Mirror

_CLOSED_REMEMBERED = 200


class LoopMemory(StrictModel):
    """What a loop keeps between runs. It is stored: never rename a field, and give each a default."""

    @classmethod
    def read(cls, stored: Mapping[str, JsonValue], loop: str) -> Self:
        try:
            # JSON has no tuples, which strict validation would insist on.
            return cls.model_validate(stored, strict=False)
        except ValidationError as error:
            first = error.errors()[0]
            raise LoopError(
                f"The memory of {loop} in state.json cannot be read: {first['loc'][0]}: {first['msg']}.",
                "Upgrade Loopwright if a newer release wrote it. Otherwise revert the edit.",
            ) from None

    def as_stored(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", include=self.model_fields_set)


S = TypeVar("S", bound=Loop, default=Loop, covariant=True)
M = TypeVar("M", bound=LoopMemory, default=LoopMemory, covariant=True)
V = TypeVar("V")


@dataclass(frozen=True)
class LoopContext(Generic[S, M]):
    name: str
    settings: S
    facts: Facts
    mirror: Mirror
    head: str
    """The default branch's commit. In Actions the mirror holds no history until it is deepened."""
    state: State
    memory: M
    now: datetime
    since: datetime
    """The start of the period that this run reports on."""
    may_act: bool
    """Whether its tasks that change code will be queued. Otherwise they are dropped."""
    acts: bool
    """Whether its feedback and actions will be carried out too, so that they may be remembered as done."""
    asked: Ticket | None = None
    """The issue that this run was started for."""
    is_due: bool = True
    """False when it is run again within a slot of its cadence."""
    fixing_loops: Collection[str] = ()
    """The loops that are at L2 or above."""

    @property
    def tasks(self) -> dict[str, TaskRecord]:
        """This loop's tasks, by id."""
        own = ((key, each) for key, each in self.state.tasks.items() if each.task.loop == self.name)
        return {key: record for key, record in own if not record.task.request}

    @property
    def ended(self) -> dict[str, TaskRecord]:
        """This loop's tasks that are done or blocked. A later run may not see them, so remember them now."""
        tried = ((key, each) for key, each in self.tasks.items() if each.status in ("done", "blocked"))
        # A task that was withdrawn has lost its approval.
        return {key: record for key, record in tried if record.task.approval}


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
    memory: LoopMemory = field(default_factory=LoopMemory)
    restored: Sequence[tuple[Task, Pull]] = ()
    """Our open pull requests that are on no record, each with its task."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """To write to the state branch, together with a change of `memory`."""


@dataclass(frozen=True)
class Volume:
    """How many tasks of each kind a loop starts in a month, for `loopwright cost`."""

    changes: float = 0
    verifications: float = 0
    reports: float = 0


@dataclass(frozen=True)
class LoopSpec(Generic[S, M]):
    """All that the rest of the program knows of a loop. Its module exports it as `LOOP`."""

    every: str
    """The default cadence."""
    settings: type[S]
    """`Loop`, or a subclass that adds this loop's own keys to loop.yaml."""
    memory: type[M]
    usual_volume: Callable[[S, float], Volume]
    """Estimates its tasks a month, from its settings and its runs a month."""
    run: Callable[[LoopContext[S, M]], LoopResult]
    needs_github: bool = False
    """All that it reads is CI, issues and pull requests, which a local repository lacks."""
    follows_issues: bool = False
    """It also runs when an issue's event wakes the workflow, unless a `cron` holds it to its times."""
    follows_ci: bool = False
    """It also runs when CI ends or a pull request is reviewed, unless a `cron` holds it to its times."""

    def settings_of(self, loop: Loop) -> S:
        """An entry of loop.yaml, which is already validated, as this loop's own type."""
        return self.settings.model_construct(
            **{key: value for key, value in loop if key in self.settings.model_fields}
        )


def forget_old(by_number: Mapping[str, V], still_open: Iterable[IssueOrPull]) -> dict[str, V]:
    """Keep the memory of each open issue or pull request, and of the newest that might be reopened."""
    closed = sorted(by_number.keys() - {str(item.number) for item in still_open}, key=int)
    forgotten = set(closed[:-_CLOSED_REMEMBERED])
    return {number: each for number, each in by_number.items() if number not in forgotten}
