"""The forge of a plain git repository: task files in, branches out."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, PullState, Ticket
from loopwright.documents.state import Intent, Pull, Run, Task, TaskRecord
from loopwright.errors import LoopError, PatchError
from loopwright.forge.clone import Clone
from loopwright.forge.laptop_runs import LaptopRuns
from loopwright.forge.task_files import read_tickets
from loopwright.state.store import STATE_BRANCH
from loopwright.workspace.mirror import Mirror


class LocalForge:
    def __init__(self, clone: Clone) -> None:
        self.name = clone.root.name
        self.mirror = Mirror(clone.own_folder / "mirror.git", str(clone.git.directory))
        self.runs = LaptopRuns(clone.own_folder / "runs")
        self.reports = clone.own_folder / "reports"
        self._clone = clone

    def default_branch(self) -> str:
        return self._clone.default_branch()

    def tickets(self) -> list[Ticket]:
        return read_tickets(self._clone.root)

    def ticket(self, number: int, approval: str) -> Ticket:
        raise LoopError(
            "A local repository has no issues.", "Add `--repo OWNER/NAME`, or leave `--issue` out."
        )

    def branch_checks(self) -> BranchChecks | None:
        return None

    def open_pulls(self) -> list[PullRequest]:
        return []

    def open_issues(self) -> list[Issue]:
        return []

    def merges(self, since: datetime) -> list[Merge]:
        return []

    def is_running(self, run: Run) -> bool:
        return self.runs.is_running(run)

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        return self.runs.artifacts(run)

    def pull_state(self, task: Task, pull: Pull, head: str) -> PullState:
        """A squash or a rebase leaves the change without the commit."""
        git = self.mirror
        if git.has(pull.commit) and (
            git.is_ancestor(pull.commit, head) or self._is_applied(pull.commit, head)
        ):
            return "merged"
        return "open" if git.tip(task.branch) else "closed"

    def _is_applied(self, commit: str, head: str) -> bool:
        try:
            return not self.mirror.diff(head, self.mirror.apply(head, self.mirror.diff(f"{commit}^", commit)))
        except PatchError:
            return False

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        return self.mirror.push(branch, commit, expected)

    def open_pull(self, task: Task, intent: Intent) -> Pull:
        report = self._write(f"{task.id}.md", f"# {intent.title}\n\n{intent.body}")
        return Pull(commit=intent.commit, url=report)

    def announce(self, record: TaskRecord, account: str) -> None:
        if record.status == "blocked":
            self._write(f"{record.task.id}.md", account)

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        raise LoopError("Only a workflow can start its next tick.", "Use `loopwright run`.")

    def show_command(self, path: str) -> str:
        return f"git show {STATE_BRANCH}:{path}"

    def _write(self, name: str, text: str) -> str:
        self.reports.mkdir(exist_ok=True)
        (self.reports / name).write_text(text, encoding="utf-8")
        return str(self.reports / name)
