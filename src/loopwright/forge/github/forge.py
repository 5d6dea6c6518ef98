"""GitHub as a forge."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from loopwright.errors import LoopError
from loopwright.forge.github import (
    comments,
    issue_status,
    pulls,
    reminders,
    review_threads,
    runs,
    screenshots,
    task_updates,
    tickets,
)
from loopwright.forge.github.access import Access
from loopwright.forge.github.api import Api
from loopwright.forge.github.facts import GitHubFacts
from loopwright.forge.github.threads import MOST_LINKED, linked_numbers
from loopwright.forge.local_runs import LocalRuns, is_local_run
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.forge_actions import (
    AddLabels,
    ForgeAction,
    PostComment,
    React,
    Remind,
    ReplyInThread,
    RequestReview,
    Rerun,
)
from loopwright.models.paths import WAKE_CALLER
from loopwright.models.pulls import Publication, Pull
from loopwright.models.state import Run, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy.budget import day_of
from loopwright.workspace.mirror import Mirror, Token


class GitHubForge:
    is_local = False

    def __init__(self, repo: str, environ: Mapping[str, str], folder: Path, shallow: bool = False) -> None:
        self.name = repo
        self._access = Access(repo, environ)
        self._environ = environ
        self.api = Api(self._access.api_url, repo, self._access.token)
        self.mirror = Mirror(folder / "mirror.git", self._access.remote, self._access.token, shallow)
        self.facts = GitHubFacts(self.api, self.default_branch, environ.get("GITHUB_ACTOR"))
        self.runs = LocalRuns(folder / "runs")

    @property
    def publishes_as_itself(self) -> bool:
        """Whether its pushes start CI. Outside Actions the token is a person's or an App's."""
        return self._access.has_publisher or self._environ.get("GITHUB_ACTIONS") != "true"

    @cached_property
    def _publishing_token(self) -> Token:
        return self._access.publishing_token()

    @cached_property
    def _publisher(self) -> Api:
        return Api(self._access.api_url, self.name, self._publishing_token)

    @cached_property
    def _default_branch(self) -> str:
        if branch := self.mirror.default_branch():
            return branch
        raise LoopError(f"{self.name} has no commits.", "Push a first commit to it.")

    def default_branch(self) -> str:
        return self._default_branch

    def pause_label(self) -> str | None:
        return tickets.pause_label(self.api)

    def is_running(self, run: Run) -> bool:
        return self.runs.is_running(run) if is_local_run(run) else runs.is_running(self.api, run)

    def jobs_started(self, now: datetime) -> int:
        if not (caller := self._environ.get("GITHUB_WORKFLOW_REF")):
            return 0
        return sum(runs.started_on(self.api, each, day_of(now)) for each in (caller, WAKE_CALLER))

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        if is_local_run(run):
            return self.runs.artifacts(run)
        runs.save_artifacts(self.api, run, task_id, scratch)
        return scratch

    def task_updates(self, records: Sequence[TaskRecord], head: str) -> dict[str, TaskUpdates]:
        return task_updates.read_updates(self.api, records)

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        return self.mirror.push(branch, commit, expected, self._publishing_token)

    def open_pull(self, record: TaskRecord, intent: Publication) -> Pull:
        task = record.task
        if task.theirs:
            comments.note(self.api, task.theirs.number, "turn", intent.body)
            return intent.as_pull(task.url or "", task.theirs.number)
        pull = pulls.open_pull(self._publisher, record, intent, task.target or self.default_branch())
        pulls.report_verdict(self.api, intent, pull)
        review_threads.answer(self.api, record, intent)
        return pull

    def close_pull(self, pull: Pull, markdown: str) -> None:
        if pull.number:
            comments.note(self.api, pull.number, "closed", markdown)
            pulls.close(self._publisher, pull.number)

    def screenshots(self, record: TaskRecord, addresses: Sequence[str]) -> dict[str, bytes]:
        own = (record.task.number, record.pull.number if record.pull else None)
        numbers = [*filter(None, own), *linked_numbers(record, self.name)[:MOST_LINKED]]
        return screenshots.download(self.api, numbers, addresses)

    def our_comment(self, number: int, subject: str) -> str | None:
        page = comments.find_target(self.api, number, subject)
        return str(page.ours["body"]).partition("\n")[2] if page and page.ours else None

    def description(self, pull: Pull, view: PullView) -> str:
        return view.body

    def note_on_pull(self, pull: Pull, subject: str, markdown: str) -> None:
        if pull.number:
            comments.note(self.api, pull.number, subject, markdown)

    def announce(self, record: TaskRecord, comment: str, needs_help: bool) -> None:
        if not record.task.theirs or record.status == "blocked":
            issue_status.announce(self.api, record, comment, needs_help)

    def merge(self, task: Task, pull: Pull) -> None:
        pulls.merge(self._publisher, task, pull, task.target or self.default_branch())

    def perform(self, action: ForgeAction) -> None:
        match action:
            case Rerun(run_id):
                runs.rerun_once(self.api, run_id)
            case AddLabels(number, labels):
                self.api.rest("POST", f"issues/{number}/labels", "issues: write", {"labels": list(labels)})
            case PostComment(number, subject, markdown):
                comments.note(self.api, number, subject, markdown)
            case ReplyInThread(thread, subject, markdown):
                review_threads.reply_once(self.api, thread, subject, markdown)
            case Remind(subject, title, markdown):
                reminders.open_once(self.api, subject, title, markdown)
            case React(comment):
                comments.react(self.api, comment)
            case RequestReview(number, reviewer):
                pulls.request_review(self.api, number, reviewer)

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        runs.dispatch(self.api, self._environ.get("GITHUB_WORKFLOW_REF", ""), self.default_branch(), inputs)

    def show_command(self, path: str) -> str:
        return f"git fetch origin {STATE_BRANCH} && git show FETCH_HEAD:{path}"

    def file_ticket(self, title: str, body: str) -> str:
        return tickets.file(self.api, title, body)

    def post_feedback(self, record: TaskRecord, on: Literal["issue", "pull"], text: str) -> None:
        numbers = [record.task.number, record.open_pull.number if record.open_pull else None]
        if not (number := next(filter(None, numbers if on == "issue" else reversed(numbers)), None)):
            raise LoopError(
                f"{record.task.name} has no issue or pull request to comment on.", "File an issue."
            )
        self.api.rest("POST", f"issues/{number}/comments", "issues: write", {"body": text})
