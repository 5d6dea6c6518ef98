import pytest

from loopwright.models.reasons import MergeCode
from loopwright.models.state import State
from loopwright.render.task_status import status_comment, task_status
from loopwright.tasks.phase import Phase
from loopwright.tasks.transitions import set_merge_blockers
from tests.builders import NOON, config, in_phase

L3 = config(loops={"issue-queue": {"level": "L3"}})
RUNNING, DRAFT = MergeCode.CHECK_RUNNING.reason(name="test"), MergeCode.DRAFT.reason()


@pytest.mark.parametrize(
    ("phase", "heading", "text"),
    [
        (Phase.QUEUED, "The loop's turn", "queued, and starts with the next run"),
        (Phase.RUNNING, "The loop's turn", "working since 12:00 UTC"),
        (Phase.PUBLISHING, "The loop's turn", "checked, and to be published"),
        (Phase.IN_REVIEW, "Your turn", "review #2 (proven)."),
        (Phase.MERGING, "The loop's turn", "#2 (proven) is to be merged by the next run"),
        (Phase.BLOCKED, "Your turn", "blocked: It is stuck."),
        (Phase.DONE, "Done", "Merged."),
    ],
)
def test_each_phase_has_one_wording(phase, heading, text):
    record = in_phase(phase)
    status = task_status(State(), config(), record, NOON)
    assert (status.heading, status.text) == (heading, text)
    plain = status.markdown.replace("proven", "a test that failed before now passes")
    assert status_comment(record, config(), status, "").startswith(f"**{heading}:** {plain}\n")
    assert ("your turn" in status.list_item) == (heading == "Your turn")


@pytest.mark.parametrize(
    ("blockers", "waiting_on"),
    [([], "loop"), ([RUNNING], "loop"), ([DRAFT], "you"), ([RUNNING, DRAFT], "you")],
)
def test_at_l3_it_is_a_persons_turn_only_if_the_wait_cannot_end_by_itself(blockers, waiting_on):
    status = task_status(State(), L3, set_merge_blockers(in_phase(Phase.IN_REVIEW), blockers), NOON)
    assert status.waiting_on == waiting_on
    assert all(blocker in status.text for blocker in blockers)


def test_a_blocker_that_the_first_release_stored_without_a_code_is_a_persons():
    record = in_phase(Phase.IN_REVIEW)
    record = record.replace(pull=record.pull.replace(missing=["it is a draft"]))
    assert task_status(State(), L3, record, NOON).waiting_on == "you"


def test_other_peoples_words_stay_text():
    record = in_phase(Phase.BLOCKED).replace(note="{subject} <b>@owner</b>")
    status = task_status(State(), config(), record, NOON)
    assert status.markdown == "blocked: {subject} &lt;b>@\u200bowner&lt;/b>"


def test_red_ci_is_given_as_a_reason_once():
    record = in_phase(Phase.IN_REVIEW)
    record = set_merge_blockers(record, [MergeCode.CHECK_FAILED.reason(name="test")])
    record = record.replace(pull=record.pull.replace(failing=["test"]))
    assert task_status(State(), config(), record, NOON).text == "review #2 (CI fails: `test`)."
