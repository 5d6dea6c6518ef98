"""What the stages ask of a forge. Every write is safe to repeat."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Protocol

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, PullState, Ticket
from loopwright.documents.state import Intent, Pull, Run, Task, TaskRecord
from loopwright.workspace.mirror import Mirror


class Facts(Protocol):
    """What loops may read."""

    def tickets(self) -> list[Ticket]:
        """Everything that asks for work, or that the loop has a hand in."""

    def ticket(self, number: int, approval: str) -> Ticket:
        """An issue, as approved by whoever started this run."""

    def branch_checks(self) -> BranchChecks | None: ...

    def open_pulls(self) -> list[PullRequest]: ...

    def open_issues(self) -> list[Issue]: ...

    def merges(self, since: datetime) -> list[Merge]: ...


class Forge(Facts, Protocol):
    name: str
    mirror: Mirror

    def default_branch(self) -> str: ...

    def is_running(self, run: Run) -> bool:
        """False only when the run has surely ended."""

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        """A folder with whatever an ended run saved of a task. It may use `scratch` for that."""

    def pull_state(self, task: Task, pull: Pull, head: str) -> PullState:
        """`head` is the default branch's commit."""

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        """As `Mirror.push`, by whoever publishes."""

    def open_pull(self, task: Task, intent: Intent) -> Pull:
        """Open the pull request of the task's branch, or bring the open one up to date."""

    def announce(self, record: TaskRecord, account: str) -> None:
        """Show whose turn it is."""

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        """Start the next tick."""

    def show_command(self, path: str) -> str:
        """A shell command that prints a file of the state branch in a person's clone."""
