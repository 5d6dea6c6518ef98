"""Let the loop attempt past fixes. Each attempt is ad hoc work: reserved, booked, and never published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from loopwright.analysis.model_costs import maker_of
from loopwright.errors import Cancelled, LoopError
from loopwright.models.config import Config
from loopwright.models.tasks import Task
from loopwright.policy import budget
from loopwright.policy.mode import Mode
from loopwright.replay.figures import Arm, ScoredAttempt
from loopwright.replay.hidden_tests import Examiner, ReplayCase, Score
from loopwright.stages.context import Context
from loopwright.stages.make.change import make_change
from loopwright.stages.settle.close_claim import ClosedClaim
from loopwright.stages.submit import AdHoc, ad_hoc_task, submit


@dataclass
class Replay:
    attempts: list[ScoredAttempt] = field(default_factory=list)
    usd: float = 0.0
    """All that was spent, including on an attempt that came to no score."""
    held: str | None = None
    """Why it stopped early, when nothing is wrong."""
    error: LoopError | None = None


def task_for(title: str = "", body: str = "") -> Task:
    return ad_hoc_task("replay", title, body).replace(kind="change")


def most_usd(config: Config, attempts: int) -> float:
    return budget.rounded(attempts * budget.reservation(config, task_for()).usd)


def replay(
    context: Context, examiner: Examiner, cases: Sequence[ReplayCase], arms: Mapping[Arm, str]
) -> Replay:
    """Attempt each case. `arms` gives each arm's prompts, and they take turns so that a stop leaves pairs."""
    done = Replay()
    # As a trial, it is held to the configuration that was agreed to, and commits no STATE.md to main.
    trial = replace(context, mode=Mode.TRIAL, config=examiner.config)
    try:
        for case, arm in product(cases, arms):
            task = task_for(case.fix.title, case.fix.body)
            if obstacle := _obstacle(context, examiner.config, task):
                return replace(done, held=obstacle)
            context.say(f"{task.id}: {case.fix.commit[:8]}, with the {arm} harness")
            submitted = submit(replace(trial, harness=arms[arm]), AdHoc(task, make_change, case.fix.parent))
            if closed := submitted.closed:
                done.usd = budget.rounded(done.usd + closed.booked.usd)
            submitted.raise_on_error()
            if context.stop.is_set() or not closed:
                raise Cancelled
            done.attempts.append(_scored(case, arm, closed, examiner.score(case, closed.patch)))
    except Cancelled:
        done.held = "it was interrupted"
    except LoopError as error:
        done.error = error
    return done


def _obstacle(context: Context, agreed: Config, task: Task) -> str | None:
    if context.stop.is_set():
        raise Cancelled
    if context.rules().config != agreed:
        return "loop.yaml has changed since the cases were found"
    return next(budget.shortfalls(context.store.read().state, agreed, task, context.clock()), None)


def _scored(case: ReplayCase, arm: Arm, closed: ClosedClaim, score: Score) -> ScoredAttempt:
    checked = closed.results.checked
    return ScoredAttempt(
        commit=case.fix.commit,
        arm=arm,
        task=closed.booked.task,
        solved=score.solved,
        still_red=score.still_red,
        broken=score.broken,
        outcome=closed.judgement.outcome,
        reason=closed.judgement.reason,
        approved=checked.is_approved if checked and checked.review else None,
        usd=closed.booked.usd,
        model=maker_of(closed.booked),
    )
