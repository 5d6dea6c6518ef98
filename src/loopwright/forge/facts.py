"""What loops may read of a forge."""

from datetime import datetime
from typing import Protocol

from loopwright.analysis.logs import Excerpt
from loopwright.models.facts import (
    Alert,
    BranchChecks,
    CheckedCommit,
    CiJob,
    Issue,
    Label,
    Merge,
    OptIn,
    PullRequest,
    Ticket,
)


class Facts(Protocol):
    def forget(self) -> None:
        """The loops of one tick share what has been read. This starts a new tick."""

    def tickets(self) -> list[Ticket]:
        """Everything that asks for work, or that the loop has a hand in."""

    def ticket(self, number: int, approval: str) -> Ticket:
        """An issue, as approved by whoever started this run."""

    def default_branch(self) -> str: ...

    def branch_checks(self) -> BranchChecks | None: ...

    def history(self, tip: str) -> list[CheckedCommit]:
        """A branch's latest commits, newest first."""

    def log(self, job: CiJob) -> Excerpt | None:
        """None when it is gone."""

    def open_pulls(self) -> list[PullRequest]: ...

    def opt_in(self, number: int, label: str) -> OptIn | None:
        """None unless a person with write permission put the label on the pull request."""

    def open_issues(self) -> list[Issue]: ...

    def closed_issues(self) -> list[Issue]:
        """The latest few."""

    def merges(self, since: datetime) -> list[Merge]: ...

    def labels(self) -> list[Label]: ...

    def alerts(self) -> list[Alert]:
        """There are none without the permission to read them."""

    def tags(self) -> dict[str, str]:
        """The commit of each tag, or of the latest hundred."""
