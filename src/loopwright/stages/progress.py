"""How the stages tell of a task while it is worked on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from loopwright.models.tasks import Task

STOPPING = "Stopping, and recording what was spent."


class Progress:
    """One plain line for each step. Tasks run in threads, so a subclass must allow concurrent calls."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say

    @contextmanager
    def working_on(self, tasks: Sequence[Task]) -> Iterator[None]:
        yield

    def step(self, task: Task, text: str) -> None:
        self.say(f"{task.name}: {text}")

    def spent(self, task: Task, stage: str, usd: float) -> None:
        """`usd` is all that this stage of the attempt has spent so far."""

    def shows_stopping(self) -> bool:
        """Called from a signal handler. Whether it will itself say that the run is stopping."""
        return False

    def finished(self, task: Task) -> None:
        """The attempt is over, and waits to be settled."""
