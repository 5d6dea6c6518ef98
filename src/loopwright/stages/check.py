"""check: prove one task's patch on a fresh checkout, then let the checker look for reasons to refuse it."""

from loopwright.documents.replies import Review
from loopwright.documents.results import Checked, Made
from loopwright.policy.gate import decide
from loopwright.proof.prove import prove
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.workspace.changes import changes_between


def check(context: Context, task_id: str) -> None:
    if not (job := Job.claimed(context, task_id, Checked)):
        return
    claim, mirror = job.claim, context.forge.mirror
    made = job.artifacts.result(Made, claim)
    if not made or made.stop or not (patch := job.artifacts.patch(made)):
        return
    checked = Checked(claim=claim.id, base=claim.base, patch_sha256=made.patch_sha256)
    with job.noting_the_stop():
        changes = changes_between(mirror, claim.base, mirror.apply(claim.base, patch), job.secrets)
        if decide(job.rules.gate, "commit", changes).allowed:
            with job.workspace() as (checkout, baseline):
                head = checkout.git.apply(claim.base, patch)
                job.say("verifying the patch")
                evidence = prove(checkout, baseline, head)
                checked = checked.but(evidence=evidence)
                job.say(f"{evidence.verdict}. {evidence.reason}")
                if job.has("checker") and evidence.verdict in ("proven", "unproven"):
                    checkout.switch(head)
                    shown = {
                        "design": made.design,
                        "patch": patch.decode(errors="replace"),
                        "evidence": evidence,
                    }
                    review = job.play("checker", Review, checkout, claim.usd - made.usd, shown)
                    checked = checked.but(review=review)
                    job.say(f"the checker {'approves' if review.approve else 'refuses'}")
    job.finish(checked)
