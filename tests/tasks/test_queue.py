"""Which tasks leave the queue."""

import pytest

from loopwright.loops.intake import without_orphans
from loopwright.models.state import Run, State
from loopwright.tasks.queue import withdraw_unwanted
from loopwright.tasks.run_at import RunAt
from tests.builders import NOON, RUN_AT, config, pull, queued


def test_a_cancelled_task_that_nobody_wants_is_withdrawn_by_the_run_that_could_start_it():
    state = State().with_record(queued(loop="gone").replace(delivery=RUN_AT.lease))
    assert without_orphans(state, config(), RUN_AT).tasks["one"].note == "Withdrawn."
    assert withdraw_unwanted(state, "gone", (), RUN_AT).tasks["one"].note == "Withdrawn."
    assert without_orphans(state, config(), RunAt(Run(id="another"), NOON)) == state


@pytest.mark.parametrize("status", ["queued", "blocked", "done"])
@pytest.mark.parametrize("ending", ["merged", "closed"])
def test_a_removed_loops_task_ends_and_its_judged_pull_request_stays_on_record(status, ending):
    state = State().with_record(queued(loop="gone").replace(status=status, pull=pull(state=ending)))
    for _ in range(2):
        record = without_orphans(state, config(), RUN_AT).tasks["one"]
        assert (record.status, record.pull.state) == ("done", ending)
        state = state.with_record(record.replace(delivery=None))


def test_a_task_whose_ending_is_not_yet_shown_stays_on_record():
    state = State().with_record(queued(loop="gone").replace(status="done", delivery=RUN_AT.lease))
    assert without_orphans(state, config(), RUN_AT) == state
