"""Where a task goes on after an attempt, and with which patch."""

import pytest

from loopwright.models.gate import GateDecision
from loopwright.models.replies import Design, Review
from loopwright.models.results import Checked, Made, Stop
from loopwright.models.state import Attempt, KeptPatch
from loopwright.tasks.next_attempt import next_step, replaces_kept_patch
from loopwright.tasks.outcome import AttemptResults
from tests.builders import COMMIT, NOON, pull, queued

PLANNED = Made(claim="", base=COMMIT, design=Design(plan="Add."))
ALLOWED = GateDecision(allowed=True, trigger="ok", reason="", matched_paths=[])
KEPT = {"patch_kept": True, "kept": KeptPatch(sha256="p", outcome="rejected")}


def record(*outcomes, **fields):
    attempts = [Attempt(at=NOON, outcome=outcome, reason="", usd=0) for outcome in outcomes]
    return queued().replace(attempts=attempts, **fields)


@pytest.mark.parametrize(
    ("before", "outcome", "made", "step"),
    [
        (record("stopped"), "stopped", PLANNED, "rework"),
        (record("stopped"), "stopped", PLANNED.replace(design=None), "design"),
        (record("stopped", step="rework", **KEPT), "stopped", PLANNED.replace(design=None), "rework"),
        (record("stopped", "stopped", step="rework"), "stopped", PLANNED, "design"),
        (record("gave-up"), "gave-up", PLANNED, "design"),
        (record(), "trouble", PLANNED, "rework"),
        (record("rejected", **KEPT), "trouble", PLANNED, "design"),
        (record(pull=pull()), "trouble", PLANNED, "design"),
    ],
)
def test_without_a_new_patch_the_plan_is_kept_and_what_was_set_aside_stays_so(before, outcome, made, step):
    assert next_step(before, outcome, AttemptResults(made)) == step


@pytest.mark.parametrize(("is_wrong", "step"), [(True, "design"), (False, "rework")])
def test_the_checker_can_call_the_approach_of_unfinished_work_wrong(is_wrong, step):
    made = PLANNED.replace(limit=Stop(outcome="stopped", reason=""))
    review = Review(approve=False, reasons="No.", wrong_approach=is_wrong)
    results = AttemptResults(made, Checked(claim="", base=COMMIT, review=review), ALLOWED)
    assert next_step(record("rejected"), "rejected", results) == step


@pytest.mark.parametrize(("step", "replaces"), [("reprove", True), ("rework", False)])
def test_a_blocked_task_offers_a_patch_that_only_lacks_its_review_before_a_refused_one(step, replaces):
    assert replaces_kept_patch(record(**KEPT), "stopped", step, is_blocked=True) == replaces
