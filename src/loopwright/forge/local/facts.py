"""What loops can read of a plain git repository, which has no CI, issues or pull requests."""

from collections.abc import Container, Sequence
from datetime import datetime

from loopwright.analysis.logs import Excerpt
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.task_files import read_tickets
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


class LocalFacts:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone

    def forget(self) -> None:
        """Nothing is kept."""

    def tickets(self) -> list[Ticket]:
        return read_tickets(self._clone.root)

    def ticket(self, number: int, approval: str) -> Ticket:
        raise LoopError(
            "A local repository has no issues.", "Add `--repo OWNER/NAME`, or leave `--issue` out."
        )

    def starter(self) -> str:
        return ""

    def as_last_approved(self, ticket: Ticket) -> Ticket:
        return ticket

    def default_branch(self) -> str:
        return self._clone.default_branch()

    def tags(self) -> dict[str, str]:
        fields = "--format=%(refname:lstrip=2) %(objectname) %(*objectname)"
        listed = self._clone.git.word("for-each-ref", fields, "refs/tags").splitlines()
        return {words[0]: words[-1] for words in map(str.split, listed)}

    def branch_checks(self) -> BranchChecks | None:
        return None

    def history(self, tip: str) -> list[CheckedCommit]:
        return []

    def log(self, job: CiJob) -> Excerpt | None:
        return None

    def open_pulls(self) -> list[PullRequest]:
        return []

    def numbered(self, numbers: Sequence[int]) -> list[IssueOrPull]:
        return []

    def commands(self, since: datetime, known: Container[str]) -> list[Remark]:
        return []

    def opt_in(self, number: int, label: str) -> OptIn | None:
        return None

    def open_issues(self) -> list[Issue]:
        return []

    def closed_issues(self) -> list[Issue]:
        return []

    def merges(self, since: datetime) -> list[Merge]:
        return []

    def labels(self) -> list[Label]:
        return []

    def alerts(self) -> list[Alert]:
        return []
