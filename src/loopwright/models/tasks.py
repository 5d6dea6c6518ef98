"""A piece of work, and what people say about it."""

import re
from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.agents import Role
from loopwright.models.base import Several, Sha, StrictModel, TaskId, Text
from loopwright.models.goals import Goal

USUAL_PRIORITY = 2
TASK_TRAILER, APPROVAL_TRAILER = "Loopwright-Task", "Loopwright-Approval"
ISSUE_QUEUE = "issue-queue"
"""The loop whose tasks people write and approve themselves."""


class TheirPull(StrictModel):
    """Someone else's pull request, on a branch of this repository."""

    number: int
    branch: str
    head: str = ""
    """Its commit when the task was made."""


class IssueReading(StrictModel):
    """How a task's text differs from its issue's source."""

    notes: list[str] = []
    """For the person: what was left out."""
    is_doubtful: bool = False
    """Markup hides a requirement, or may have hidden text from the person who approved it."""


class Headings(StrictModel):
    """A repository's own headings in a task, which count beside the usual ones."""

    criteria: Several[Text] = []
    """Headings that mean the same as `Acceptance criteria`."""
    human_checks: Several[Text] = []
    """Headings that mean the same as `Human checks`."""


class Remark(StrictModel):
    """A comment on a task, by a person with write permission or by a loop."""

    id: str
    on: Literal["issue", "pull"]
    number: int | None = None
    """The issue or pull request where it stands, and where a reply goes."""
    at: AwareDatetime | None = None
    author: str
    text: str
    digest: str | None = None
    """Of its id and its whole source, by which a later edit is noticed."""
    notes: list[str] = []
    """For the person: what `text` leaves out."""
    place: str | None = None
    """The file and line of an inline comment."""
    thread: str | None = None
    by_loop: bool = False
    approves: bool = False
    """It is part of an approving review."""
    round: int = 1
    """The round that deals with it."""

    @property
    def path(self) -> str:
        """The file of an inline comment."""
        return re.sub(r":\d+$", "", self.place or "")


class Quote(StrictModel):
    """A comment or a linked issue that a writer has let in. Agents read it as data, and it asks nothing."""

    id: str
    source: str
    """Who wrote it, and where."""
    text: str
    is_vouched_for: bool = False
    """A writer wrote it, or queued the issue on which it stood. A reply or a link lets it in for less."""


class Request(StrictModel):
    """The comments that a task responds to, beside any other work on their thread."""

    number: int
    remarks: list[Remark]
    about: TaskId | None = None
    """The task whose thread it is."""
    commit: Sha | None = None
    """The pull request's head."""
    from_fork: bool = False


class Task(StrictModel):
    """A piece of work, in the words that a person approved."""

    id: TaskId
    loop: str
    title: str
    body: str
    reading: IssueReading | None = None
    headings: Headings | None = None
    """As loop.yaml named them when the task was queued."""
    kind: Literal["change", "report", "verify", "measure", "reading", "review", "reproduce"] = "change"
    """A change yields a patch, a report yields a model's answer, and `verify` runs the verification alone.
    A reading finds out what comments ask for, and a review judges a person's pull request.
    `measure` runs a goal's commands alone, and `reproduce` tries a bug report that nobody has approved."""
    goal: Goal | None = None
    """With one, a change is made step by step until the goal is reached."""
    request: Request | None = None
    """For a reading or a review."""
    number: int | None = None
    """The issue that it came from."""
    url: str | None = None
    approved_by: str
    approval: str
    """Differs whenever a person approves the task anew, or the facts behind it change."""
    priority: int = USUAL_PRIORITY
    """Lower goes first."""
    target: str | None = None
    """The branch that it is for, when that is not the default branch."""
    theirs: TheirPull | None = None
    """The pull request to add a commit to, in place of opening one."""
    is_for_red_ci: bool = False
    """It exists because CI fails, so a patch that proves nothing has not been seen to fix anything."""
    is_prompt_alone: bool = False
    """Its text is a loop's own prompt, with no facts that other people wrote."""
    choices: list[str] = []
    """For a report: the options that its answer picks from."""

    @property
    def branch(self) -> str:
        return self.theirs.branch if self.theirs else f"agent/{self.id}"

    @property
    def is_from_fork(self) -> bool:
        return bool(self.request and self.request.from_fork)

    @property
    def trailers(self) -> str:
        """Ends its commits' messages. For a task file, they are the only record that outlives the state."""
        is_a_file = self.loop == ISSUE_QUEUE and not self.number
        return f"{TASK_TRAILER}: {self.id}\n" + (
            f"{APPROVAL_TRAILER}: {self.approval}\n" if is_a_file else ""
        )

    @property
    def roles(self) -> tuple[Role, ...]:
        if self.kind == "change":
            return "designer", "maker", "checker"
        if self.kind == "review":
            return ("checker",)
        return ("reporter",) if self.kind in ("report", "reading", "reproduce") else ()

    @property
    def only_reports(self) -> bool:
        """Whether L1 allows it."""
        return self.kind in ("report", "measure", "reproduce")

    @property
    def name(self) -> str:
        thread = self.theirs or self.request
        number = thread.number if thread else self.number
        return f"#{number}" if number else self.id
