"""What loops may read of a forge."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import Protocol

from loopwright.analysis.logs import Excerpt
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


class Facts(Protocol):
    def forget(self) -> None:
        """Drop what has been read. The loops of one tick share their reads, and this starts a new tick."""

    def tickets(self) -> list[Ticket]:
        """Everything that asks for work, or that the loop is working on."""

    def ticket(self, number: int, approval: str) -> Ticket:
        """An issue, as approved by whoever started this run."""

    def starter(self) -> str:
        """The login of whoever started this run. It is empty where there are no logins."""

    def as_last_approved(self, ticket: Ticket) -> Ticket:
        """A ticket that the loop had started on, with its approval if that still holds."""

    def default_branch(self) -> str: ...

    def branch_checks(self) -> BranchChecks | None: ...

    def history(self, tip: str) -> list[CheckedCommit]:
        """A branch's latest commits, newest first."""

    def log(self, job: CiJob) -> Excerpt | None:
        """The excerpt of a job's log, or None if the log is gone."""

    def open_pulls(self) -> list[PullRequest]: ...

    def numbered(self, numbers: Sequence[int]) -> list[IssueOrPull]:
        """The issues and pull requests of these numbers. A pull request is a `PullRequest`."""

    def commands(self, since: datetime, known: Container[str]) -> list[Remark]:
        """Writers' comments with a `/loopwright` command, without those whose id is `known`."""

    def opt_in(self, number: int, label: str) -> OptIn | None:
        """Who opted the pull request in. None unless a person with write permission added the label."""

    def open_issues(self) -> list[Issue]: ...

    def closed_issues(self) -> list[Issue]:
        """The most recently updated closed issues."""

    def merges(self, since: datetime) -> list[Merge]: ...

    def labels(self) -> list[Label]: ...

    def alerts(self) -> list[Alert]:
        """The open Dependabot alerts. There are none without the permission to read them."""

    def tags(self) -> dict[str, str]:
        """The commit of each tag, or of the latest hundred."""
