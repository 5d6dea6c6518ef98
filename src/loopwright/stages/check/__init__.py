"""check: prove the patch, have checks written from the task alone, and let the checker try to refuse it."""

from collections.abc import Sequence
from contextlib import ExitStack

from loopwright.agents.engines import require_engines
from loopwright.errors import PatchError
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Review
from loopwright.models.results import Checked, Made
from loopwright.proof.criteria import failed_criterion
from loopwright.proof.prove import prove
from loopwright.proof.verification import StepRun
from loopwright.stages.check.blind_checks import run_checks, write_checks
from loopwright.stages.check.ruling import review_patch, rule_on_summary
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.tasks import breaker
from loopwright.tasks.clearance import decide_on
from loopwright.tasks.outcome import minutes_of
from loopwright.tasks.review import approved_text, criteria_of
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.task_changes import authored_changes


def check(context: Context, task_id: str, external_review: Review | None = None) -> None:
    """Run the stage. `external_review` stands for the checker's when the claim is `external`."""
    if not (job := Job.claimed(context, task_id, Checked)):
        return
    made = job.artifacts.result(Made, job.claim)
    if made and not made.stop and (patch := job.artifacts.patch(made)):
        checked = _examine(job, made, patch)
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
        if (
            job.record.task.kind == "change"
            and not decide_on(job.record, job.rules.gate, patch, changes).allowed
        ):
            return checked
        if job.has("checker"):
            require_engines(config, job.context.environ, ["checker"])
        minutes = claim.minutes - minutes_of(made.seconds)
        with ExitStack() as workspace:
            checkout, baseline = workspace.enter_context(job.workspace(minutes))
            head = checkout.git.apply(claim.base, patch)
            checked = _with_proof(job, checkout, baseline, head, made, checked)
            if not job.has("checker") or not _is_worth_a_review(made, checked):
                return checked
            if job.has_model("checker"):
                # The proof left the patch in git's objects, in caches and in services, so all of those go.
                workspace.close()
                checkout, _ = workspace.enter_context(job.workspace(minutes, strict=False))
                checks, no_checks = write_checks(job, checkout, claim.usd - made.usd)
                head = checkout.git.apply(claim.base, patch)
                checked = checked.replace(checks=run_checks(checkout, head, checks), no_checks=no_checks)
            checked = review_patch(job, checkout, head, made, checked)
            checked = checked.replace(summary_ruling=rule_on_summary(job, checkout, head, made, checked))
    return checked


def _with_proof(
    job: Job, checkout: Checkout, baseline: Sequence[StepRun], head: str, made: Made, checked: Checked
) -> Checked:
    job.say("verifying the patch")
    evidence = prove(checkout, job.rules.config, baseline, head, approved_text(job.record))
    commands = criteria_of(job.record, made.design).by_command
    if evidence.verdict != "failed" and (failure := failed_criterion(commands, checkout, head)):
        command, evidence = failure
        checked = checked.replace(failed_criterion=command)
    job.say(f"{evidence.verdict}. {evidence.reason}")
    return checked.replace(evidence=evidence)


def _is_worth_a_review(made: Made, checked: Checked) -> bool:
    """Unfinished work is published only if it is proven."""
    verdict = checked.evidence.verdict if checked.evidence else "failed"
    return verdict == "proven" if made.limit else verdict != "failed"
