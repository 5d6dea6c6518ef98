"""A goal's measurement of the base, which make and check each take for themselves."""

from loopwright.errors import LoopError
from loopwright.models.goals import Goal, TrendPoint
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import Stop
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.proof.measuring import GoalRun, Unmeasurable, measure
from loopwright.proof.step_runner import Worktree
from loopwright.stages.job import Job, Stopped
from loopwright.workspace.checkout import Checkout


def measure_base(job: Job, checkout: Checkout, goal: Goal) -> GoalRun:
    """A command that gives no result stops the attempt before any model is called."""
    try:
        return measure(Worktree(checkout, []), goal, checkout.base, "the goal, on the base")
    except Unmeasurable as error:
        reason = AttemptCode.UNMEASURABLE.reason(why=error, output=error.output)
        if job.record.task.loop == ISSUE_QUEUE:
            # Its author has to correct the line, and is asked to.
            raise Stopped(Stop.because(reason, "gave-up")) from None
        raise LoopError(
            reason.strip(),
            "Correct the command or `setup` in loop.yaml. It runs in the sandbox, with no network.",
        ) from None


def trend_point(job: Job, run: GoalRun) -> TrendPoint:
    base = job.claim.base
    files = job.context.forge.mirror.files_digest(base)
    return TrendPoint(at=job.context.clock(), commit=base, files=files, measurement=run.measurement)
