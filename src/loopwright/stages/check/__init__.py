"""check: have checks written from the task alone, prove the patch, and let the checker try to refuse it."""

from loopwright.agents.engines import require_engines
from loopwright.errors import PatchError
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Review
from loopwright.models.results import Checked, Made
from loopwright.proof.criteria import failed_criterion
from loopwright.proof.goal_step import take_step, with_step
from loopwright.proof.prove import prove
from loopwright.stages.check.blind_checks import run_checks, write_checks
from loopwright.stages.check.reproduction import confirm_failure
from loopwright.stages.check.ruling import review_patch, rule_on_summary
from loopwright.stages.context import Context
from loopwright.stages.goal import measure_base
from loopwright.stages.job import Job
from loopwright.tasks import breaker, goals
from loopwright.tasks.clearance import decide_on
from loopwright.tasks.outcome import minutes_of
from loopwright.tasks.review import approved_text, criteria_of
from loopwright.workspace.task_changes import authored_changes


def check(context: Context, task_id: str, external_review: Review | None = None) -> None:
    """Run the stage. `external_review` stands for the checker's when the claim is `external`."""
    if not (job := Job.claimed(context, task_id, Checked)):
        return
    made = job.artifacts.result(Made, job.claim)
    if made and not made.stop and (patch := job.artifacts.patch(made)):
        examine = confirm_failure if job.record.task.kind == "reproduce" else _examine
        checked = examine(job, made, patch)
        job.finish(checked.replace(review=external_review) if job.claim.external else checked)


def _examine(job: Job, made: Made, patch: bytes) -> Checked:
    """What was found out before any stop, which `job.stop` then holds."""
    claim, config, mirror = job.claim, job.rules.config, job.context.forge.mirror
    checked = Checked(claim=claim.id, base=claim.base, patch_sha256=made.patch_sha256)
    with job.recording_stop():
        changes = authored_changes(
            mirror, job.record.task, claim, mirror.apply(claim.base, patch), job.secrets
        )
        if breaker.was_refused(job.record.attempts, made.patch_sha256):
            raise PatchError(AttemptCode.SAME_PATCH.reason())
        if goals.was_declined(job.record, made.patch_sha256):
            raise PatchError(AttemptCode.DECLINED_PATCH.reason())
        if (
            job.record.task.kind == "change"
            and not decide_on(job.record, job.rules.gate, patch, changes).allowed
        ):
            return checked
        if job.has("checker"):
            require_engines(config, job.context.environ, ["checker"])
        criteria = criteria_of(job.record, made.design)
        with job.workspace(claim.minutes - minutes_of(made.seconds)) as (checkout, baseline):
            goal, paths = job.record.task.goal, [change.path for change in changes]
            before = measure_base(job, checkout, goal).measurement if goal else None
            # Until its checks are fixed, nothing of the patch is in the checkout for the checker to find.
            checks, no_checks = write_checks(job, checkout, claim.usd - made.usd, paths)
            head = checkout.git.apply(claim.base, patch)
            job.say("verifying the patch")
            evidence = prove(checkout, config, baseline, head, approved_text(job.record))
            if evidence.verdict != "failed" and (
                failure := failed_criterion(criteria.by_command, checkout, head)
            ):
                command, evidence = failure
                checked = checked.replace(failed_criterion=command)
            if goal and before and evidence.verdict != "failed":
                evidence = with_step(evidence, take_step(checkout, config, goal, before, head))
            checked = checked.replace(evidence=evidence)
            job.say(f"{evidence.verdict}. {evidence.reason}")
            # Unfinished work is published only if it is proven, so no other is worth a review.
            if job.has("checker") and (
                evidence.verdict == "proven" if made.limit else evidence.verdict != "failed"
            ):
                checked = checked.replace(checks=run_checks(checkout, head, checks), no_checks=no_checks)
                checked = review_patch(job, checkout, head, made, checked)
                checked = checked.replace(summary_ruling=rule_on_summary(job, checkout, head, made, checked))
    return checked
