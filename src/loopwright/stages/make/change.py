"""Make a task's patch: afresh, by carrying its branch on, or from what is already paid for."""

import re
from contextlib import suppress
from dataclasses import dataclass

from loopwright.errors import PatchError
from loopwright.forge.state_branch import patch_path
from loopwright.models.gate import GateDecision
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Design, Summary
from loopwright.models.results import MAX_PATCH_BYTES, Made
from loopwright.policy.gate import decide
from loopwright.proof.baseline import failures
from loopwright.stages.artifacts import sha256
from loopwright.stages.job import Job
from loopwright.tasks import breaker
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.task_changes import authored_changes

_DESIGNER_SHARE = 0.4
"""The designer's share of the budget that remains after the checker's. The maker gets the rest."""


@dataclass(frozen=True)
class _StartingTree:
    patch: bytes = b""
    """What the working tree holds on top of the base."""
    conflicts: tuple[str, ...] = ()
    published: bytes = b""
    """What the pull request holds, when the work starts afresh."""


def make_change(job: Job, made: Made) -> Made:
    record, claim = job.record, job.claim
    start = _start(job)
    if record.step == "reprove" and (patch := _paid_for(job, start)):
        job.say("proving what there is, without the maker")
        return made.replace(
            design=record.design, summary=record.summary, patch_sha256=job.artifacts.save_patch(patch)
        )
    with job.workspace(claim.minutes / 2) as (checkout, baseline):
        tree = checkout.git.apply(claim.base, start.patch)
        checkout.switch(tree)
        allowance, design = claim.usd - claim.checker_usd, record.design if record.step != "design" else None
        known = {
            "failing": failures(baseline),
            "attempts": [attempt for attempt in record.attempts if attempt.outcome != "accepted"],
            "continuing": bool(start.patch),
            "conflicts": start.conflicts,
            "published": start.published.decode(errors="replace"),
        }
        if job.has("designer") and (record.step == "design" or not start.patch):
            design = job.run_agent("designer", Design, checkout, allowance * _DESIGNER_SHARE, known)
            checkout.switch(tree)
        reply = job.run_agent(
            "maker",
            Summary,
            checkout,
            allowance - job.spent,
            {**known, "design": design},
            lambda *_: _validate_patch(job, checkout, start),
        )
        patch = _patch(job, checkout, start)[0]
    job.say("a patch is ready")
    return made.replace(design=design, summary=reply.summary, patch_sha256=job.artifacts.save_patch(patch))


def _is_branch_unmoved(job: Job) -> bool:
    """Whether nobody has pushed since. A kept patch holds the whole branch, and would undo that."""
    theirs, ours = job.record.task.theirs, job.record.open_pull
    return job.claim.onto == (theirs.head if theirs else ours and ours.commit)


def _start(job: Job) -> _StartingTree:
    """The tree to start from. A redesign starts afresh, unless that would undo what a person has pushed."""
    mirror, claim = job.context.forge.mirror, job.claim
    if not claim.onto:
        return _StartingTree()
    tree, conflicts = mirror.merged(claim.base, claim.onto)
    patch = mirror.diff(claim.base, tree)
    if job.record.step == "design" and not job.record.task.theirs and mirror.is_ours(claim.base, claim.onto):
        return _StartingTree(published=patch)
    return _StartingTree(patch, tuple(conflicts))


def _paid_for(job: Job, start: _StartingTree) -> bytes | None:
    context, base = job.context, job.claim.base
    if not job.record.patch_kept:
        return None if start.conflicts else start.patch
    with suppress(PatchError):
        kept = context.store.file(job.stored, patch_path(job.record.task.id))
        if kept and _is_branch_unmoved(job):
            return context.forge.mirror.diff(base, context.forge.mirror.apply(base, kept))
    return None


def _patch(job: Job, checkout: Checkout, start: _StartingTree) -> tuple[bytes, GateDecision]:
    mirror, base = job.context.forge.mirror, job.claim.base
    patch = checkout.git.diff(base, checkout.snapshot())
    if len(patch) > MAX_PATCH_BYTES:
        raise PatchError(AttemptCode.PATCH_TOO_LARGE.reason(size=len(patch), limit=MAX_PATCH_BYTES))
    if not patch or patch == start.patch:
        raise PatchError(AttemptCode.NO_CHANGE.reason())
    tree = mirror.apply(base, patch)
    for path in start.conflicts:
        if re.search(rb"(?m)^(<{7}|>{7}) [0-9a-f]{40}", mirror.read(tree, path) or b""):
            raise PatchError(AttemptCode.CONFLICT_MARKERS.reason(path=path))
    changes = authored_changes(mirror, job.record.task, job.claim, tree, job.secrets)
    if leaking := [change.path for change in changes if change.adds_credential]:
        raise PatchError(AttemptCode.ADDS_CREDENTIAL.reason(path=leaking[0]))
    return patch, decide(job.rules.gate, "commit", changes)


def _validate_patch(job: Job, checkout: Checkout, start: _StartingTree) -> str | None:
    try:
        patch, decision = _patch(job, checkout, start)
    except PatchError as error:
        return f"{error} Fix that, or give up and say why."
    if breaker.was_refused(job.record.attempts, sha256(patch)):
        return "This very patch has been refused before. Deal with the reasons, or give up."
    if decision.allowed:
        return None
    return (
        f"The gate will refuse this patch. {decision.reason} If the task can be done properly without that, "
        "do so. If it cannot, do not work around the rule: submit again, and the patch goes to a person."
    )
