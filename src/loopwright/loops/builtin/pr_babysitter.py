"""pr-babysitter: say who each pull request waits on, and mend ours and those that a writer has opted in."""

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from loopwright.forge.facts import Facts
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.loops.common.causes import Causes
from loopwright.loops.common.failures import Failure, failures
from loopwright.loops.common.flakes import Flakes, reruns
from loopwright.loops.common.updates import is_update
from loopwright.loops.common.waiting import failures_of, waiting
from loopwright.loops.common.wording import Priority, as_data, digest, finding_on
from loopwright.loops.spec import Look, Survey
from loopwright.models.base import Document
from loopwright.models.facts import Invitation, PullRequest
from loopwright.models.findings import Finding
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark, Task, TheirPull
from loopwright.tasks.feedback import asks_for_work
from loopwright.tasks.lifecycle import is_busy

EVERY = "15m"
LABEL = "agent:babysit"
MOST_MENDS = 3
"""For each time that the label is put on. Our own push can turn CI red again."""
_CI, _CONFLICTS = "ci-", "conflicts-"
"""How the ids of its own points begin."""
_BRIEF = (
    "Add one commit to this pull request that deals with the points below, and leave the rest of it alone."
)


class Care(Document):
    """What has been done for one pull request, labelled or not."""

    invitation: str = ""
    mends: int = 0
    heard: list[str] = []
    asked: list[str] = []
    """The points of the task in hand."""


def survey(look: Look) -> Survey:
    pulls = look.facts.open_pulls()
    sitter = _Sitter(look, pulls)
    ours = {record.open_pull.number: record for record in look.state.tasks.values() if record.open_pull}
    for pull in pulls if look.may_act else ():
        if pull.number in ours:
            sitter.mind_ours(pull, ours[pull.number])
        elif LABEL in map(str.lower, pull.labels):
            sitter.mind_theirs(pull)
    is_swept = "dependency-sweeper" in look.state.loops
    told = (pull for pull in pulls if not (is_swept and is_update(pull)))
    findings = [*sitter.findings, *waiting(look, told, sitter.causes, sitter.flakes)]
    deeds, rerun = reruns(look, sitter.failures)
    care: JsonValue = {number: each.model_dump() for number, each in sitter.care.items()}
    memory = {**sitter.causes.memory, **rerun, "care": care}
    return Survey(findings, sitter.tasks, sitter.still_wanted, sitter.nudges, deeds, memory)


def is_still_invited(facts: Facts, theirs: TheirPull) -> bool:
    """Asked again before a push: the pull request may have been merged, closed or unlabelled meanwhile."""
    facts.forget()
    is_open = any(pull.number == theirs.number for pull in facts.open_pulls())
    return is_open and facts.invitation(theirs.number, LABEL) is not None


