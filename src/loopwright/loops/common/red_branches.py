"""A failure on a branch, as a finding and as a task. Loops that find the same one make the same of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.failures import Failure, Kind, failures
from loopwright.loops.common.flakes import Flakes
from loopwright.loops.common.reruns import Reruns
from loopwright.loops.common.wording import Priority, as_data, counted, digest
from loopwright.loops.spec import LoopContext
from loopwright.models.findings import Finding
from loopwright.models.tasks import Task

_OWN_EVENTS = ("push", "schedule", "workflow_dispatch", "merge_group")
"""The events whose runs are the branch's own. A stranger may have caused any other, and its log."""
_MOST_SUSPECTS = 5
_EXPLANATIONS: dict[Kind, str] = {
    "real": "",
    "flaky": " It looks flaky: it has both failed and passed on one commit.",
    "infrastructure": " It is an outage, which no patch can fix.",
    "unknown": " Its log could not be read.",
}
_BRIEF = """\
CI fails on this branch. Find the cause and fix it, with the smallest change that does.
Do not weaken, skip or delete a test to make it pass. If the failure is not in the code, give up and say so.

What the log shows:

{account}
"""


@dataclass(frozen=True)
class RedBranch:
    branch: str
    failure: Failure

    @property
    def family(self) -> str:
        """How the ids of all this workflow's failures on this branch begin."""
        return f"ci-{digest(self.branch, self.failure.workflow)[:6]}"

    @property
    def id(self) -> str:
        return self.family + digest(self.branch, *self.failure.identity)[:8]

    @property
    def is_the_branchs_own(self) -> bool:
        jobs = (red.check.job for red in self.failure.reds)
        return all(job and job.event in _OWN_EVENTS for job in jobs)

    @property
    def is_fixable(self) -> bool:
        return self.failure.kind == "real" and self.is_the_branchs_own

    def is_to_be_fixed(self, context: LoopContext, reruns: Reruns) -> bool:
        """Whether to ask for its task now. One that is on record for the same facts stays asked for."""
        record = context.state.tasks.get(self.id)
        is_known = record is not None and record.task.approval == self._first_seen(context)
        return self.is_fixable and (is_known or not reruns.may_yet_pass(self.failure))

    def finding(self) -> Finding:
        failure, first = self.failure, self.failure.reds[0]
        verdict = _EXPLANATIONS[failure.kind] if first.check.job else ""
        return Finding(
            key=self.id,
            rank="watch" if failure.kind == "flaky" else "high",
            name=self.branch,
            title="CI is red",
            why=f"{failure.jobs} failed on {first.commit[:7]}.{verdict}",
            url=first.check.url,
            lines=[*failure.lines, *self._suspects()],
        )

    def task(self, context: LoopContext) -> Task:
        account = "\n".join([self.failure.account, "", *self._suspects()])
        return Task(
            id=self.id,
            loop=context.name,
            title=f"Fix {self.failure.reds[0].check.name} on {self.branch}"[:150],
            body=_BRIEF.format(account=as_data(account)),
            url=self.failure.reds[0].check.url,
            approved_by="loop.yaml",
            approval=self._first_seen(context),
            priority=int(Priority.CI),
            is_for_red_ci=True,
            target=None if self.branch == context.facts.default_branch() else self.branch,
        )

    def _first_seen(self, context: LoopContext) -> str:
        """The commit on which this failure began. It stays the same until its jobs have passed."""
        record = context.state.tasks.get(self.id)
        known = record and record.task.approval
        return known if known and not self.failure.has_passed_since(known) else self.failure.reds[0].commit

    def _suspects(self) -> list[str]:
        if self.failure.kind in ("flaky", "infrastructure") or not (suspects := self.failure.suspects):
            return []
        named = (f"{each.sha[:7]} {each.subject} ({each.author})" for each in suspects[:_MOST_SUSPECTS])
        return [f"{counted(suspects, 'commit')} between green and red:", *named]


def red_branch(
    context: LoopContext, branch: str, tip: str, causes: Causes, flakes: Flakes
) -> list[RedBranch]:
    history = context.facts.history(tip)
    flakes.notice(history, causes)
    return [RedBranch(branch, failure) for failure in failures(history, causes, flakes.causes, quoted=True)]


def unresolved(context: LoopContext, found: Iterable[RedBranch], causes: Causes) -> Iterator[str]:
    """The tasks whose failure may only be hidden. Withdrawn, they would be paid for again when it shows."""
    if causes.is_incomplete:
        yield from context.tasks
    for red in found:
        hidden = context.tasks if red.failure.kind == "infrastructure" else context.ended
        yield from (key for key in hidden if key.startswith(red.family))
