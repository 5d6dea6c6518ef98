from datetime import UTC, datetime

import pytest

from loopwright.documents.pulls import Account, Landed, Pull
from loopwright.documents.state import Run, State, TaskRecord
from loopwright.documents.tasks import Remark, Task
from loopwright.policy.lifecycle import Moment
from loopwright.policy.steering import asks_for_work, notice_reverts, nudge, steer

MOMENT = Moment(Run(id="1"), datetime(2026, 3, 1, tzinfo=UTC))
TASK = Task(id="t", loop="issue-queue", title="", body="", approved_by="maintainer", approval="1")
PULL = Pull(commit="a" * 40, base="b" * 40, url="", account=Account(verdict="proven"))
IN_REVIEW = TaskRecord(task=TASK, status="review", since=MOMENT.now, pull=PULL)


def said(text="Change it.", on="pull", id="1"):
    return Remark(id=id, on=on, author="maintainer", text=text)


@pytest.mark.parametrize(
    "text",
    [
        "Thanks!",
        "LGTM :shipit:",
        "👍",
        "+1",
        "Nice work, thank you so much.",
        "> Change it?\n\nlooks good to me",
        "Thanks for the quick fix, merging now",
        "@owner what do you think?",
    ],
)
def test_what_starts_no_work(text):
    assert not asks_for_work(said(text), is_a_reply=False)


@pytest.mark.parametrize(
    "text",
    [
        "Thanks, but rename it.",
        "Looks good?",
        "not good",
        "名前を変えてください",
        "👎",
        "@loopwright add a test",
    ],
)
def test_what_starts_a_round(text):
    assert asks_for_work(said(text), is_a_reply=False)


@pytest.mark.parametrize(
    ("places", "step"), [(["pull"], "rework"), (["issue"], "design"), (["issue", "pull"], "design")]
)
def test_where_it_is_said_decides_where_the_round_starts(places, step):
    record = steer(IN_REVIEW, [said(on=on) for on in places], MOMENT)
    assert (record.status, record.step, record.round, record.attempts) == ("queued", step, 2, [])


def test_loops_cannot_keep_a_pull_request_going_without_a_person():
    record = IN_REVIEW
    for number in range(5):
        record = nudge(record, said(id=f"ci-{number}"), MOMENT).but(status="review")
    assert record.round == 3
    record = steer(record, [said()], MOMENT).but(status="review")
    assert nudge(record, said(id="ci-0"), MOMENT) == record
    assert nudge(record, said(id="ci-9"), MOMENT).round == 5


@pytest.mark.parametrize(
    ("message", "reverted"),
    [
        ("This reverts commit aaaaaaa.", True),
        ("Reverts acme/app#7", True),
        ('Revert "Fix it (#7)" (#9)', True),
        ("Merge pull request #9 from acme/revert-7-agent/issue-1", True),
        ("Reverts acme/app#70\nThis reverts commit bbbbbbb.", False),
    ],
)
def test_a_revert_of_the_loops_own_merge_stops_its_merging(message, reverted):
    landed = Landed(task="t", loop="l", title="", commit="a" * 40, number=7, url="", at=MOMENT.now, auto=True)
    state, entries = notice_reverts(State(landed=[landed]), message, MOMENT)
    assert (bool(entries), "l" in state.pauses, not state.landed) == (reverted,) * 3
