"""What loops read of GitHub."""

from collections.abc import Callable
from datetime import datetime

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, Ticket
from loopwright.forge.github import checks, listings, tickets
from loopwright.forge.github.api import Api


class GitHubFacts:
    def __init__(self, api: Api, default_branch: Callable[[], str], starter: str | None) -> None:
        self._api = api
        self._default_branch = default_branch
        self._starter = starter

    def tickets(self) -> list[Ticket]:
        return tickets.labelled(self._api)

    def ticket(self, number: int, approval: str) -> Ticket:
        starter = self._starter or listings.login(
            self._api.graphql("query { viewer { login } }", "issues: read")["viewer"]
        )
        return tickets.numbered(self._api, number, approval, starter)

    def branch_checks(self) -> BranchChecks | None:
        return checks.branch_checks(self._api, self._default_branch())

    def open_pulls(self) -> list[PullRequest]:
        return listings.open_pulls(self._api)

    def open_issues(self) -> list[Issue]:
        return listings.open_issues(self._api)

    def merges(self, since: datetime) -> list[Merge]:
        return listings.merges(self._api, since)
