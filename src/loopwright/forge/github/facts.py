"""What loops read of GitHub."""

from collections.abc import Callable, Container, Hashable, Sequence
from datetime import datetime
from typing import TypeVar, cast

from loopwright.analysis.logs import Excerpt
from loopwright.forge.github import branches, commands, listings, metadata, opt_ins, people, tickets
from loopwright.forge.github.api import Api
from loopwright.models.facts import (
    Alert,
    BranchChecks,
    CheckedCommit,
    CiJob,
    Issue,
    IssueOrPull,
    Label,
    Merge,
    OptIn,
    PullRequest,
    Ticket,
)
from loopwright.models.tasks import Remark

T = TypeVar("T")


class GitHubFacts:
    def __init__(self, api: Api, default_branch: Callable[[], str], starter: str | None) -> None:
        self._api = api
        self._default_branch = default_branch
        self._starter = starter
        self._recent: dict[Hashable, object] = {}

    def forget(self) -> None:
        self._recent.clear()

    def tickets(self) -> list[Ticket]:
        return tickets.labelled(self._api)

    def ticket(self, number: int, approval: str) -> Ticket:
        return tickets.numbered(self._api, number, approval, self.starter())

    def starter(self) -> str:
        return self._starter or people.login(
            self._api.graphql("query { viewer { login } }", "issues: read")["viewer"]
        )

    def as_last_approved(self, ticket: Ticket) -> Ticket:
        return tickets.as_last_approved(self._api, ticket.number) if ticket.number else ticket

    def default_branch(self) -> str:
        return self._default_branch()

    def branch_checks(self) -> BranchChecks | None:
        commit = next(filter(branches.has_finished_any, self.history(branches.head(self._api))), None)
        return BranchChecks(self._default_branch(), commit.sha, commit.checks) if commit else None

    def history(self, tip: str) -> list[CheckedCommit]:
        return self._shared(branches.history, tip)

    def log(self, job: CiJob) -> Excerpt | None:
        return self._shared(branches.log, job.id)

    def open_pulls(self) -> list[PullRequest]:
        return self._shared(listings.open_pulls)

    def numbered(self, numbers: Sequence[int]) -> list[IssueOrPull]:
        return self._shared(listings.numbered, tuple(numbers))

    def commands(self, since: datetime, known: Container[str]) -> list[Remark]:
        return commands.recent_commands(self._api, since, known)

    def opt_in(self, number: int, label: str) -> OptIn | None:
        return opt_ins.opt_in(self._api, number, label)

    def open_issues(self) -> list[Issue]:
        return self._shared(listings.open_issues)

    def closed_issues(self) -> list[Issue]:
        return self._shared(listings.closed_issues)

    def merges(self, since: datetime) -> list[Merge]:
        return self._shared(listings.merges, since)

    def labels(self) -> list[Label]:
        return self._shared(metadata.labels)

    def alerts(self) -> list[Alert]:
        return self._shared(metadata.alerts)

    def tags(self) -> dict[str, str]:
        return self._shared(metadata.tags)

    def _shared(self, read: Callable[..., T], *arguments: Hashable) -> T:
        """Read once a tick. Tickets and opt-ins, which approve work, are always read afresh."""
        key = (read, arguments)
        if key not in self._recent:
            self._recent[key] = read(self._api, *arguments)
        return cast(T, self._recent[key])
