"""GitHub as a forge."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, PullState, Ticket
from loopwright.documents.state import Intent, Pull, Run, Task, TaskRecord
from loopwright.errors import LoopError
from loopwright.forge.github import checks, listings, pulls, tickets, turns
from loopwright.forge.github.access import Access
from loopwright.forge.github.api import Api, Refused
from loopwright.forge.laptop_runs import LaptopRuns, is_on_laptop
from loopwright.state.store import STATE_BRANCH
from loopwright.workspace.mirror import Mirror, Token


class GitHubForge:
    def __init__(self, repo: str, environ: Mapping[str, str], folder: Path, shallow: bool = False) -> None:
        self.name = repo
        self._access = Access(repo, environ)
        self._environ = environ
        self._api = Api(self._access.api_url, repo, self._access.token)
        self.mirror = Mirror(folder / "mirror.git", self._access.remote, self._access.token, shallow)
        self.runs = LaptopRuns(folder / "runs")

    @cached_property
    def _publishing_token(self) -> Token:
        return self._access.publishing_token()

    @cached_property
    def _default_branch(self) -> str:
        if branch := self.mirror.default_branch():
            return branch
        raise LoopError(f"{self.name} has no commits.", "Push a first commit to it.")

    def default_branch(self) -> str:
        return self._default_branch

    def tickets(self) -> list[Ticket]:
        return tickets.labelled(self._api)

    def ticket(self, number: int, approval: str) -> Ticket:
        starter = self._environ.get("GITHUB_ACTOR") or listings.login(
            self._api.graphql("query { viewer { login } }", "issues: read")["viewer"]
        )
        return tickets.numbered(self._api, number, approval, starter)

    def branch_checks(self) -> BranchChecks | None:
        return checks.branch_checks(self._api, self.default_branch())

    def open_pulls(self) -> list[PullRequest]:
        return listings.open_pulls(self._api)

    def open_issues(self) -> list[Issue]:
        return listings.open_issues(self._api)

    def merges(self, since: datetime) -> list[Merge]:
        return listings.merges(self._api, since)

    def is_running(self, run: Run) -> bool:
        if is_on_laptop(run):
            return self.runs.is_running(run)
        try:
            attempt = self._api.rest("GET", f"actions/runs/{run.id}/attempts/{run.attempt}", "actions: read")
        except Refused as refusal:
            return refusal.status != 404
        return bool(attempt["status"] != "completed")

    def saved_artifacts(self, run: Run, task_id: str, scratch: Path) -> Path:
        return self.runs.artifacts(run) if is_on_laptop(run) else scratch

    def pull_state(self, task: Task, pull: Pull, head: str) -> PullState:
        return pulls.pull_state(self._api, pull)

    def push_work(self, branch: str, commit: str | None, expected: str | None) -> bool:
        return self.mirror.push(branch, commit, expected, self._publishing_token)

    def open_pull(self, task: Task, intent: Intent) -> Pull:
        publisher = Api(self._access.api_url, self.name, self._publishing_token)
        pull = pulls.open_pull(publisher, task, intent, self.default_branch())
        pulls.report_verdict(self._api, intent, pull)
        return pull

    def announce(self, record: TaskRecord, account: str) -> None:
        if record.task.number:
            turns.announce(self._api, record.task.number, record, account)

    def dispatch(self, inputs: Mapping[str, str]) -> None:
        workflow = self._environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].rpartition("/")[2]
        body = {"ref": self.default_branch(), "inputs": dict(inputs)}
        try:
            self._api.rest("POST", f"actions/workflows/{quote(workflow)}/dispatches", "actions: write", body)
        except Refused as refusal:
            if refusal.status != 422:
                raise
            fix = f"Declare `workflow_dispatch` in {workflow}, with the inputs {', '.join(inputs)}."
            raise LoopError(refusal.cause, fix) from None

    def show_command(self, path: str) -> str:
        return f"git fetch origin {STATE_BRANCH} && git show FETCH_HEAD:{path}"
