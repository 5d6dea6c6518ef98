"""pr-babysitter: say who each pull request waits on, and fix ours and those that a writer has opted in."""

from collections.abc import Iterator, Sequence

from loopwright.forge.facts import Facts
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.loops.common.ci_memory import CiMemory
from loopwright.loops.common.pull_ci import CI_REMARK, PullCi
from loopwright.loops.common.reruns import CiSettings
from loopwright.loops.common.updates import BABYSIT_LABEL, is_update, release_notes
from loopwright.loops.common.waiting import waiting
from loopwright.loops.common.wording import Priority, as_data, digest, finding_on
from loopwright.loops.spec import LoopContext, LoopResult, LoopSpec, Volume, forget_old
from loopwright.models.base import StrictModel
from loopwright.models.facts import OptIn, PullRequest
from loopwright.models.findings import Finding
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark, Task, TheirPull
from loopwright.tasks.feedback import asks_for_work
from loopwright.tasks.phase import is_busy

MOST_FIXES = 3
"""The most fixes each time that the label is added. Our own push can make CI fail again."""
_CONFLICTS = "conflicts-"
"""Starts the id of a remark about conflicts."""
_BRIEF = (
    "Add one commit to this pull request that deals with the points below, and leave the rest of it alone."
)


class PullMemory(StrictModel):
    """What has been done for one pull request, labelled or not."""

    invitation: str = ""
    """The id of the labelling that opted it in."""
    mends: int = 0
    """How many tasks it has had under that label."""
    heard: list[str] = []
    """The points that have been dealt with."""
    asked: list[str] = []
    """The points of the task in hand."""


class BabysitterMemory(CiMemory):
    care: dict[str, PullMemory] = {}
    """By pull request."""


def run(context: LoopContext[CiSettings, BabysitterMemory]) -> LoopResult:
    pulls = context.facts.open_pulls()
    handler = _PullHandler(context, pulls)
    ours = {record.open_pull.number: record for record in context.state.tasks.values() if record.open_pull}
    for pull in pulls if context.may_act else ():
        if pull.number in ours:
            handler.handle_ours(pull, ours[pull.number])
        elif BABYSIT_LABEL in map(str.lower, pull.labels):
            handler.handle_theirs(pull)
    is_swept = "dependency-sweeper" in context.state.loops
    told = (pull for pull in pulls if not (is_swept and is_update(pull)))
    findings = [*handler.findings, *waiting(context, told, handler.ci.causes, handler.ci.flakes)]
    causes, reruns = handler.ci.causes, handler.ci.reruns
    memory = BabysitterMemory(
        jobs=causes.jobs, causes=causes.stored, reruns=reruns.stored, care=handler.by_pull
    )
    return LoopResult(findings, handler.tasks, handler.still_wanted, handler.feedback, reruns.actions, memory)


def is_still_opted_in(facts: Facts, theirs: TheirPull) -> bool:
    """Whether the pull request is still open and labelled. It is asked again before each push."""
    facts.forget()
    is_open = any(pull.number == theirs.number for pull in facts.open_pulls())
    return is_open and facts.opt_in(theirs.number, BABYSIT_LABEL) is not None


