"""Let the loop attempt past fixes. Each attempt is an errand: reserved, booked, and never published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from loopwright.agents.harness import Harness
from loopwright.errors import Cancelled, LoopError
from loopwright.models.config import Config
from loopwright.models.results import Made
from loopwright.models.tasks import Task
from loopwright.policy import budget
from loopwright.policy.gate import decide
from loopwright.replay.figures import Arm, ScoredAttempt
from loopwright.replay.hidden_tests import Examiner, ReplayCase, Score
from loopwright.stages.check import examine
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.stages.make.change import make_change
from loopwright.stages.submit import ad_hoc_job, ad_hoc_task
from loopwright.tasks.outcome import AttemptResults, judge
from loopwright.tasks.review import approved_text
from loopwright.workspace.task_changes import authored_changes


@dataclass
class Replay:
    attempts: list[ScoredAttempt] = field(default_factory=list)
    usd: float = 0.0
    """With what an attempt spent that came to no score."""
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
    """`arms` gives the tree that holds each one's harness. They take turns, so that a stop leaves pairs."""
    done = Replay()
    try:
        for case, arm in ((case, arm) for case in cases for arm in arms):
            task = task_for(case.fix.title, case.fix.body)
            if obstacle := _obstacle(context, examiner.config, task):
                return replace(done, held=obstacle)
            context.say(f"{task.id}: {case.fix.commit[:8]}, with the {arm} harness")
            # As a trial, it is held to the configuration that was agreed to, and commits no STATE.md to main.
            with ad_hoc_job(replace(context, trial=examiner.config), task, case.fix.parent) as job:
                job.harness = Harness(context.forge.mirror, arms[arm])
                try:
                    patch, results = _attempt(job)
                finally:
                    done.usd = budget.rounded(done.usd + job.spent)
            if context.stop.is_set():
                raise Cancelled
            done.attempts.append(_played(job, case, arm, results, examiner.score(case, patch)))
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


def _attempt(job: Job) -> tuple[bytes, AttemptResults]:
    claim, mirror = job.claim, job.context.forge.mirror
    made = Made(claim=claim.id, base=claim.base)
    with job.recording_stop():
        made = make_change(job, made)
    made = made.replace(shifts=list(job.shifts), stop=job.stop)
    if not (patch := job.artifacts.patch(made)):
        return b"", AttemptResults(made)
    changes = authored_changes(mirror, job.record.task, claim, mirror.apply(claim.base, patch), job.secrets)
    checked = examine(job, made, patch)
    return patch, AttemptResults(
        made, checked.replace(stop=job.stop), decide(job.rules.gate, "commit", changes)
    )


def _played(job: Job, case: ReplayCase, arm: Arm, results: AttemptResults, score: Score) -> ScoredAttempt:
    judgement = judge(results, job.has("checker"), approved_text(job.record))
    review = results.checked.review if results.checked else None
    return ScoredAttempt(
        commit=case.fix.commit,
        arm=arm,
        task=job.record.task.id,
        solved=score.solved,
        still_red=score.still_red,
        broken=score.broken,
        outcome=judgement.outcome,
        reason=job.secrets.redact(judgement.reason),
        approved=review.approve if review else None,
        usd=budget.rounded(job.spent),
    )
