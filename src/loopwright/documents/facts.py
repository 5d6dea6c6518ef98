"""What a forge says about the repository now."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from loopwright.documents.pulls import PullState
from loopwright.documents.tasks import USUAL_PRIORITY, Remark

MAX_TASK_CHARACTERS = 100_000


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["passed", "failed", "pending", "skipped", "cancelled", "awaiting-approval"]
    url: str | None = None


@dataclass(frozen=True)
class BranchChecks:
    """The checks of the default branch's newest commit that has finished any."""

    branch: str
    commit: str
    checks: tuple[Check, ...]


@dataclass(frozen=True, kw_only=True)
class Item:
    number: int
    title: str
    url: str
    author: str
    by_bot: bool = False
    created: datetime
    updated: datetime


@dataclass(frozen=True, kw_only=True)
class PullRequest(Item):
    draft: bool = False
    conflicted: bool = False
    review: Literal["approved", "changes-requested"] | None = None
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Issue(Item):
    answered: bool = False
    """A maintainer wrote it, or a person other than its author has replied."""


@dataclass(frozen=True, kw_only=True)
class Merge(Item):
    merged: datetime


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """An issue or task file that asks for work, or that the loop has a hand in."""

    id: str
    title: str
    body: str
    number: int | None = None
    url: str | None = None
    approval: str | None = None
    """Identifies the act of queueing it. None when nobody is asking now."""
    approved_by: str = ""
    priority: int = USUAL_PRIORITY
    problem: str | None = None
    """Why the request cannot be taken up, and what to do."""


@dataclass(frozen=True, kw_only=True)
class PullView:
    """One of the loop's own pull requests, as it stands."""

    state: PullState
    head: str
    base_branch: str
    merge_commit: str | None = None
    body: str = ""
    draft: bool = False
    conflicted: bool = False
    labels: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    changes_requested: bool = False
    unresolved_threads: bool = False
    review_required: bool = False
    merge_queue: bool = False
    signatures_required: bool = False


@dataclass(frozen=True, kw_only=True)
class News:
    """What has happened around a task since it was last looked at."""

    pull: PullView | None = None
    read: tuple[str, ...] = ()
    """The ids of all comments that are new, whoever wrote them."""
    remarks: tuple[Remark, ...] = ()
    """Those of them by people who may steer."""
    body: str | None = None
    """The issue's text, if such a person was the last to edit it."""
    is_withdrawn: bool = False
    """Its issue is closed or gone."""