class _PullHandler:
    def __init__(
        self, context: LoopContext[CiSettings, BabysitterMemory], pulls: Sequence[PullRequest]
    ) -> None:
        self.context, self.ci = context, PullCi(context)
        kept, ended = forget_old(context.memory.care, pulls), context.ended
        self.by_pull = {
            number: _booked(each) if f"mend-{number}" in ended else each for number, each in kept.items()
        }
        self.findings: list[Finding] = []
        self.tasks: list[Task] = []
        self.still_wanted: list[str] = []
        self.feedback: dict[str, Remark] = {}

    def handle_ours(self, pull: PullRequest, record: TaskRecord) -> None:
        if problems := [each for each in self._problems(pull) if each.id not in record.heard]:
            self.feedback[record.task.id] = problems[0]

    def handle_theirs(self, pull: PullRequest) -> None:
        context, task_id = self.context, f"mend-{pull.number}"
        opt_in = self._opt_in(pull)
        if isinstance(opt_in, str):
            self.findings.append(finding_on(pull, f"{task_id}.refused", "watch", f"not fixed: {opt_in}."))
            return
        record = context.state.tasks.get(task_id)
        done = _under(opt_in, self.by_pull.get(str(pull.number), PullMemory()))
        reviews = (remark for remark in opt_in.remarks if asks_for_work(remark, is_a_reply=False))
        points = [*self._problems(pull), *reviews]
        new = [point for point in points if point.id not in done.heard]
        # An unread log may hide the very point that a waiting task is about.
        if record and (is_busy(record) or (record.status == "queued" and self.ci.causes.is_incomplete)):
            self.still_wanted.append(task_id)
        elif new and done.mends < MOST_FIXES:
            done = done.replace(asked=[point.id for point in new])
            self.tasks.append(_task(context, task_id, pull, opt_in, new))
        else:
            done = done.replace(asked=[])
            self.still_wanted += [task_id] if points and record and record.status != "queued" else []
            if new:
                why = f"tried {MOST_FIXES} times. For more, remove `{BABYSIT_LABEL}` and add it again."
                self.findings.append(finding_on(pull, f"{task_id}.{digest(opt_in.id)}", "high", why))
        self.by_pull[str(pull.number)] = done

    def _opt_in(self, pull: PullRequest) -> OptIn | str:
        if pull.from_fork:
            return "it comes from a fork"
        if pull.branch in (self.context.facts.default_branch(), STATE_BRANCH):
            return f"the loop never pushes to {pull.branch}"
        opt_in = self.context.facts.opt_in(pull.number, BABYSIT_LABEL)
        return opt_in or f"`{BABYSIT_LABEL}` was not put on by a person with write permission"

    def _problems(self, pull: PullRequest) -> Iterator[Remark]:
        yield from filter(None, [self.ci.fix_for(pull)])
        if pull.conflicted:
            text = "It conflicts with its base. Resolve the conflicts."
            yield Remark(
                id=_CONFLICTS + pull.head, on="pull", author=self.context.name, text=text, by_loop=True
            )


def _booked(done: PullMemory) -> PullMemory:
    """The memory after the present task has ended."""
    return (
        done.replace(mends=done.mends + 1, heard=[*done.heard, *done.asked], asked=[]) if done.asked else done
    )


def _under(opt_in: OptIn, done: PullMemory) -> PullMemory:
    """The memory for this opt-in. A new label retries CI and conflicts, but answers no review twice."""
    if done.invitation == opt_in.id:
        return done
    reviews = [point for point in done.heard if not point.startswith((CI_REMARK, _CONFLICTS))]
    return done.replace(invitation=opt_in.id, mends=0, heard=reviews)


def _task(
    context: LoopContext, task_id: str, pull: PullRequest, opt_in: OptIn, points: Sequence[Remark]
) -> Task:
    told = [
        point.text
        if point.by_loop
        else "A reviewer asks for this:\n\n"
        + as_data("\n".join(filter(None, [point.place, point.text])), 4000)
        for point in points
    ]
    return Task(
        id=task_id,
        loop=context.name,
        title=f"Fix pull request {pull.number}",
        body="\n\n".join([_BRIEF, *([release_notes(pull)] if is_update(pull) else []), *told]),
        url=pull.url,
        approved_by=opt_in.by,
        approval=digest(opt_in.id, [point.id for point in points]),
        priority=int(Priority.PULLS),
        target=None if pull.base_branch == context.facts.default_branch() else pull.base_branch,
        theirs=TheirPull(number=pull.number, branch=pull.branch, head=pull.head),
    )


LOOP = LoopSpec(
    every="15m",
    settings=CiSettings,
    memory=BabysitterMemory,
    usual_volume=lambda *_: Volume(changes=10),
    run=run,
    needs_github=True,
    follows_ci=True,
)
