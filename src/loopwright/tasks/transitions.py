"""The task's state machine: the only code that creates, changes or removes a task's record.

Each transition is a pure function that names the phases in which it is legal. Which one to take is decided
elsewhere in this package. docs/architecture.md draws `EDGES`, and a test keeps the two equal.
"""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from loopwright.models.goals import Goal, GoalProgress
from loopwright.models.pulls import Publication, Pull, PullState
from loopwright.models.reasons import MergeCode, NoteCode, Reason
from loopwright.models.replies import Answer, Design, Wording
from loopwright.models.reproductions import Reproduction
from loopwright.models.state import Attempt, Claim, GateClearance, KeptPatch, State, Step, TaskRecord
from loopwright.models.tasks import IssueReading, Quote, Remark, Task
from loopwright.policy.budget import rounded
from loopwright.tasks.phase import STORED_STATUS, Phase, is_held_back, is_unstarted, phase_of
from loopwright.tasks.run_at import RunAt

P = ParamSpec("P")
Transition = Callable[Concatenate[TaskRecord, P], TaskRecord]

MOST_REMARKS = 40
MOST_QUICK_MERGES = 4

_WAITING = (Phase.QUEUED, Phase.IN_REVIEW, Phase.BLOCKED)
"""No attempt, publication or merge is under way."""
_CLAIMED = (Phase.RUNNING, Phase.TRIAL, Phase.AD_HOC)
_REMOVABLE = (Phase.QUEUED, Phase.BLOCKED, Phase.DONE, Phase.AD_HOC)

EDGES: set[tuple[Phase | None, Phase | None, str]] = {
    (None, Phase.QUEUED, "create"),
    (None, Phase.AD_HOC, "create_ad_hoc"),
    (None, Phase.IN_REVIEW, "restore"),
    *((source, None, "remove") for source in _REMOVABLE),
}
"""Every legal step: from, to, and the transition's name. None stands for no record."""


class IllegalTransition(RuntimeError):
    """The program tried a transition in a phase that does not allow it. This is a bug."""


def _require_edge(task: Task, source: Phase | None, target: Phase | None, name: str) -> None:
    if (source, target, name) not in EDGES:
        raise IllegalTransition(f"`{name}` cannot take {task.id} from {source} to {target}.")


def _transition(
    sources: Collection[Phase], target: Phase | None = None
) -> Callable[[Transition[P]], Transition[P]]:
    """Declare a transition. Without a `target`, it keeps the phase."""

    def declare(change: Transition[P]) -> Transition[P]:
        EDGES.update((source, target or source, change.__name__) for source in sources)

        @wraps(change)
        def checked(record: TaskRecord, /, *args: P.args, **kwargs: P.kwargs) -> TaskRecord:
            source = phase_of(record)
            _require_edge(record.task, source, target or source, change.__name__)
            changed = change(record, *args, **kwargs)
            _require_edge(record.task, source, phase_of(changed), change.__name__)
            return changed

        return checked

    return declare


def _enter(
    record: TaskRecord, phase: Phase, run_at: RunAt, note: Reason[NoteCode] | None = None, **changes: Any
) -> TaskRecord:
    """Leave the present phase. `delivery` records that the run owes the forge a label and a comment."""
    fields = {"claim": None, "intent": None, "delivery": run_at.lease, **changes}
    return record.replace(
        status=STORED_STATUS[phase],
        since=run_at.now,
        note=note or "",
        note_code=note.code if note else None,
        **fields,
    )


def _with_pull(record: TaskRecord, **changes: Any) -> TaskRecord:
    return record.replace(pull=record.pull and record.pull.replace(**changes))


def _with_blockers(record: TaskRecord, blockers: Sequence[Reason[MergeCode]], **changes: Any) -> TaskRecord:
    codes = [blocker.code for blocker in blockers]
    return _with_pull(record, missing=list(blockers), missing_codes=codes, **changes)


