"""What the loops that read CI remember. They share it, so that each log is read once."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from loopwright.loops.spec import LoopMemory
from loopwright.models.state import State


class StoredCause(NamedTuple):
    best: tuple[str, ...]
    is_infrastructure: bool
    quote: str


class Flake(NamedTuple):
    """A job failed, and then passed on the same commit."""

    day: str
    workflow: str
    job: str
    cause: str
    url: str


class CiMemory(LoopMemory):
    jobs: dict[str, str | None] = {}
    """The id of each failed job's cause, or None if its log is gone."""
    causes: dict[str, StoredCause] = {}
    flakes: dict[str, Flake] = {}
    reruns: list[int] = []
    """The workflow runs that have had their one rerun."""

    @classmethod
    def of_every_loop(cls, state: State) -> Iterator[Self]:
        for name, record in state.loops.items():
            yield cls.read(
                {key: value for key, value in record.memory.items() if key in cls.model_fields}, name
            )
