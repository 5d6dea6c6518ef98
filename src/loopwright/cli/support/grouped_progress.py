"""Progress in the log of a job that works on several tasks."""

import threading
from collections import defaultdict

import click

from loopwright.cli import say
from loopwright.models.tasks import Task
from loopwright.stages.progress import Progress
from loopwright.text.console import log_group


class GroupedProgress(Progress):
    """Each task's steps as one group. Groups cannot overlap, so it is printed when the attempt ends."""

    def __init__(self) -> None:
        super().__init__(say)
        self._steps: dict[str, list[str]] = defaultdict(list)
        self._lock = threading.Lock()

    def step(self, task: Task, text: str) -> None:
        with self._lock:
            self._steps[task.id].append(text)

    def finished(self, task: Task) -> None:
        with self._lock:
            click.echo(log_group(f"{task.name}: {task.title}", self._steps.pop(task.id, [])), err=True)
