"""make: do one task's work, and leave a patch or an answer."""

from collections.abc import Callable

from loopwright.agents.engines import require_engines
from loopwright.errors import LoopError
from loopwright.models.replies import MAX_PROSE, Answer
from loopwright.models.results import Made
from loopwright.proof.baseline import failures
from loopwright.stages.context import Context
from loopwright.stages.goal import measure_base, trend_point
from loopwright.stages.job import Job
from loopwright.stages.make.change import make_change
from loopwright.stages.make.reproduction import reproduce
from loopwright.stages.make.requests import read_comments, take_their_patch
from loopwright.text.console import cut
from loopwright.workspace.sandbox import require_sandbox

Work = Callable[[Job, Made], Made]
"""Adds a patch or an answer to the result. It may raise whatever `Job.recording_stop` catches."""


def make(context: Context, task_id: str, work: Work | None = None) -> Made | None:
    """Run the stage. `work` replaces what the task's kind would do."""
    if not (job := Job.claimed(context, task_id, Made)):
        return None
    task = job.record.task
    made = Made(claim=job.claim.id, base=job.claim.base)
    with job.recording_stop():
        job.raise_if_paused()
        if not work:
            require_engines(job.rules.config, context.environ, task.roles)
            made = made.replace(harness=job.harness.digest)
            work = _WORK[task.kind]
        made = work(job, made)
    job.finish(made)
    return made.replace(stop=job.stop)


def _report(job: Job, made: Made) -> Made:
    with job.read_only_checkout() as checkout:
        return made.replace(answer=job.run_agent("reporter", Answer, checkout, job.claim.usd))


def _verification(job: Job, made: Made) -> Made:
    """Verify someone else's branch. Its set-up gets no secret, and a failure is the answer."""
    config = job.rules.config.replace(setup_secrets=[])
    if config.sandbox != "none":
        require_sandbox(job.context.environ)
    try:
        with job.workspace(job.claim.minutes - 1, config, strict=False) as (_, runs):
            failing = failures(runs) if runs else "loop.yaml has no `verify` command."
    except LoopError as error:
        failing = error.cause
    if failing:
        return made.replace(answer=Answer(answer=cut(failing, MAX_PROSE), choices=["failed"]))
    return made.replace(answer=Answer(answer="Set-up and verification pass.", choices=["passed"]))


def _measurement(job: Job, made: Made) -> Made:
    goal = job.record.task.goal
    assert goal
    with job.workspace(job.claim.minutes - 1, job.rules.config.replace(verify=[])) as (checkout, _):
        return made.replace(measured=trend_point(job, measure_base(job, checkout, goal)))


_WORK: dict[str, Work] = {
    "change": make_change,
    "report": _report,
    "verify": _verification,
    "measure": _measurement,
    "reading": read_comments,
    "review": take_their_patch,
    "reproduce": reproduce,
}
