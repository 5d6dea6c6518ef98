"""What counts as progress towards a goal, and when to stop trying."""

from loopwright.models.goals import DeclinedStep, Goal, GoalProgress, Measurement, Setback, TrendPoint
from loopwright.models.pulls import Pull
from loopwright.models.reasons import NoteCode, Reason, SetbackCode
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.tasks.phase import Phase, phase_of
from loopwright.text.names import figure

MOST_SETBACKS = 3
_MOST_POINTS = 30
_MOST_DECLINED = 10


def after_measuring(progress: GoalProgress, goal: Goal, point: TrendPoint) -> GoalProgress:
    """Add a measurement of the branch, which also shows whether the last merged step gained anything."""
    before, now = progress.latest, point.measurement
    if now.passes or (progress.unmeasured and before and _has_gained(goal, before, now)):
        progress = progress.replace(setbacks=[])
    elif progress.unmeasured and before and before.value is not None and now.value is not None:
        reason = SetbackCode.MERGED_NO_GAIN.reason(
            pull=progress.unmeasured, before=figure(before.value), after=figure(now.value)
        )
        progress = with_setback(progress, reason)
    elif progress.unmeasured and before:
        progress = with_setback(progress, SetbackCode.MERGED_NO_CHANGE.reason(pull=progress.unmeasured))
    is_same = before and (before.passes, before.value) == (now.passes, now.value)
    first, *later = [*(progress.trend[:-1] if is_same else progress.trend), point]
    return progress.replace(trend=[first, *later[1 - _MOST_POINTS :]], unmeasured=None)


def needs_a_step(record: TaskRecord, point: TrendPoint) -> bool:
    """Whether an agent is to work, now that the base is measured. Feedback on an open step is always met."""
    goal = record.task.goal
    assert goal
    if record.open_pull:
        return True
    progress = after_measuring(record.progress or GoalProgress(), goal, point)
    return record.task.kind == "change" and not point.measurement.passes and not reason_to_stop(progress)


def _has_gained(goal: Goal, before: Measurement, after: Measurement) -> bool:
    """Without a number, all that can be seen is whether `until` complains of the same things."""
    if before.value is None or after.value is None:
        return after.digest != before.digest
    return goal.is_better(after.value, than=before.value)


def with_setback(progress: GoalProgress, reason: Reason[SetbackCode]) -> GoalProgress:
    return progress.replace(setbacks=[*progress.setbacks, Setback(code=reason.code, reason=reason)])


def after_merging(progress: GoalProgress, pull: Pull) -> GoalProgress:
    return progress.replace(merged=progress.merged + 1, unmeasured=_name_of(pull))


def after_closing(record: TaskRecord, pull: Pull, comment: str) -> GoalProgress:
    progress = record.progress or GoalProgress()
    accepted = [attempt.patch_sha256 for attempt in record.attempts if attempt.outcome == "accepted"]
    step = DeclinedStep(
        title=pull.title,
        files=pull.account.files[:20],
        comment=comment,
        patch_sha256=accepted[-1] if accepted else None,
    )
    progress = progress.replace(declined=[*progress.declined, step][-_MOST_DECLINED:])
    return with_setback(progress, SetbackCode.CLOSED.reason(pull=_name_of(pull)))


def _name_of(pull: Pull) -> str:
    return f"#{pull.number}" if pull.number else f"The branch at {pull.commit[:7]}"


def was_declined(record: TaskRecord, patch_sha256: str | None) -> bool:
    declined = record.progress.declined if record.progress else []
    return patch_sha256 is not None and any(step.patch_sha256 == patch_sha256 for step in declined)


def reason_to_stop(progress: GoalProgress) -> Reason[NoteCode] | None:
    if len(progress.setbacks) < MOST_SETBACKS:
        return None
    setbacks = " ".join(f"({number}) {each.reason}" for number, each in enumerate(progress.setbacks, 1))
    return NoteCode.GOAL_STALLED.reason(count=len(progress.setbacks), setbacks=setbacks)


def is_a_stopped_goal(record: TaskRecord) -> bool:
    """Whether it is a loop's goal that waits for a person, who has no issue or pull request to reply on."""
    is_a_loops = bool(record.task.goal) and record.task.loop != ISSUE_QUEUE
    return is_a_loops and phase_of(record) is Phase.BLOCKED and not record.open_pull


def describe(measurement: Measurement) -> str:
    """A measurement in a sentence."""
    number = "" if measurement.value is None else f", and the measure is {figure(measurement.value)}"
    return f"`until` {'passes' if measurement.passes else 'fails'}{number}."
