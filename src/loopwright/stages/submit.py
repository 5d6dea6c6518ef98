"""The one way in for work from outside a run: a question at the terminal, a replay, or Claude Code's patch.

Each is claimed, made, checked and booked by the ordinary stages, so the caps and the gate hold for it too.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from loopwright.agents.assignment import R
from loopwright.agents.engines import require_engines
from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.reasons import WaitCode
from loopwright.models.replies import Answer, Review
from loopwright.models.results import Made, Stop
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE, Task
from loopwright.policy import budget, levels
from loopwright.policy.mode import Mode
from loopwright.stages.check import check
from loopwright.stages.context import Context, Rules, RunRequest
from loopwright.stages.job import Job
from loopwright.stages.make import Work, make
from loopwright.stages.plan import decide_tick, plan
from loopwright.stages.plan.claim import claimed_by
from loopwright.stages.settle import book_claims, settle
from loopwright.stages.settle.close_claim import ClosedClaim
from loopwright.stages.transaction import commit_state
from loopwright.tasks import claims, transitions


@dataclass(frozen=True)
class AdHoc:
    """Work on a task that is in no queue. It spends from a claim, and is never published."""

    task: Task
    work: Work
    base: str | None = None
    """The commit to work on, if not the default branch's."""


@dataclass(frozen=True)
class External:
    """An attempt at a queued task that agents outside the run have made. It is published if it passes."""

    task_id: str
    work: Work
    review: Review | None
    usd: float
    """What the attempt cost, for the task's own total. The ledger has it already."""


@dataclass(frozen=True)
class Submitted:
    is_claimed: bool = True
    """False when a queued task could not start, so that nothing was done."""
    closed: ClosedClaim | None = None
    """How ad hoc work ended."""
    errors: list[LoopError] = field(default_factory=list)

    def raise_on_error(self) -> None:
        if self.errors:
            raise self.errors[0]


def submit(context: Context, submission: AdHoc | External) -> Submitted:
    """Take one attempt through the stages. Its claim is booked, however the work ends."""
    rules = context.rules()
    if isinstance(submission, AdHoc):
        task_id, review = submission.task.id, None
        _claim_ad_hoc(context, rules, submission)
    else:
        task_id, review = submission.task_id, submission.review
        if not _claim_queued(context, submission):
            return Submitted(is_claimed=False)
    failures = []
    try:
        make(context, task_id, submission.work)
        check(context, task_id, review)
    except LoopError as error:
        failures.append(error)
    finally:
        if isinstance(submission, AdHoc):
            booking = book_claims(context, rules)
            closed, errors = booking.closed.get(task_id), booking.errors
        else:
            closed, errors = None, settle(context, _external_request(task_id)).errors
    return Submitted(closed=closed, errors=failures or errors)


def ad_hoc_task(command: str, title: str, body: str = "") -> Task:
    """A question for the reporter, whose spend is booked under the command's name."""
    key = f"{command}-{secrets.token_hex(4)}"
    return Task(
        id=key, loop=command, kind="report", title=title, body=body, approved_by="the terminal", approval=key
    )


def ask(
    context: Context,
    task: Task,
    reply: type[R],
    keep: Callable[[R], object],
    shown: Mapping[str, object] | None = None,
    instructions: str | None = None,
    base: str | None = None,
) -> Stop | None:
    """Submit a question to the reporter. Returns why there is no reply, if there is none.

    `keep` gets the reply before its cost is booked, so that a failure to book loses nothing that is paid for.
    """

    def work(job: Job, made: Made) -> Made:
        with job.read_only_checkout() as checkout:
            keep(job.run_agent("reporter", reply, checkout, job.claim.usd, shown, instructions=instructions))
        return made.replace(answer=Answer(answer="Given at the terminal."))

    submitted = submit(context, AdHoc(task, work, base))
    submitted.raise_on_error()
    made = submitted.closed.results.made if submitted.closed else None
    return made.stop if made else Stop.cancelled()


def startable(context: Context, task_id: str | None = None) -> tuple[list[TaskRecord], list[str]]:
    """The queued tasks that `External` work could be submitted for now, and why others wait.

    Each record holds the claim that it would get. Nothing is written.
    """
    if levels.is_disabled(context.environ):
        return [], [f"Tasks wait, because {WaitCode.DISABLED.reason(variable=levels.DISABLE)}."]
    context = replace(context, mode=Mode.DRY_RUN)
    transaction = decide_tick(
        context, _external_request(task_id), context.rules(), context.store.read().state
    )
    return claimed_by(context.run, transaction.state), [*transaction.events, *map(str, transaction.errors)]


def _external_request(task_id: str | None) -> RunRequest:
    return RunRequest(ISSUE_QUEUE, task_id=task_id, external=True)


def _claim_queued(context: Context, submission: External) -> bool:
    task_id = submission.task_id

    def add_cost(stored: Stored) -> StateUpdate:
        record = transitions.add_cost(stored.state.tasks[task_id], submission.usd)
        return StateUpdate(stored.state.with_record(record), f"Note what {task_id} cost", context.clock())

    if not plan(context, _external_request(task_id)).tasks:
        return False
    context.store.update(add_cost)
    return True


def _claim_ad_hoc(context: Context, rules: Rules, submission: AdHoc) -> None:
    task, config = submission.task, rules.config
    require_engines(config, context.environ, task.roles)
    start = claims.StartPoint(rules.commit, submission.base or rules.commit)

    def reserve(stored: Stored) -> StateUpdate:
        state, run_at = stored.state, context.run_at()
        disabled = levels.is_disabled(context.environ) and WaitCode.DISABLED.reason(variable=levels.DISABLE)
        shortfall = next(budget.shortfalls(state, config, task, run_at.now), None)
        if obstacle := disabled or levels.pause_on(state, task.loop) or shortfall:
            raise LoopError(f"No model is called, because {obstacle}.", "Lift that, or wait for a new day.")
        record = transitions.create_ad_hoc(task, claims.new_claim(state, config, task, start, run_at))
        return StateUpdate(state.with_record(record), f"Claim {task.id}", run_at.now)

    commit_state(context, config, reserve)