def _new_round(record: TaskRecord, run_at: RunAt, note: Reason[NoteCode] | None = None) -> TaskRecord:
    """Queue it with a fresh count of attempts. That uses a round, unless no attempt was made in this one."""
    if record.pull and record.pull.state == "merged":
        record = record.replace(pull=None)
    record = _with_blockers(record, [], refreshes=0, merge_tried=None, merge_due=False)
    number = record.round if is_unstarted(record) else record.round + 1
    if phase_of(record) is Phase.BLOCKED and record.attempts:
        record = record.replace(blocked_by=record.attempts[-1])
    if phase_of(record) is Phase.BLOCKED and record.progress:
        record = record.replace(progress=record.progress.replace(setbacks=[]))
    return _enter(record, Phase.QUEUED, run_at, note, round=number, attempts=[])


def _new_step(record: TaskRecord, task: Task, run_at: RunAt) -> TaskRecord:
    """A goal's record, without what belonged to its last step. `pull` stays, for its branch to be deleted."""
    fresh = create(task, run_at).replace(
        progress=record.progress,
        pull=record.pull,
        heard=record.heard,
        remarks=[remark.replace(round=1) for remark in record.remarks if remark.on == "issue"],
        quotes=record.quotes,
        withheld=record.withheld,
        rivals=record.rivals,
    )
    return _enter(fresh, Phase.QUEUED, run_at, NoteCode.NEXT_STEP.reason())


# Entering and leaving the queue


def create(task: Task, run_at: RunAt) -> TaskRecord:
    return TaskRecord(task=task, since=run_at.now, delivery=run_at.lease)


def restore(task: Task, pull: Pull, run_at: RunAt) -> TaskRecord:
    """A new record for an open pull request whose own was lost with the state branch."""
    return TaskRecord(task=task, status="review", since=run_at.now, pull=pull, delivery=run_at.lease)


def create_ad_hoc(task: Task, claim: Claim) -> TaskRecord:
    return TaskRecord(task=task, status="done", since=claim.at, claim=claim.replace(trial=True))


def remove(state: State, task_id: str) -> State:
    record = state.tasks[task_id]
    _require_edge(record.task, phase_of(record), None, "remove")
    return state.replace(tasks={key: other for key, other in state.tasks.items() if key != task_id})


@_transition((*_WAITING, Phase.DONE), Phase.QUEUED)
def approve_again(record: TaskRecord, task: Task, run_at: RunAt) -> TaskRecord:
    """A person, or a change in the facts, asks for the task anew."""
    if task.goal != record.task.goal:
        record = record.replace(progress=None)
    if task.goal and phase_of(record) is Phase.DONE:
        return _new_step(record, task, run_at)
    queued = _new_round(record, run_at)
    is_same = (task.title, task.body) == (record.task.title, record.task.body)
    step = "reprove" if is_same and is_held_back(record) else "design"
    # A pull request cannot move to another base, whose history its branch lacks.
    task = task.replace(target=record.task.target) if record.open_pull else task
    return queued.replace(task=task, step=step, answer=None, reproduction=None, first_round=queued.round)


