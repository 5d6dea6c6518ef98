"""What the maker starts from: the base, the pull request's branch, or a patch that is already paid for."""

from contextlib import suppress
from dataclasses import dataclass, replace

from loopwright.errors import PatchError
from loopwright.forge.state_branch import patch_path
from loopwright.stages.job import Job
from loopwright.tasks.reproduction import reproduction_for


@dataclass(frozen=True)
class StartingTree:
    on_branch: bytes = b""
    """What the pull request holds on top of the base, when the work carries it on."""
    conflicts: tuple[str, ...] = ()
    published: bytes = b""
    """What the pull request holds, when the work starts afresh."""
    kept: bytes = b""
    """The last attempt's patch, when the work goes on from it. It includes the branch's changes."""
    set_aside: bytes = b""
    """An earlier attempt's patch, when the work does not."""
    test: bytes = b""
    """The failing test that was written for the issue, when there is no other work to go on from."""

    @property
    def patch(self) -> bytes:
        """The earlier work that the working tree holds on top of the base."""
        return self.kept or self.on_branch


def starting_tree(job: Job) -> StartingTree:
    record, mirror, base = job.record, job.context.forge.mirror, job.claim.base
    start = _from_the_branch(job)
    kept = job.context.store.file(job.stored, patch_path(record.task.id)) if record.patch_kept else None
    if kept and record.step != "design" and _is_branch_unmoved(job):
        with suppress(PatchError):
            return replace(start, kept=mirror.diff(base, mirror.apply(base, kept)), conflicts=())
    return replace(start, set_aside=kept or b"", test=b"" if start.on_branch else _failing_test(job))


def _failing_test(job: Job) -> bytes:
    mirror, base = job.context.forge.mirror, job.claim.base
    if not (found := reproduction_for(job.stored.state, job.record.task)):
        return b""
    try:
        return mirror.diff(base, mirror.apply(base, found.patch.encode()))
    except PatchError:
        job.say("the test that reproduced it no longer applies, so the maker writes its own")
        return b""


def _is_branch_unmoved(job: Job) -> bool:
    """Whether nobody has pushed since. A kept patch holds the whole branch, and would undo that."""
    theirs, ours = job.record.task.theirs, job.record.open_pull
    return job.claim.onto == (theirs.head if theirs else ours and ours.commit)


def _from_the_branch(job: Job) -> StartingTree:
    """A redesign starts afresh, unless that would undo what a person has pushed."""
    mirror, claim = job.context.forge.mirror, job.claim
    if not claim.onto:
        return StartingTree()
    tree, conflicts = mirror.merged(claim.base, claim.onto)
    patch = mirror.diff(claim.base, tree)
    if job.record.step == "design" and not job.record.task.theirs and mirror.is_ours(claim.base, claim.onto):
        return StartingTree(published=patch)
    return StartingTree(patch, tuple(conflicts))
