"""check: prove one task's patch on a fresh checkout, then let the checker look for reasons to refuse it."""

from collections.abc import Mapping, Sequence

from loopwright.agents.engines import require_engines
from loopwright.errors import PatchError
from loopwright.models.evidence import Evidence, Observation
from loopwright.models.replies import Review
from loopwright.models.results import Checked, Made
from loopwright.policy.gate import decide
from loopwright.proof.prove import prove
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.tasks import breaker
from loopwright.tasks import review as review_rules
from loopwright.tasks.outcome import minutes_of
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.task_changes import authored_changes

_CRITERION_SECONDS = 1800


def check(context: Context, task_id: str) -> None:
    if not (job := Job.claimed(context, task_id, Checked)):
        return
    made = job.artifacts.result(Made, job.claim)
    if made and not made.stop and (patch := job.artifacts.patch(made)):
        job.finish(examine(job, made, patch))


def examine(job: Job, made: Made, patch: bytes) -> Checked:
    """What was found out before any stop, which `job.stop` then holds."""
    context, claim, mirror = job.context, job.claim, job.context.forge.mirror
    checked = Checked(claim=claim.id, base=claim.base, patch_sha256=made.patch_sha256)
    with job.recording_stop():
        changes = authored_changes(
            mirror, job.record.task, claim, mirror.apply(claim.base, patch), job.secrets
        )
        if breaker.was_refused(job.record.attempts, made.patch_sha256):
            raise PatchError("The maker made the same patch again.")
        if decide(job.rules.gate, "commit", changes).allowed:
            require_engines(job.rules.config, context.environ, ["checker"])
            with job.workspace(claim.minutes - minutes_of(made.seconds)) as (checkout, baseline):
                head, criteria = (
                    checkout.git.apply(claim.base, patch),
                    review_rules.criteria_of(job.record, made.design),
                )
                job.say("verifying the patch")
                evidence = prove(checkout, job.rules.config, baseline, head)
                evidence = _with_criteria(evidence, criteria.by_command, checkout, head)
                checked = checked.replace(evidence=evidence)
                job.say(f"{evidence.verdict}. {evidence.reason}")
                if job.has("checker") and evidence.verdict != "failed":
                    checkout.switch(head)
                    checked = checked.replace(
                        review=_review(job, checkout, made, patch, evidence, criteria.by_checker)
                    )
    return checked


def _with_criteria(
    evidence: Evidence, commands: Mapping[str, str], checkout: Checkout, head: str
) -> Evidence:
    for command in commands.values() if evidence.verdict != "failed" else ():
        checkout.switch(head)
        done = checkout.shell.run(printable(command), _CRITERION_SECONDS)
        if not done.ok:
            row = Observation(name=command, before="not run", after=done.ending, meaning="a criterion")
            output = f"$ {command}\n{cut(printable(done.output), 3000)}"
            reason = f"The criterion `$ {command}` {done.ending}."
            return Evidence(verdict="failed", reason=reason, observations=[row], output=output)
    return evidence


def _review(
    job: Job, checkout: Checkout, made: Made, patch: bytes, evidence: Evidence, criteria: Sequence[str]
) -> Review:
    words = review_rules.approved_text(job.record)

    def objection(review: Review, ran: Sequence[str]) -> str | None:
        loose = (
            review_rules.unjustified_changes(review, evidence.test_changes, words)
            if evidence.verdict == "suspect"
            else []
        )
        return review_rules.validate_review(review, ran, criteria, loose)

    shown = {
        "design": made.design,
        "patch": patch.decode(errors="replace"),
        "evidence": evidence,
        "criteria": criteria,
    }
    review = job.run_agent("checker", Review, checkout, job.claim.usd - made.usd, shown, objection)
    review = review_rules.keep_supported(review, job.ran, criteria)
    job.say(f"the checker {'approves' if review.approve else 'refuses'}")
    return review
