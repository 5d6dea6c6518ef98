"""state.json: all that one tick leaves for the next."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.documents.base import Commit, Document, TaskId, Usd

STATE_VERSION = 1

Status = Literal["queued", "working", "review", "blocked", "done"]
Rank = Literal["high", "watch", "noise"]
Outcome = Literal[
    "accepted",
    "failed",
    "suspect",
    "rejected",
    "stopped",
    "gave-up",
    "escalated",
    "conflicted",
    "trouble",
    "lost",
    "cancelled",
    "tried",
]


class Task(Document):
    """A piece of work, in the words that a person approved."""

    id: TaskId
    loop: str
    title: str
    body: str
    number: int | None = None
    """The issue that it came from."""
    url: str | None = None
    approved_by: str
    approval: str
    """Differs whenever a person approves the task anew."""

    @property
    def branch(self) -> str:
        return f"agent/{self.id}"

    @property
    def name(self) -> str:
        return f"#{self.number}" if self.number else self.id


class Run(Document):
    """One attempt of a workflow run, or one `loopwright run` process."""

    id: str
    attempt: int = 1
    url: str | None = None


class Lease(Document):
    run: Run
    deadline: AwareDatetime


class Claim(Document):
    """One run's right to make one attempt, with the money reserved for it."""

    id: str
    lease: Lease
    at: AwareDatetime
    base: Commit
    usd: Usd
    checker_usd: Usd
    """The part of `usd` that the designer and the maker may not touch."""
    trial: bool = False
    """Made to try a configuration out: its spend is booked and nothing is published."""


class Attempt(Document):
    at: AwareDatetime
    outcome: Outcome
    reason: str
    detail: str = ""
    """The output or objections that the next attempt should see."""
    approach: str = ""
    usd: Usd
    patch_sha256: str | None = None
    run_url: str | None = None


class Intent(Document):
    """A pull request that is decided and paid for. Its patch is in `patches/`."""

    base: Commit
    commit: Commit
    at: AwareDatetime
    message: str
    title: str
    body: str
    draft: bool
    verdict: str


class Pull(Document):
    commit: Commit
    """The last commit that the loop pushed."""
    number: int | None = None
    url: str
    merged: bool = False


class TaskRecord(Document):
    task: Task
    status: Status = "queued"
    since: AwareDatetime
    note: str = ""
    """Why it has this status."""
    attempts: list[Attempt] = []
    usd: Usd = 0.0
    claim: Claim | None = None
    intent: Intent | None = None
    pull: Pull | None = None
    patch_kept: bool = False
    """Whether `patches/` holds a patch for this task."""
    delivery: Lease | None = None
    """Set while the forge does not yet show this record: the run that is to bring it up to date."""


class Finding(Document):
    key: str
    """The same for as long as the subject is."""
    rank: Rank
    name: str
    title: str
    why: str
    url: str | None = None


class LoopRecord(Document):
    last_run: AwareDatetime
    since: AwareDatetime | None = None
    """The last run in an earlier slot of the cadence."""
    findings: list[Finding] = []


class State(Document):
    """Loopwright's memory between ticks."""

    version: Literal[1] = 1
    tasks: dict[TaskId, TaskRecord] = {}
    loops: dict[str, LoopRecord] = {}
    spend: dict[str, dict[str, Usd]] = {}
    """Booked dollars by UTC day and loop, for this month and the last."""

    def with_record(self, record: TaskRecord) -> "State":
        return self.but(tasks={**self.tasks, record.task.id: record})

    def without(self, task_id: str) -> "State":
        return self.but(tasks={key: record for key, record in self.tasks.items() if key != task_id})
