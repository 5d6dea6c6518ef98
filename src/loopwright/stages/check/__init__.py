"""check: have checks written from the task alone, prove the patch, and let the checker try to refuse it."""

from loopwright.agents.engines import require_engines
from loopwright.errors import PatchError
from loopwright.models.evidence import Evidence
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Review
from loopwright.models.results import Checked, Made, Stop
from loopwright.proof.criteria import failed_criterion
from loopwright.proof.goal_step import take_step, with_step
from loopwright.proof.prove import prove
from loopwright.stages.check.blind_checks import run_checks, write_checks
from loopwright.stages.check.reproduction import confirm_failure
from loopwright.stages.check.ruling import review_patch, rule_on_summary
from loopwright.stages.context import Context
from loopwright.stages.goal import measure_base
from loopwright.stages.job import Job, Stopped
from loopwright.stages.packages import approval_for, require_installable
from loopwright.tasks import breaker, goals
from loopwright.tasks.clearance import decide_on
from loopwright.tasks.outcome import minutes_of
from loopwright.tasks.review import approved_text, criteria_of
from loopwright.workspace.declarations import dependency_change
from loopwright.workspace.task_changes import authored_changes, require_filtered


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
        task, tree = job.record.task, mirror.apply(claim.base, patch)
        changes = authored_changes(mirror, task, claim, tree, job.secrets)
        if breaker.was_refused(job.record.attempts, made.patch_sha256):
            raise PatchError(AttemptCode.SAME_PATCH.reason())
        if goals.was_declined(job.record, made.patch_sha256):
            raise PatchError(AttemptCode.DECLINED_PATCH.reason())
        if task.kind == "change":
            if not decide_on(job.record, job.rules.gate, patch, changes).allowed:
                return checked
            require_filtered(mirror, tree, changes)
            require_installable(job, dependency_change(mirror, claim.base, tree))
        if job.has("checker"):
            require_engines(config, job.context.environ, ["checker"])
        criteria = criteria_of(job.record, made.design)
        minutes = claim.minutes - minutes_of(made.seconds)
        # A fork gets no forwarded port, and tests that need one must not count as the loop's trouble.
        with job.workspace(minutes, strict=not task.is_from_fork) as (checkout, baseline):
            goal, paths = job.record.task.goal, [change.path for change in changes]
            before = measure_base(job, checkout, goal).measurement if goal else None
            # Until its checks are fixed, nothing of the patch is in the checkout for the checker to find.
            checks, no_checks = write_checks(job, checkout, claim.usd - made.usd, paths)
            head = checkout.git.apply(claim.base, patch)
            job.say("verifying the patch")
            evidence = prove(checkout, config, baseline, head, approved_text(job.record), approval_for(job))
            evidence = evidence.replace(not_proven=[*_withheld(job), *evidence.not_proven])
            if evidence.lacks_dependencies and task.kind == "change":
                checked = checked.replace(evidence=evidence)
                raise Stopped(
                    Stop.because(AttemptCode.SETUP_IN_DOUBT.reason(evidence=evidence.reason), "gave-up")
                )
            can_fail = evidence.verdict != "failed" and not evidence.lacks_dependencies
            if can_fail and (failure := failed_criterion(criteria.by_command, checkout, head)):
                command, evidence = failure
                checked = checked.replace(failed_criterion=command)
            if goal and before and evidence.verdict != "failed":
                evidence = with_step(evidence, take_step(checkout, config, goal, before, head))
            checked = checked.replace(evidence=evidence)
            job.say(f"{evidence.verdict}. {evidence.reason}")
            if job.has("checker") and _is_worth_a_review(made, evidence):
                checked = checked.replace(checks=run_checks(checkout, head, checks), no_checks=no_checks)
                checked = review_patch(job, checkout, head, made, checked)
                checked = checked.replace(summary_ruling=rule_on_summary(job, checkout, head, made, checked))
    return checked


def _withheld(job: Job) -> list[str]:
    if job.context.rules(job.claim.rules).config.services == job.rules.config.services:
        return []
    return ["A fork's code gets no forwarded port, so tests that need such a service fail on both sides."]


def _is_worth_a_review(made: Made, evidence: Evidence) -> bool:
    """Unfinished work is published only if it is proven, and code that lacks a package cannot be tried."""
    if evidence.lacks_dependencies and {command.ok for command in evidence.commands} != {True}:
        return False
    return evidence.verdict == "proven" if made.limit else evidence.verdict != "failed"
