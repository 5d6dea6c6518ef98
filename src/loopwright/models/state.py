"""state.json: all that one tick leaves for the next."""

from typing import Literal

from pydantic import AwareDatetime

from loopwright.models.base import Sha, StrictModel, TaskId, Usd
from loopwright.models.checks import OwnCheck
from loopwright.models.findings import Dismissal, LoopRecord
from loopwright.models.forge_actions import ForgeAction
from loopwright.models.goals import GoalProgress
from loopwright.models.pulls import Publication, Pull, RecentMerge
from loopwright.models.reasons import NoteCode
from loopwright.models.replies import Answer, Design, Wording
from loopwright.models.reproductions import Reproduction
from loopwright.models.schedules import Answered, Schedule
from loopwright.models.tasks import Quote, Remark, Task

STATE_VERSION = 1
ALL_LOOPS = "all"

Status = Literal["queued", "working", "review", "blocked", "done"]
Step = Literal["design", "rework", "reprove"]
Outcome = Literal[
    "accepted",
    "answered",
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


class Run(StrictModel):
    """One attempt of a workflow run, or one tick of a `loopwright run` process."""

    id: str
    attempt: int = 1
    url: str | None = None


class Lease(StrictModel):
    run: Run
    deadline: AwareDatetime


class Claim(StrictModel):
    """One run's right to make one attempt, with the money and the time reserved for it."""

    id: str
    lease: Lease
    at: AwareDatetime
    rules: Sha
    """The default branch's commit, whose configuration holds."""
    base: Sha
    onto: Sha | None = None
    """The work branch's commit, when there is one to carry on from."""
    usd: Usd
    checker_usd: Usd
    """The part of `usd` that the designer and the maker may not touch."""
    minutes: int
    """The runner minutes reserved for make and check together."""
    trial: bool = False
    """Its spend is booked, and nothing else comes of it."""
    external: bool = False
    """The maker and the checker work outside the run, in a Claude Code session."""


class Attempt(StrictModel):
    at: AwareDatetime
    outcome: Outcome
    reason: str
    detail: str = ""
    """The output or objections that the next attempt should see."""
    approach: str = ""
    usd: Usd
    patch_sha256: str | None = None
    failure: str | None = None
    """A digest that is the same for the same error."""
    run_url: str | None = None
    failed_checks: list[OwnCheck] = []
    """The checker's own checks that refused the patch. They run again on the next one."""


class KeptPatch(StrictModel):
    sha256: str
    outcome: Outcome
    """Of the attempt that made it."""


class GateClearance(StrictModel):
    """A writer's yes to one patch that the denylist or the file count refuses."""

    by: str
    patch: str
    """A digest of the patch's lines, which holds on a later base too."""


class TaskRecord(StrictModel):
    task: Task
    status: Status = "queued"
    since: AwareDatetime
    note: str = ""
    """Why it has this status."""
    note_code: NoteCode | None = None
    """`note` as a code."""
    step: Step = "design"
    """Where the next attempt starts: with the designer, the maker, or the proof of what there is."""
    round: int = 1
    first_round: int = 1
    """The round that its latest approval started."""
    attempts: list[Attempt] = []
    """The attempts of this round."""
    blocked_by: Attempt | None = None
    """The attempt that a person has replied to, such as one that asked a question."""
    usd: Usd = 0.0
    remarks: list[Remark] = []
    heard: list[str] = []
    """The ids of all comments that have been read, whether or not they asked for anything."""
    quotes: list[Quote] = []
    """The rest of its thread, and the issues that it links to."""
    withheld: list[str] = []
    """For the person: what `quotes` leaves out."""
    rivals: list[str] = []
    """The other people's pull requests and assignments that it has stood down for. Each stops it once."""
    clearance: GateClearance | None = None
    held_by: str | None = None
    """Whose comment held the merge, as the first release stored it. Comments are now read at each merge."""
    design: Design | None = None
    summary: str = ""
    """The maker's summary of the patch that is kept or published."""
    wording: Wording = Wording()
    answer: Answer | None = None
    progress: GoalProgress | None = None
    """How far its goal has come."""
    reproduction: Reproduction | None = None
    claim: Claim | None = None
    intent: Publication | None = None
    pull: Pull | None = None
    patch_kept: bool = False
    """Whether `patches/` holds a patch for this task."""
    kept: KeptPatch | None = None
    """Which patch that is, while there is one."""
    delivery: Lease | None = None
    """The run that is to bring the forge up to date with this record, until it has done so."""
    told: str | None = None
    """The status and round that people were last notified of."""

    @property
    def open_pull(self) -> Pull | None:
        return self.pull if self.pull and self.pull.state == "open" else None


class Spent(StrictModel):
    usd: Usd = 0.0
    runs: int = 0
    minutes: int = 0

    def __add__(self, other: "Spent") -> "Spent":
        usd = round(self.usd + other.usd, 8)
        return Spent(usd=usd, runs=self.runs + other.runs, minutes=self.minutes + other.minutes)


class Pause(StrictModel):
    at: AwareDatetime
    reason: str
    merging_only: bool = False
    """The loop goes on at L2."""


class Trouble(StrictModel):
    """An infrastructure error that has ended attempts, and the wait before the next one."""

    loop: str
    tasks: list[TaskId]
    """The tasks that have met it. With more than one, it holds all of the loop's tasks."""
    cause: str
    fix: str
    runs: int
    """How many ticks it has ended attempts in."""
    last_run: Run
    rules: str
    """A digest of the configuration under which it last happened."""
    until: AwareDatetime | None = None


class PendingAction(StrictModel):
    """A small write to the forge that is recorded, and not yet known to be done."""

    action: ForgeAction
    loop: str
    since: AwareDatetime
    lease: Lease


class State(StrictModel):
    """Loopwright's memory between ticks."""

    version: Literal[1] = 1
    tasks: dict[TaskId, TaskRecord] = {}
    loops: dict[str, LoopRecord] = {}
    spend: dict[str, dict[str, Spent]] = {}
    """What is booked, by UTC day and loop, for this month and the last."""
    pauses: dict[str, Pause] = {}
    """By loop, or under `all`."""
    pause_label: str | None = None
    """The issue that had the kill switch's label at the last tick."""
    failing: dict[str, int] = {}
    """By loop: how many of its tasks in a row have been blocked by their failures."""
    troubles: list[Trouble] = []
    actions: list[PendingAction] = []
    landed: list[RecentMerge] = []
    schedules: list[Schedule] = []
    answers: dict[TaskId, Answered] = {}
    """By task: the answer before the one that is being worked on."""
    dismissals: dict[str, Dismissal] = {}
    """By the finding's key."""
    commands: dict[str, AwareDatetime] = {}
    """When each recent `/loopwright` comment was acted on, by its id."""

    def with_record(self, record: TaskRecord) -> "State":
        return self.replace(tasks={**self.tasks, record.task.id: record})
