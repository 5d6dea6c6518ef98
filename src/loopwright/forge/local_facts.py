"""What loops can read of a plain git repository, which has no CI, issues or pull requests."""

from datetime import datetime

from loopwright.documents.facts import BranchChecks, Issue, Merge, PullRequest, Ticket
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.task_files import read_tickets


class LocalFacts:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone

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
