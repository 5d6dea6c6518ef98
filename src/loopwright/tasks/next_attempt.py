"""Where a task goes on after an attempt that published nothing, and with which patch."""

from loopwright.models.state import Outcome, Step, TaskRecord
from loopwright.tasks import breaker
from loopwright.tasks.outcome import AttemptResults

_WORST_FIRST: tuple[Outcome, ...] = ("failed", "stopped", "gave-up", "suspect", "rejected")
"""A patch with any other outcome has not been found wrong."""
_REFUSED = ("failed", "suspect", "rejected")


def is_being_refreshed(record: TaskRecord) -> bool:
    """Whether the attempt only brings a pull request up to date, which needs no maker."""
    return record.step == "reprove" and bool(record.open_pull) and not record.patch_kept


def next_step(record: TaskRecord, outcome: Outcome, results: AttemptResults) -> Step:
    """`record` includes this attempt."""
    made, checked = results.made, results.checked
    if outcome == "conflicted":
        return "reprove" if is_being_refreshed(record) else "rework"
    if not made or not results.gate:
        return _without_a_patch(record, outcome, results)
    if made.stop or (made.limit and outcome not in _REFUSED):
        return "rework"
    # A patch that only lacks its check or its review is proven again, not made again.
    if outcome in ("lost", *breaker.NOT_THE_TASKS_FAULT) or (checked and checked.stop and checked.evidence):
        return "reprove"
    is_second = sum(attempt.outcome in _REFUSED for attempt in record.attempts) > 1
    return (
        "design" if is_second or (checked and checked.review and checked.review.wrong_approach) else "rework"
    )


def _without_a_patch(record: TaskRecord, outcome: Outcome, results: AttemptResults) -> Step:
    is_planned = bool(results.made and results.made.design)
    # `rework` would apply the very work that a redesign has set aside.
    if record.step == "design" and (record.patch_kept or record.open_pull or not is_planned):
        return "design"
    if outcome in ("lost", *breaker.NOT_THE_TASKS_FAULT):
        return "rework" if is_planned else record.step
    is_first_stop = outcome == "stopped" and breaker.attempts_used(record.attempts) == 1
    return "rework" if is_first_stop or record.open_pull else "design"


def replaces_kept_patch(record: TaskRecord, outcome: Outcome, step: Step, is_blocked: bool) -> bool:
    """The next attempt needs the latest patch if it goes on from it. Otherwise the better one is kept."""
    if not (record.patch_kept and record.kept) or (step != "design" and not is_blocked):
        return True
    # Nothing was found wrong with a patch that only lacks its check, however that check ended.
    if step == "reprove":
        return True
    return _rank(outcome) >= _rank(record.kept.outcome)


def _rank(outcome: Outcome) -> int:
    if outcome in ("trouble", "cancelled", "lost"):
        return _WORST_FIRST.index("stopped")
    return _WORST_FIRST.index(outcome) if outcome in _WORST_FIRST else len(_WORST_FIRST)
