"""Which packages a task may install."""

from loopwright.ecosystems.dependencies import DependencyChange
from loopwright.ecosystems.dependencies.approval import ANY_PACKAGE, PackageApproval
from loopwright.models.results import Stop
from loopwright.stages.job import Job, Stopped
from loopwright.tasks.review import approved_text
from loopwright.workspace.declarations import dependency_change, install_refusal


def approval_for(job: Job) -> PackageApproval:
    """Only a writer can push to a branch of the repository, so what such a branch declares is allowed."""
    task = job.record.task
    if task.is_from_fork:
        return PackageApproval(is_from_fork=True)
    if task.kind == "review":
        return ANY_PACKAGE
    change = change_on_branch(job)
    return PackageApproval(approved_text(job.record), frozenset(change.packages or change.locked))


def change_on_branch(job: Job) -> DependencyChange:
    """What the pull request under work changes already. Its merge with the base may hold conflict markers."""
    mirror, claim = job.context.forge.mirror, job.claim
    if not claim.onto:
        return DependencyChange()
    return dependency_change(mirror, mirror.word("merge-base", claim.base, claim.onto), claim.onto)


def require_installable(job: Job, change: DependencyChange) -> None:
    """Hand the task to a person, before anything is set up for it."""
    mirror, config = job.context.forge.mirror, job.rules.config
    if refusal := install_refusal(mirror, job.claim.base, change, config, approval_for(job)):
        raise Stopped(Stop.because(refusal, "gave-up"))
