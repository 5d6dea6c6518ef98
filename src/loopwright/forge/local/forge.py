"""The forge of a plain git repository: task files in, branches out."""

import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.facts import LocalFacts
from loopwright.forge.local_runs import LocalRuns
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.forge_actions import ForgeAction
from loopwright.models.paths import TASKS_FOLDER
from loopwright.models.pulls import Publication, Pull
from loopwright.models.state import Run, TaskRecord
from loopwright.models.tasks import Remark, Task
from loopwright.text.visible import without_invisibles
from loopwright.workspace.mirror import Mirror


class LocalForge:
    is_local = True
    publishes_as_itself = False

    def __init__(self, clone: Clone) -> None:
        self.name = clone.root.name
        self.mirror = Mirror(clone.own_folder / "mirror.git", str(clone.git.directory))
        self.facts = LocalFacts(clone)
        self.runs = LocalRuns(clone.own_folder / "runs")
        self.reports = clone.own_folder / "reports"
        self._clone = clone

    def default_branch(self) -> str:
        return self._clone.default_branch()

    def pause_label(self) -> str | None:
        return None

    def is_running(self, run: Run) -> bool:
        return self.runs.is_running(run)

    def jobs_started(self, now: datetime) -> int:
        return 0

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        return self.runs.artifacts(run)

    def task_updates(self, records: Sequence[TaskRecord], head: str) -> dict[str, TaskUpdates]:
        return {record.task.id: self._updates(record, head) for record in records}

    def _updates(self, record: TaskRecord, head: str) -> TaskUpdates:
        unread = (
            path for path in sorted(self._feedback(record).glob("*.json")) if path.stem not in record.heard
        )
        remarks = tuple(Remark.model_validate_json(path.read_bytes()) for path in unread)
        view = self._view(record.task, record.open_pull, head) if record.open_pull else None
        return TaskUpdates(pull=view, read=tuple(remark.id for remark in remarks), remarks=remarks)

    def _view(self, task: Task, pull: Pull, head: str) -> PullView:
        git, base_branch = self.mirror, task.target or self.default_branch()
        head, tip = (git.fetch(task.target) if task.target else None) or head, git.fetch(task.branch)
        last = tip or pull.commit
        tree, conflicts = git.merged(head, last) if git.has(last) else (None, [])
        # A squash or a rebase leaves the change without the commit.
        if tree and not conflicts and not git.diff(head, tree):
            landed = last if git.is_ancestor(last, head) else head
            return PullView(state="merged", head=last, base_branch=base_branch, merge_commit=landed)
        state: Literal["open", "closed"] = "open" if tip else "closed"
        return PullView(state=state, head=last, base_branch=base_branch, conflicted=bool(conflicts))

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        return self.mirror.push(branch, commit, expected)

    def open_pull(self, record: TaskRecord, intent: Publication) -> Pull:
        report = self._write(f"{record.task.id}.md", f"# {intent.title}\n\n{intent.body}")
        return intent.as_pull(report)

    def close_pull(self, pull: Pull, markdown: str) -> None:
        self.note_on_pull(pull, "closed", markdown)

    def screenshots(self, record: TaskRecord, addresses: Sequence[str]) -> dict[str, bytes]:
        return {}

    def our_comment(self, number: int, subject: str) -> str | None:
        return None

    def description(self, pull: Pull, view: PullView) -> str:
        report = self.reports / Path(pull.url).name
        return report.read_text(encoding="utf-8", errors="replace") if report.exists() else ""

    def note_on_pull(self, pull: Pull, subject: str, markdown: str) -> None:
        report, heading = self.reports / Path(pull.url).name, f"\n### Note: {subject}\n\n"
        earlier = report.read_text(encoding="utf-8") if report.exists() else ""
        self._write(report.name, earlier.partition(heading)[0] + heading + markdown)

    def announce(self, record: TaskRecord, comment: str, needs_help: bool) -> None:
        if record.status == "blocked":
            self._write(f"{record.task.id}{'.blocked' if record.open_pull else ''}.md", comment)

    def merge(self, task: Task, pull: Pull) -> None:
        git, branch = self.mirror, task.target or self.default_branch()
        head, commit = git.fetch(branch), pull.commit
        if not head or git.fetch(task.branch) != commit:
            raise LoopError(f"{task.branch} is not at the commit that was checked.", "Merge it yourself.")
        if not git.is_ancestor(head, commit):
            tree, conflicts = git.merged(head, commit)
            if conflicts:
                fix = f"Ask for a fix: `loopwright review {task.id} --feedback 'Resolve the conflicts'`."
                raise LoopError(f"{task.branch} conflicts with {branch} in {conflicts[0]}.", fix)
            commit = git.commit(tree, [head, commit], f"Merge {task.branch}\n", datetime.now(UTC))
        self._clone.fast_forward(branch, commit, git)

    def perform(self, action: ForgeAction) -> None:
        raise LoopError("A local repository has no issues or CI to act on.", "Add `--repo OWNER/NAME`.")

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        raise LoopError("Only a workflow can start its next tick.", "Use `loopwright run`.")

    def show_command(self, path: str) -> str:
        return f"git show {STATE_BRANCH}:{path}"

    def file_ticket(self, title: str, body: str) -> str:
        folder = self._clone.root / TASKS_FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        taken = (re.match(r"(?i)task-(\d{1,9})\b", path.name) for path in folder.iterdir())
        path = folder / f"TASK-{max((int(found[1]) for found in taken if found), default=0) + 1}.md"
        with path.open("x", encoding="utf-8") as file:
            # A file notifies nobody, so it needs none of the breaks that keep a name from being a mention.
            file.write(without_invisibles(f"# {title}\n\n{body.strip()}\n"))
        return str(path)

    def post_feedback(self, record: TaskRecord, on: Literal["issue", "pull"], text: str) -> None:
        remark = Remark(id=str(time.time_ns()), on=on, author="the terminal", text=text)
        self._feedback(record).mkdir(parents=True, exist_ok=True)
        partial = self._feedback(record) / f"{remark.id}.partial"
        partial.write_text(remark.model_dump_json(), encoding="utf-8")
        partial.replace(partial.with_suffix(".json"))

    def _feedback(self, record: TaskRecord) -> Path:
        return self._clone.own_folder / "feedback" / record.task.id

    def _write(self, name: str, text: str) -> str:
        self.reports.mkdir(exist_ok=True)
        (self.reports / name).write_text(text, encoding="utf-8")
        return str(self.reports / name)