class _Sitter:
    def __init__(self, look: Look, pulls: Sequence[PullRequest]) -> None:
        self.look, self.causes, self.flakes = look, Causes(look), Flakes(look)
        kept, ended = look.by_number("care", pulls), look.ended
        self.care = {number: Care.model_validate(each) for number, each in kept.items()}
        self.care |= {n: _booked(care) for n, care in self.care.items() if f"mend-{n}" in ended}
        self.findings: list[Finding] = []
        self.failures: list[Failure] = []
        self.tasks: list[Task] = []
        self.still_wanted: list[str] = []
        self.nudges: dict[str, Remark] = {}

    def mind_ours(self, pull: PullRequest, record: TaskRecord) -> None:
        if troubles := [each for each in self._troubles(pull) if each.id not in record.heard]:
            self.nudges[record.task.id] = troubles[0]

    def mind_theirs(self, pull: PullRequest) -> None:
        look, task_id = self.look, f"mend-{pull.number}"
        invitation = self._invitation(pull)
        if isinstance(invitation, str):
            self.findings.append(
                finding_on(pull, f"{task_id}.refused", "watch", f"not mended: {invitation}.")
            )
            return
        record = look.state.tasks.get(task_id)
        care = _under(invitation, self.care.get(str(pull.number), Care()))
        reviews = (remark for remark in invitation.remarks if asks_for_work(remark, is_a_reply=False))
        points = [*self._troubles(pull), *reviews]
        new = [point for point in points if point.id not in care.heard]
        # An unread log may hide the very point that a waiting task is about.
        if record and (is_busy(record) or (record.status == "queued" and self.causes.is_incomplete)):
            self.still_wanted.append(task_id)
        elif new and care.mends < MOST_MENDS:
            care = care.replace(asked=[point.id for point in new])
            self.tasks.append(_task(look, task_id, pull, invitation, new))
        else:
            care = care.replace(asked=[])
            self.still_wanted += [task_id] if points and record and record.status != "queued" else []
            if new:
                why = f"tried {MOST_MENDS} times. For more, remove `{LABEL}` and add it again."
                self.findings.append(finding_on(pull, f"{task_id}.{digest(invitation.id)}", "high", why))
        self.care[str(pull.number)] = care

    def _invitation(self, pull: PullRequest) -> Invitation | str:
        if pull.from_fork:
            return "it comes from a fork"
        if pull.branch in (self.look.facts.default_branch(), STATE_BRANCH):
            return f"the loop never pushes to {pull.branch}"
        invitation = self.look.facts.invitation(pull.number, LABEL)
        return invitation or f"`{LABEL}` was not put on by a person with write permission"

    def _troubles(self, pull: PullRequest) -> Iterator[Remark]:
        def remark(kind: str, text: str) -> Remark:
            return Remark(id=kind + pull.head, on="pull", author=self.look.name, text=text, by_loop=True)

        found = failures_of(pull, self.causes, self.flakes, quoted=True)
        self.failures += found
        real = [each for each in found if each.kind == "real"]
        is_settled = not any(red.is_running for each in real for red in each.reds)
        if real and is_settled and (own := self._not_inherited(pull, real)):
            account = "\n\n".join(each.account for each in own)
            yield remark(
                _CI, f"CI fails on it. Mend the cause, and weaken no test.\n\n{as_data(account, 7000)}"
            )
        if pull.conflicted:
            yield remark(_CONFLICTS, "It conflicts with its base. Resolve the conflicts.")

    def _not_inherited(self, pull: PullRequest, real: Sequence[Failure]) -> list[Failure]:
        """What is broken on the base is mended there, once. So is what may be, until its log is read."""
        tip = self.look.mirror.tip(pull.base_branch)
        on_base = failures(self.look.facts.history(tip), self.causes, ()) if tip else []
        inherited = {each.identity for each in on_base}
        unread = {each.workflow for each in on_base if not each.cause and self.causes.is_incomplete}
        return [each for each in real if each.identity not in inherited and each.workflow not in unread]


def _booked(care: Care) -> Care:
    """Once the task in hand has ended."""
    return (
        care.replace(mends=care.mends + 1, heard=[*care.heard, *care.asked], asked=[]) if care.asked else care
    )


def _under(invitation: Invitation, care: Care) -> Care:
    """A new label asks for another try at CI and conflicts, and not for a review to be answered twice."""
    if care.invitation == invitation.id:
        return care
    reviews = [point for point in care.heard if not point.startswith((_CI, _CONFLICTS))]
    return care.replace(invitation=invitation.id, mends=0, heard=reviews)


def _task(
    look: Look, task_id: str, pull: PullRequest, invitation: Invitation, points: Sequence[Remark]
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
        loop=look.name,
        title=f"Mend pull request {pull.number}",
        body="\n\n".join([_BRIEF, *told]),
        url=pull.url,
        approved_by=invitation.by,
        approval=digest(invitation.id, [point.id for point in points]),
        priority=int(Priority.PULLS),
        target=None if pull.base_branch == look.facts.default_branch() else pull.base_branch,
        theirs=TheirPull(number=pull.number, branch=pull.branch, head=pull.head),
    )
