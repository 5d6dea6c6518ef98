"""What loops may read of a forge."""

from datetime import datetime
from typing import Protocol

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, Ticket


class Facts(Protocol):
    def tickets(self) -> list[Ticket]:
        """Everything that asks for work, or that the loop has a hand in."""

    def ticket(self, number: int, approval: str) -> Ticket:
        """An issue, as approved by whoever started this run."""

    def branch_checks(self) -> BranchChecks | None: ...

    def open_pulls(self) -> list[PullRequest]: ...

    def open_issues(self) -> list[Issue]: ...

    def merges(self, since: datetime) -> list[Merge]: ...
