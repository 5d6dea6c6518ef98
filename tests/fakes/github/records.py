"""What GitHub remembers."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

ACTIONS = "github-actions[bot]"
SCOPES = ("actions", "checks", "contents", "issues", "pull_requests", "statuses")
LEVELS = (None, "read", "write")


class Refusal(Exception):
    def __init__(self, status, message, *errors):
        super().__init__(message)
        self.status = status
        self.body = {"message": message, "documentation_url": "https://docs.github.com/rest"}
        self.body |= {"status": str(status)} | ({"errors": list(errors)} if errors else {})


def invalid(resource, message):
    return Refusal(422, "Validation Failed", {"resource": resource, "code": "custom", "message": message})


def is_bot(login):
    return login.endswith("[bot]")


def stamp(time):
    return time and f"{time:%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Token:
    login: str
    permissions: dict

    def may(self, scope, level="read"):
        return LEVELS.index(self.permissions.get(scope)) >= LEVELS.index(level)

    def require(self, scope, level="read"):
        if not self.may(scope, level):
            kind = "integration" if is_bot(self.login) else "personal access token"
            raise Refusal(403, f"Resource not accessible by {kind}")


@dataclass
class App:
    id: str
    public_key: str
    login: str
    permissions: dict
    """Empty while it is not installed on the repository."""


@dataclass
class Comment:
    id: int
    author: str
    body: str
    created: datetime
    edits: int = 0
    state: str = "COMMENTED"
    """Of the review that it is, or is part of."""
    edited: datetime | None = None
    minimized: bool = False
    reactions: set = field(default_factory=set)


@dataclass
class Thread:
    id: int
    path: str
    line: int
    comments: list
    resolved: bool = False


@dataclass
class Event:
    id: int
    kind: str
    """Its GraphQL type, such as LabeledEvent."""
    actor: str
    at: datetime
    text: str


@dataclass(kw_only=True)
class Issue:
    number: int
    title: str
    body: str
    author: str
    created: datetime
    updated: datetime
    state: str = "open"
    locked: bool = False
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    edits: list = field(default_factory=list)
    """Of the body, as events, oldest first."""
    closer: Any = None
    """The pull request, or the commit's id, that closed it."""
    scope = "issues"


@dataclass(kw_only=True)
class Pull(Issue):
    head: str
    base: str
    sha: str
    draft: bool = False
    merged: datetime | None = None
    conflicted: bool = False
    examined: bool = True
    """Whether GitHub has looked for conflicts since the base moved."""
    reviews: dict = field(default_factory=dict)
    """Each reviewer's latest state, such as APPROVED."""
    review_bodies: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    merge_commit: str | None = None
    merged_by: str | None = None
    fork: bool = False
    reviewers: list = field(default_factory=list)
    """Who is asked for a review. A name with a slash is a team."""
    closes: list = field(default_factory=list)
    commits: int = 1
    scope = "pull_requests"

    def mergeable(self):
        """None at first: the question starts the search."""
        known, self.examined = self.examined, True
        return not self.conflicted if known else None


@dataclass
class CheckRun:
    id: int
    name: str
    conclusion: str | None
    finished: datetime | None = None
    log: str | None = None


@dataclass
class Suite:
    """One run of a workflow on a commit."""

    id: int
    workflow: str
    runs: list
    conclusion: str | None = None
    event: str = "push"
    attempt: int = 1
    workflow_state: str = "ACTIVE"
    superseded: list = field(default_factory=list)
    """The jobs of earlier attempts, which a commit's rollup leaves out."""


@dataclass
class Commit:
    """What GitHub tells of a commit, when a test does not want git's answer."""

    at: datetime
    message: str = "Change files"
    author: str = "maintainer"
    signed: bool = False
    parents: tuple = ()


@dataclass
class Alert:
    package: str
    severity: str
    summary: str
    patched: str | None = None


@dataclass
class Status:
    state: str
    creator: str
    description: str | None = None
    target_url: str | None = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass
class Request:
    verb: str
    """An HTTP method for REST. Otherwise QUERY, MUTATION, FETCH or PUSH."""
    target: str
    """The path below the repository, the GraphQL document, or the branches pushed."""
    token: Token | None
    body: Any = None
    status: int | None = None

    def __str__(self):
        return f"{self.verb} {self.target}".strip()

    @property
    def writes(self):
        return self.verb not in ("GET", "QUERY", "FETCH")