@_transition((Phase.QUEUED, Phase.PUBLISHING, Phase.BLOCKED), Phase.DONE)
def withdraw(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """Nobody wants it any more. Unless it is an issue, it forgets its approval, so that it can come back."""
    task = record.task if record.task.number else record.task.replace(approval="")
    return _enter(
        record, Phase.DONE, run_at, NoteCode.WITHDRAWN.reason(), task=task, patch_kept=False, kept=None
    )


@_transition((*_WAITING, Phase.RUNNING, Phase.PUBLISHING), Phase.BLOCKED)
def block(record: TaskRecord, note: Reason[NoteCode], run_at: RunAt) -> TaskRecord:
    return _enter(record, Phase.BLOCKED, run_at, note)


@_transition((Phase.QUEUED, Phase.PUBLISHING), Phase.BLOCKED)
def stand_down(record: TaskRecord, rivals: Sequence[str], run_at: RunAt) -> TaskRecord:
    note = NoteCode.STOOD_DOWN.reason(rivals="; ".join(rivals))
    return _enter(record, Phase.BLOCKED, run_at, note, rivals=[*record.rivals, *rivals])


@_transition((Phase.BLOCKED,), Phase.QUEUED)
def resume(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """Those that it stood down for have left."""
    step = "reprove" if is_held_back(record) else record.step
    return _enter(record, Phase.QUEUED, run_at, rivals=[], step=step)


@_transition((Phase.BLOCKED,), Phase.QUEUED)
def clear_gate(record: TaskRecord, clearance: GateClearance, run_at: RunAt) -> TaskRecord:
    note = NoteCode.GATE_CLEARED.reason(author=clearance.by)
    return _enter(record, Phase.QUEUED, run_at, note, clearance=clearance, step="reprove", attempts=[])


@_transition((Phase.QUEUED,))
def set_priority(record: TaskRecord, priority: int) -> TaskRecord:
    return record.replace(task=record.task.replace(priority=priority))


@_transition(set(Phase).difference(_CLAIMED))
def hand_over(record: TaskRecord, loop: str) -> TaskRecord:
    """Another loop takes the task. A claim's money stays with the loop that reserved it."""
    return record.replace(task=record.task.replace(loop=loop))


# An attempt


@_transition((Phase.QUEUED,), Phase.RUNNING)
def start(record: TaskRecord, claim: Claim, run_at: RunAt) -> TaskRecord:
    return _enter(record, Phase.RUNNING, run_at, claim=claim)


@_transition((Phase.QUEUED,), Phase.TRIAL)
def start_trial(record: TaskRecord, claim: Claim) -> TaskRecord:
    return record.replace(claim=claim.replace(trial=True))


@_transition((Phase.TRIAL,), Phase.QUEUED)
def end_trial(record: TaskRecord) -> TaskRecord:
    return record.replace(claim=None)


@_transition(_CLAIMED)
def add_cost(record: TaskRecord, usd: float) -> TaskRecord:
    return record.replace(usd=rounded(record.usd + usd))


@_transition((Phase.RUNNING,))
def add_attempt(record: TaskRecord, attempt: Attempt) -> TaskRecord:
    return record.replace(attempts=[*record.attempts, attempt])


@_transition((Phase.RUNNING,))
def keep_design(record: TaskRecord, design: Design | None) -> TaskRecord:
    return record.replace(design=design)


@_transition((Phase.RUNNING,))
def keep_patch(record: TaskRecord, kept: KeptPatch, summary: str, wording: Wording) -> TaskRecord:
    return record.replace(patch_kept=True, kept=kept, summary=summary, wording=wording)


@_transition((Phase.RUNNING,))
def set_next_step(record: TaskRecord, step: Step) -> TaskRecord:
    """Say where the next attempt starts, whether that follows at once or after a person has replied."""
    return record.replace(step=step)


@_transition((Phase.RUNNING,), Phase.QUEUED)
def retry(record: TaskRecord, attempt: Attempt, run_at: RunAt) -> TaskRecord:
    return _enter(record, Phase.QUEUED, run_at, NoteCode.RETRYING.reason(reason=attempt.reason))


@_transition((Phase.RUNNING,), Phase.DONE)
def answer(record: TaskRecord, given: Answer, run_at: RunAt) -> TaskRecord:
    return _enter(
        record, Phase.DONE, run_at, NoteCode.ANSWERED.reason(), answer=given, patch_kept=False, kept=None
    )


@_transition((Phase.RUNNING,), Phase.DONE)
def end_reproduction(record: TaskRecord, found: Reproduction, run_at: RunAt) -> TaskRecord:
    return _enter(record, Phase.DONE, run_at, NoteCode.ANSWERED.reason(), reproduction=found)


@_transition((Phase.RUNNING,), Phase.DONE)
def respond(record: TaskRecord, run_at: RunAt, changes: Sequence[Remark] = ()) -> TaskRecord:
    """A reading or a review has ended. `changes` wait here until the task that they are for is free."""
    note = NoteCode.ANSWERED.reason()
    return _enter(record, Phase.DONE, run_at, note, remarks=list(changes), delivery=None)


@_transition((Phase.RUNNING,), Phase.IN_REVIEW)
def leave_unchanged(record: TaskRecord, attempt: Attempt, run_at: RunAt) -> TaskRecord:
    """The round found nothing to change, so the pull request stands as it was."""
    note = NoteCode.UNCHANGED.reason(reason=attempt.reason)
    return _enter(record, Phase.IN_REVIEW, run_at, note, blocked_by=attempt)


@_transition((Phase.RUNNING,), Phase.PUBLISHING)
def accept(record: TaskRecord, publication: Publication, run_at: RunAt) -> TaskRecord:
    return _enter(
        record, Phase.PUBLISHING, run_at, NoteCode.CHECKED.reason(), intent=publication, patch_kept=True
    )


# Goals


@_transition((Phase.RUNNING, Phase.DONE))
def set_progress(record: TaskRecord, progress: GoalProgress) -> TaskRecord:
    return record.replace(progress=progress)


@_transition((Phase.RUNNING,), Phase.DONE)
def rest(record: TaskRecord, note: Reason[NoteCode], run_at: RunAt) -> TaskRecord:
    """The goal is measured, and there is nothing more to do until the branch changes."""
    return _enter(record, Phase.DONE, run_at, note, patch_kept=False, kept=None)


@_transition((Phase.DONE,), Phase.QUEUED)
def next_step(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    return _new_step(record, record.task.replace(kind="change"), run_at)


# Publishing


@_transition((Phase.PUBLISHING,), Phase.IN_REVIEW)
def publish(record: TaskRecord, pull: Pull, run_at: RunAt) -> TaskRecord:
    if earlier := record.open_pull:
        pull = pull.replace(refreshes=earlier.refreshes, is_reminded=earlier.is_reminded)
    pull = pull.replace(approval=record.task.approval, round=record.round)
    return _enter(record, Phase.IN_REVIEW, run_at, pull=pull, patch_kept=False, kept=None, blocked_by=None)


@_transition((Phase.PUBLISHING,), Phase.DONE)
def add_commit(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """The commit is on someone else's pull request, which is theirs to follow."""
    return _enter(record, Phase.DONE, run_at, NoteCode.COMMIT_ADDED.reason(), patch_kept=False, kept=None)


@_transition((Phase.PUBLISHING,), Phase.IN_REVIEW)
def drop_publication(record: TaskRecord, state: PullState, run_at: RunAt) -> TaskRecord:
    """The pull request ended first. Nobody is told, because the next tick sees that and ends the task."""
    note = NoteCode.PULL_ENDED.reason(state=state)
    return _enter(record, Phase.IN_REVIEW, run_at, note, patch_kept=False, kept=None, delivery=None)


@_transition((Phase.PUBLISHING,), Phase.QUEUED)
def reprove(record: TaskRecord, note: Reason[NoteCode], run_at: RunAt) -> TaskRecord:
    """Keep the patch, and prove it again on the base as it is now."""
    return _enter(record, Phase.QUEUED, run_at, note, step="reprove")


@_transition(tuple(Phase))
def owe_delivery(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """This run is to bring the forge up to date with the record."""
    return record.replace(delivery=run_at.lease)


@_transition(set(Phase) - {Phase.PUBLISHING})
def mark_delivered(record: TaskRecord, told: str | None) -> TaskRecord:
    return record.replace(delivery=None, told=told)


# Feedback


@_transition((*_WAITING, Phase.MERGING))
def mark_read(record: TaskRecord, ids: Sequence[str]) -> TaskRecord:
    return record.replace(heard=[*record.heard, *ids])


@_transition(_WAITING)
def set_body(record: TaskRecord, body: str, reading: IssueReading | None, goal: Goal | None) -> TaskRecord:
    progress = record.progress if goal == record.task.goal else None
    return record.replace(task=record.task.replace(body=body, reading=reading, goal=goal), progress=progress)


@_transition((Phase.QUEUED,))
def set_quotes(record: TaskRecord, quotes: Sequence[Quote], withheld: Sequence[str]) -> TaskRecord:
    return record.replace(quotes=list(quotes), withheld=list(withheld))


@_transition(_WAITING)
def set_failing_checks(record: TaskRecord, names: Sequence[str]) -> TaskRecord:
    return _with_pull(record, failing=list(names))


@_transition((Phase.IN_REVIEW,))
def mark_reminded(record: TaskRecord) -> TaskRecord:
    return _with_pull(record, is_reminded=True)


@_transition(_WAITING, Phase.QUEUED)
def request_changes(record: TaskRecord, author: str, run_at: RunAt) -> TaskRecord:
    return _new_round(record, run_at, NoteCode.FEEDBACK.reason(author=author))


@_transition((Phase.QUEUED, Phase.BLOCKED))
def add_remarks(record: TaskRecord, remarks: Sequence[Remark], step: Step) -> TaskRecord:
    """Keep the comments for the round that is to deal with them, which starts at `step`."""
    number = record.round if phase_of(record) is Phase.QUEUED else record.round + 1
    kept = [*record.remarks, *(remark.replace(round=number) for remark in remarks)]
    return record.replace(step=step, remarks=kept[-MOST_REMARKS:])


# Merging


@_transition((Phase.IN_REVIEW, Phase.MERGING))
def set_merge_blockers(record: TaskRecord, blockers: Sequence[Reason[MergeCode]]) -> TaskRecord:
    return _with_blockers(record, blockers)


@_transition((Phase.IN_REVIEW,), Phase.QUEUED)
def refresh(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """Its base has moved, so the pull request is proven again there."""
    assert record.pull
    record = _with_blockers(record, [], refreshes=record.pull.refreshes + 1, merge_tried=None)
    note = NoteCode.OUTDATED.reason()
    return _enter(record, Phase.QUEUED, run_at, note, step="reprove", patch_kept=False, kept=None)


@_transition((Phase.IN_REVIEW, Phase.MERGING), Phase.MERGING)
def begin_merge(record: TaskRecord, run_at: RunAt) -> TaskRecord:
    """Recorded before the forge is asked. After a few that came to nothing, it is tried once a day."""
    assert record.pull
    runs = [*record.pull.merge_runs, run_at.run.id][-MOST_QUICK_MERGES:]
    tried = run_at.now if len(runs) == MOST_QUICK_MERGES else None
    blockers = [MergeCode.MERGE_UNFINISHED.reason()] if tried else []
    return _with_blockers(record, blockers, merge_due=True, merge_runs=runs, merge_tried=tried)


@_transition((Phase.IN_REVIEW, Phase.MERGING), Phase.IN_REVIEW)
def cancel_merge(record: TaskRecord, run_at: RunAt, refusal: Reason[MergeCode] | None = None) -> TaskRecord:
    """This run has surely not merged it. After a `refusal` by the forge, the next try is a day later."""
    assert record.pull
    runs = [run for run in record.pull.merge_runs if run != run_at.run.id]
    blockers, tried = ([refusal], run_at.now) if refusal else ([], None)
    return _with_blockers(record, blockers, merge_due=False, merge_runs=runs, merge_tried=tried)


@_transition((Phase.MERGING,), Phase.IN_REVIEW)
def fail_merge(record: TaskRecord) -> TaskRecord:
    """The pull request is seen to be still open. The run that is merging it may yet succeed."""
    return _with_pull(record, merge_due=False)


@_transition((*_WAITING, Phase.MERGING), Phase.DONE)
def end_pull(
    record: TaskRecord, state: PullState, commit: str, note: Reason[NoteCode], run_at: RunAt
) -> TaskRecord:
    """Its pull request is merged or closed. The branch is deleted only if it is still at `commit`."""
    ended = _with_blockers(record, [], state=state, commit=commit, merge_due=False)
    return _enter(ended, Phase.DONE, run_at, note, patch_kept=False, kept=None)


@_transition((Phase.QUEUED,))
def close_earlier_pull(record: TaskRecord) -> TaskRecord:
    """The pull request of an earlier approval is closed, and the new approval still stands."""
    return _with_blockers(record, [], state="closed").replace(patch_kept=False, kept=None)
