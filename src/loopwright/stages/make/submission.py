"""Take the maker's patch from its checkout, and tell it what is wrong while it can still fix that."""

import re
from collections.abc import Mapping, Sequence

from loopwright.errors import PatchError
from loopwright.models.gate import GateDecision
from loopwright.models.reasons import AttemptCode
from loopwright.models.results import MAX_PATCH_BYTES
from loopwright.policy.gate import decide
from loopwright.proof.baseline import output_of
from loopwright.proof.comparison import newly_red
from loopwright.proof.context import grown
from loopwright.proof.criteria import failed_criterion
from loopwright.proof.goal_step import take_step
from loopwright.proof.measuring import GoalRun
from loopwright.proof.step_runner import Worktree
from loopwright.proof.verification import StepRun, applies, run_step
from loopwright.stages.artifacts import sha256
from loopwright.stages.job import Job
from loopwright.stages.make.starting_tree import StartingTree
from loopwright.tasks import breaker, goals
from loopwright.text.names import listed
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.declarations import dependency_change
from loopwright.workspace.installer import Installer, InstallFailed, InstallRefused
from loopwright.workspace.task_changes import authored_changes, require_filtered

MOST_HANDED_BACK = 3


class Submission:
    def __init__(
        self,
        job: Job,
        checkout: Checkout,
        installer: Installer,
        start: StartingTree,
        baseline: Sequence[StepRun],
        criteria: Mapping[str, str],
        goal_run: GoalRun | None = None,
    ) -> None:
        self._job, self._checkout, self._start = job, checkout, start
        self.installer = installer
        self._baseline, self._criteria, self._goal_run = baseline, criteria, goal_run
        self._handed_back: set[bytes] = set()

    def patch(self) -> tuple[bytes, GateDecision]:
        """What is on disk. Raises PatchError if that cannot even be kept."""
        job, checkout, start = self._job, self._checkout, self._start
        mirror, base = job.context.forge.mirror, job.claim.base
        patch = checkout.git.diff(base, checkout.snapshot())
        if len(patch) > MAX_PATCH_BYTES:
            raise PatchError(AttemptCode.PATCH_TOO_LARGE.reason(size=len(patch), limit=MAX_PATCH_BYTES))
        if not patch or patch in (start.on_branch, start.test):
            raise PatchError(AttemptCode.NO_CHANGE.reason())
        tree = mirror.apply(base, patch)
        for path in start.conflicts:
            if re.search(rb"(?m)^(<{7}|>{7}) [0-9a-f]{40}", mirror.read(tree, path) or b""):
                raise PatchError(AttemptCode.CONFLICT_MARKERS.reason(path=path))
        changes = authored_changes(mirror, job.record.task, job.claim, tree, job.secrets)
        if leaking := [change.path for change in changes if change.adds_credential]:
            raise PatchError(AttemptCode.ADDS_CREDENTIAL.reason(path=leaking[0]))
        require_filtered(mirror, tree, changes)
        self.installer.require_resolved(dependency_change(mirror, base, tree))
        return patch, decide(job.rules.gate, "commit", changes)

    def objection(self) -> str | None:
        try:
            patch, decision = self.patch()
        except PatchError as error:
            return f"{error} Fix that, or give up and say why."
        if breaker.was_refused(self._job.record.attempts, sha256(patch)):
            return "This very patch has been refused before. Deal with the reasons, or give up."
        if goals.was_declined(self._job.record, sha256(patch)):
            return f"{AttemptCode.DECLINED_PATCH.reason()} Take another step, or give up."
        if not decision.allowed:
            return (
                f"The gate will refuse this patch. {decision.reason} If the task can be done properly "
                "without that, do so. If it cannot, do not work around the rule: submit again, and the "
                "patch goes to a person."
            )
        if patch in self._handed_back or len(self._handed_back) == MOST_HANDED_BACK:
            return None
        try:
            failure = self._failure(patch)
        except InstallRefused as refused:
            return f"{refused} Do without that if you can. If not, submit again, and it goes to a person."
        # A run that the job's own time cut short says nothing about the patch.
        if failure and self._checkout.shell.seconds_left > 0:
            self._handed_back.add(patch)
            advice = "Fix that. If the failure is not your patch's, submit it unchanged."
            return f"{failure}\n\n{advice} This is try {len(self._handed_back)} of {MOST_HANDED_BACK + 1}."
        return None

    def _failure(self, patch: bytes) -> str | None:
        """A courtesy to the maker. The check job trusts none of it, and runs everything again."""
        checkout = self._checkout
        head = checkout.git.apply(checkout.base, patch)
        paths = [
            name for change in changes_between(checkout.git, checkout.base, head) for name in change.names
        ]
        worktree = Worktree(checkout, paths)
        try:
            self.installer.install(head)
            for before in (run for run in self._baseline if applies(run.step, paths)):
                worktree.show(head)
                after = run_step(checkout, before.step, "the maker's patch")
                if names := newly_red(before, after):
                    return f"The patch breaks verification: {listed(names)}.\n\n{output_of([after])}"
                if grown(before, after, "may not grow"):
                    return f"The count of `{before.step.ratchet}` may not grow.\n\n{output_of([after])}"
            failed = failed_criterion(self._criteria, checkout, head)
            return f"{failed[1].reason}\n\n{failed[1].output}" if failed else self._failure_as_a_step(head)
        except InstallFailed as error:
            return str(error)
        finally:
            # Nothing that verification writes may enter the patch.
            checkout.switch(head)

    def _failure_as_a_step(self, head: str) -> str | None:
        goal, before = self._job.record.task.goal, self._goal_run
        if not (goal and before):
            return None
        step = take_step(self._checkout, self._job.rules.config, goal, before.measurement, head)
        if step.weakenings:
            return " ".join(["The patch weakens what measures the goal.", *step.weakenings])
        return f"{step.failure}\n\n{step.output}".strip() or None
