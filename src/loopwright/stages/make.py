"""make: design and implement one task, and leave a patch."""

from loopwright.documents.gate import GateDecision
from loopwright.documents.replies import Design, Summary
from loopwright.documents.results import MAX_PATCH_BYTES, Made
from loopwright.errors import PatchError
from loopwright.policy.gate import decide
from loopwright.proof.baseline import failures
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout

_DESIGNER_SHARE = 0.4
"""Of what the checker leaves. What the designer does not spend goes to the maker."""


def make(context: Context, task_id: str) -> None:
    if not (job := Job.claimed(context, task_id, Made)):
        return
    claim = job.claim
    made = Made(claim=claim.id, base=claim.base)
    with job.noting_the_stop(), job.workspace() as (checkout, baseline):
        made = made.but(harness=job.harness.digest)
        allowance = claim.usd - claim.checker_usd
        known = {"failing": failures(baseline), "attempts": job.record.attempts}
        if job.has("designer"):
            made = made.but(design=job.play("designer", Design, checkout, allowance * _DESIGNER_SHARE, known))
            checkout.switch(claim.base)
        allowance -= sum(shift.usd for shift in job.shifts)
        reply = job.play(
            "maker",
            Summary,
            checkout,
            allowance,
            {**known, "design": made.design},
            lambda _: _objection(job, checkout),
        )
        made = made.but(summary=reply.summary)
        made = made.but(patch_sha256=job.artifacts.save_patch(_patch(job, checkout)[0]))
        job.say("a patch is ready")
    job.finish(made)


def _patch(job: Job, checkout: Checkout) -> tuple[bytes, GateDecision]:
    tree = checkout.snapshot()
    patch = checkout.git.diff(checkout.base, tree)
    if not patch:
        raise PatchError("The maker changed nothing.")
    if len(patch) > MAX_PATCH_BYTES:
        raise PatchError(f"The patch has {len(patch):,} bytes, and the limit is {MAX_PATCH_BYTES:,}.")
    changes = changes_between(checkout.git, checkout.base, tree, job.secrets)
    if leaking := [change.path for change in changes if change.adds_credential]:
        raise PatchError(f"The patch adds a credential to {leaking[0]}, so it cannot be kept.")
    return patch, decide(job.rules.gate, "commit", changes)


def _objection(job: Job, checkout: Checkout) -> str | None:
    try:
        decision = _patch(job, checkout)[1]
    except PatchError as error:
        return f"{error} Mend that, or give up."
    if decision.allowed:
        return None
    return (
        f"The gate will refuse this patch. {decision.reason} If the task can be done properly without that, "
        "do so. If it cannot, do not work around the rule: submit again, and the patch goes to a person."
    )
