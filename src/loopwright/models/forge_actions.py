"""Small things that a loop at L2 does without an agent. Each is recorded first, and safe to repeat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rerun:
    """Run a workflow run's failed jobs for a second time."""

    run_id: int


@dataclass(frozen=True)
class AddLabels:
    number: int
    labels: tuple[str, ...]


@dataclass(frozen=True)
class PostComment:
    """Our one comment on a subject in an issue or pull request, edited in place."""

    number: int
    subject: str
    markdown: str


@dataclass(frozen=True)
class ReplyInThread:
    """Our one reply on a subject in a review thread."""

    thread: str
    subject: str
    markdown: str


@dataclass(frozen=True)
class React:
    """Show that a comment was seen."""

    comment: str


@dataclass(frozen=True)
class RequestReview:
    number: int
    reviewer: str
    """A login, or a team as `org/name`."""


@dataclass(frozen=True)
class Remind:
    """Notify whoever set a reminder. They asked for it, so no level or pause holds it back."""

    subject: str
    title: str
    markdown: str


ForgeAction = Rerun | AddLabels | PostComment | ReplyInThread | React | RequestReview | Remind
