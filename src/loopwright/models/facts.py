"""What a forge says about the repository now."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from loopwright.models.pulls import PullState
from loopwright.models.tasks import USUAL_PRIORITY, IssueReading, Quote, Remark


@dataclass(frozen=True)
class CiJob:
    """What GitHub Actions knows of one of its own checks."""

    id: int
    run: int
    attempt: int = 1
    event: str = "push"


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["passed", "failed", "pending", "skipped", "cancelled", "awaiting-approval"]
    url: str | None = None
    workflow: str = ""
    job: CiJob | None = None
    finished: datetime | None = None
    is_retired: bool = False
    """Its workflow has been deleted or switched off."""
    is_allowed_to_fail: bool = False
    """It failed in a run that succeeded, as under `continue-on-error`, and so counts as passed."""
    before: tuple["Check", ...] = ()
    """Its earlier results on the same commit, newest first."""


@dataclass(frozen=True)
class BranchChecks:
    """The checks of the default branch's newest commit that has finished any."""

    branch: str
    commit: str
    checks: tuple[Check, ...]


@dataclass(frozen=True, kw_only=True)
class CheckedCommit:
    sha: str
    subject: str
    author: str
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True, kw_only=True)
class IssueOrPull:
    number: int
    title: str
    url: str
    author: str
    by_bot: bool = False
    created: datetime
    updated: datetime
    body: str = ""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PullRequest(IssueOrPull):
    head: str = ""
    branch: str = ""
    base_branch: str = ""
    from_fork: bool = False
    draft: bool = False
    conflicted: bool = False
    review: Literal["approved", "changes-requested"] | None = None
    reviewed: datetime | None = None
    """When that verdict was last given."""
    reviewers: tuple[str, ...] = ()
    """Who is asked for a review."""
    asked: datetime | None = None
    """When a review was last asked for."""
    committed: datetime | None = None
    message: str = ""
    """The message of its last commit."""
    is_untouched: bool = False
    """It has one commit, which its author wrote and GitHub signed."""
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class OptIn:
    """A writer's permission to add commits to a pull request, and what writers' reviews ask for."""

    id: str
    by: str
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Issue(IssueOrPull):
    answered: bool = False
    """A maintainer wrote it, or a person other than its author has replied."""
    assigned: bool = False


@dataclass(frozen=True, kw_only=True)
class Merge(IssueOrPull):
    merged: datetime
    head: str = ""
    branch: str | None = None
    """None when it came from a fork."""
    left_open: tuple[int, ...] = ()
    """The issues that it says it closes, and that are open."""


@dataclass(frozen=True)
class Label:
    name: str
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class Alert:
    number: int
    package: str
    severity: str
    summary: str
    manifest: str
    patched: str | None
    url: str


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """An issue or task file that asks for work, or that the loop is working on."""

    id: str
    title: str
    body: str
    number: int | None = None
    url: str | None = None
    approval: str | None = None
    """Identifies the act of queueing it. None when nobody is asking now."""
    approved_by: str = ""
    reading: IssueReading | None = None
    source: str = ""
    """An issue's body as it was typed."""
    priority: int = USUAL_PRIORITY
    status: str | None = None
    """What its label says, if that is `working`, `review` or `blocked`."""
    problem: str | None = None
    """Why it cannot be queued, and what to do about that."""


@dataclass(frozen=True, kw_only=True)
class PullView:
    """One of the loop's own pull requests, as it stands."""

    state: PullState
    head: str
    base_branch: str
    merge_commit: str | None = None
    title: str = ""
    body: str = ""
    editor: str | None = None
    """A writer who has edited its description."""
    draft: bool = False
    conflicted: bool = False
    labels: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    changes_requested: bool = False
    unresolved_threads: bool = False
    review_required: bool = False
    merge_queue: bool = False
    signatures_required: bool = False

    @property
    def failing(self) -> list[str]:
        return sorted({check.name for check in self.checks if check.state == "failed"})


@dataclass(frozen=True)
class Statement:
    """Something that a writer has said about a task: whole, and as it reads now."""

    id: str
    author: str
    source: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.id} {self.source}".encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Labelling:
    id: str
    by: str
    at: datetime


@dataclass(frozen=True)
class Thread:
    """What else stands on a task's issue and pull request, and on the issues that it links to."""

    approved: tuple[Quote, ...] = ()
    unapproved: tuple[Quote, ...] = ()
    """Written or edited since a writer last labelled the issue or commented."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TaskUpdates:
    """What has happened on a task's issue and pull request since they were last read."""

    pull: PullView | None = None
    read: tuple[str, ...] = ()
    """The ids of all comments that are new, whoever wrote them."""
    remarks: tuple[Remark, ...] = ()
    """The new comments by people with write permission."""
    body: str | None = None
    """The issue's text, if only such people have edited it since it was approved."""
    reading: IssueReading | None = None
    """How `body` differs from its source."""
    statements: tuple[Statement, ...] = ()
    """All that writers have said on the issue and the pull request, whether it was read before or not."""
    thread: Thread = Thread()
    rivals: tuple[str, ...] = ()
    """Other people's open or merged pull requests for its issue, and the people assigned to it."""
    fixed_by: str | None = None
    """Someone else's pull request or commit, if its issue is closed by one."""
    gate_label: Labelling | None = None
    """The latest `gate:approved` on its issue, if it is still on and a writer added it."""
    is_withdrawn: bool = False
    """Its issue is closed or gone."""
    is_partial: bool = False
    """Only the latest comments were read, and an earlier one may hold the merge."""
