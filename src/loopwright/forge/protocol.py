"""What the stages ask of a forge."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol

from loopwright.forge.facts import Facts
from loopwright.forge.local_runs import LocalRuns
from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.forge_actions import ForgeAction
from loopwright.models.pulls import Publication, Pull
from loopwright.models.state import Run, TaskRecord
from loopwright.models.tasks import Task
from loopwright.workspace.mirror import Mirror


class Forge(Protocol):
    """Where tasks come from and pull requests go. Every write that a stage makes is safe to repeat."""

    name: str
    mirror: Mirror
    runs: LocalRuns
    """The runs that are started on this machine."""
    is_local: bool
    """Whether it is the person's own clone, with no service behind it that runs loops or holds secrets."""

    @property
    def facts(self) -> Facts: ...

    @property
    def publishes_as_itself(self) -> bool:
        """Whether it has an identity whose pull requests and merges start CI."""

    def default_branch(self) -> str: ...

    def pause_label(self) -> str | None:
        """The name of an open issue that holds the kill switch's label."""

    def is_running(self, run: Run) -> bool:
        """False only when the run has surely ended."""

    def jobs_started(self, now: datetime) -> int:
        """How many plan and wake jobs have had a runner in this UTC day. Only a workflow run knows."""

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        """A folder with whatever an ended run saved of a task. It may use `scratch` for that."""

    def task_updates(self, records: Sequence[TaskRecord], head: str) -> dict[str, TaskUpdates]:
        """What has happened to each task. `head` is the default branch's commit."""

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        """As `Mirror.push`, by whoever publishes."""

    def open_pull(self, record: TaskRecord, intent: Publication) -> Pull:
        """Open the pull request of the task's branch, or bring the open one up to date."""

    def close_pull(self, pull: Pull, markdown: str) -> None:
        """Close one of our pull requests, with a comment that says why."""

    def screenshots(self, record: TaskRecord, addresses: Sequence[str]) -> dict[str, bytes]:
        """The images at those of the addresses that were uploaded to the task's threads."""

    def our_comment(self, number: int, subject: str) -> str | None: ...

    def description(self, pull: Pull, view: PullView) -> str:
        """The pull request's description as it stands, in Markdown."""

    def note_on_pull(self, pull: Pull, subject: str, markdown: str) -> None: ...

    def announce(self, record: TaskRecord, comment: str, needs_help: bool) -> None:
        """Show whose turn it is. `needs_help` says that the task is blocked, or keeps meeting an error."""

    def merge(self, task: Task, pull: Pull) -> None:
        """Merge the pull request, if its head is still `pull.commit`."""

    def perform(self, action: ForgeAction) -> None: ...

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        """Start the next tick."""

    def show_command(self, path: str) -> str:
        """A shell command that prints a file of the state branch in a person's clone."""

    def file_ticket(self, title: str, body: str) -> str:
        """For a person: file and queue a task. Returns where it is."""

    def post_feedback(self, record: TaskRecord, on: Literal["issue", "pull"], text: str) -> None:
        """For a person: say something about a task, in their own name."""
