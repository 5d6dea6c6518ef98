from datetime import UTC, datetime

import pytest

from loopwright.models.facts import PullView, TaskUpdates, Ticket
from loopwright.models.pulls import Pull, RecentMerge, ReviewSummary
from loopwright.models.reasons import NoteCode
from loopwright.models.state import Attempt, Run, State, TaskRecord
from loopwright.models.tasks import Remark, Task
from loopwright.tasks.feedback import (
    Listening,
    add_automatic_feedback,
    asks_for_work,
    is_relabelled_in_vain,
    read_comments,
    requeue,
    sort_comments,
)
from loopwright.tasks.pull_endings import end_pull, notice_reverts
from loopwright.tasks.queue import take_in
from loopwright.tasks.run_at import RunAt

MOMENT = RunAt(Run(id="1"), datetime(2026, 3, 1, tzinfo=UTC))
TASK = Task(id="t", loop="issue-queue", title="", body="", approved_by="maintainer", approval="1")
PULL = Pull(commit="a" * 40, base="b" * 40, url="", account=ReviewSummary(verdict="proven"))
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
        "Please don't merge this yet.",
        "/hold",
        "/retest",
        "/backport 1.x",
        "/kind bug\r\n/test pull-unit pull-lint",
        "LGTM\n/approve",
        "Over to you, @acme/core.",
        "A fix is up, could you try it, @reporter?",
        "DO NOT MERGE",
        "do **not** merge",
        "Let's not merge this yet",
        "Good to merge",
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
        "As @reporter says, @loopwright, add a test",
        "Use `@property`, and mail a@example.com",
        "/tmp/out should be cleaned up",
        "/login still returns 500 for an empty name",
        "/retest\n\nAnd rename it.",
        "Use @pytest.mark.parametrize here",
        "Wrap it in @lru_cache(8)",
        "Like this:\n~~~\n@property\n~~~",
        "@acme-loopwright add a test",
        "/loopwright remember Be brief.\n/loopwright revise shorten it",
        "/loopwright revise as @reporter says",
    ],
)
def test_what_starts_a_round(text):
    assert asks_for_work(said(text), is_a_reply=False)


@pytest.mark.parametrize(
    ("places", "step"), [(["pull"], "rework"), (["issue"], "design"), (["issue", "pull"], "design")]
)
def test_where_it_is_said_decides_where_the_round_starts(places, step):
    record = requeue(IN_REVIEW, [said(on=on) for on in places], MOMENT)
    assert (record.status, record.step, record.round, record.attempts) == ("queued", step, 2, [])


@pytest.mark.parametrize(("text", "requeues"), [("OK.", True), ("Sounds good!", True), ("Thanks", False)])
def test_a_yes_to_the_loops_question_requeues(text, requeues):
    assert asks_for_work(said(text), is_a_reply=True) == requeues


def test_a_program_with_a_persons_token_cannot_keep_a_task_going():
    record = IN_REVIEW
    for number in range(12):
        record = requeue(record.replace(status="review"), [said("Coverage: 91%", id=str(number))], MOMENT)
    assert (record.status, record.round, len(record.remarks)) == ("blocked", 10, 12)
    state = take_in(State().with_record(record.replace(delivery=None)), [TASK.replace(approval="2")], MOMENT)
    assert requeue(state.tasks["t"].replace(status="review"), [said()], MOMENT).status == "queued"


def test_nor_can_one_that_comments_between_attempts():
    record, failed = (
        IN_REVIEW.replace(status="queued"),
        Attempt(at=MOMENT.now, outcome="failed", reason="", usd=1),
    )
    assert requeue(record, [said()], MOMENT).round == 1
    for number in range(10):
        record = requeue(record.replace(attempts=[failed]), [said("Label changed.", id=str(number))], MOMENT)
    assert (record.status, record.round) == ("blocked", 10)


@pytest.mark.parametrize(("before", "after"), [("queued", "queued"), ("review", "done"), ("blocked", "done")])
def test_closing_is_a_no_unless_a_new_approval_still_waits(before, after):
    closed = TaskUpdates(pull=PullView(state="closed", head=PULL.commit, base_branch="main"))
    state, _ = end_pull(State(), IN_REVIEW.replace(status=before), PULL.replace(approval="0"), closed, MOMENT)
    assert state.tasks["t"].status == after


def test_loops_cannot_keep_a_pull_request_going_without_a_person():
    record = IN_REVIEW
    for number in range(5):
        record = add_automatic_feedback(record, said(id=f"ci-{number}"), MOMENT).replace(status="review")
    assert record.round == 3
    record = requeue(record, [said()], MOMENT).replace(status="review")
    assert add_automatic_feedback(record, said(id="ci-0"), MOMENT) == record
    assert add_automatic_feedback(record, said(id="ci-9"), MOMENT).round == 5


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
    landed = RecentMerge(
        task="t", loop="l", title="", commit="a" * 40, number=7, url="", at=MOMENT.now, auto=True
    )
    state, entries = notice_reverts(State(landed=[landed]), message, MOMENT)
    assert (bool(entries), "l" in state.pauses, not state.landed) == (reverted,) * 3


@pytest.mark.parametrize(
    ("status", "approval", "body", "in_vain"),
    [
        ("queued", "2", "More.", True),
        ("queued", "2", "", False),
        ("queued", "1", "More.", False),
        ("queued", None, "More.", False),
        ("blocked", "2", "More.", False),
    ],
)
def test_a_label_on_new_text_is_either_taken_up_or_known_to_be_in_vain(status, approval, body, in_vain):
    record = TaskRecord(task=TASK.replace(number=1), status=status, since=MOMENT.now)
    ticket = Ticket(id="t", number=1, title="", body=body, approval=approval)
    assert is_relabelled_in_vain(record, ticket) == in_vain


@pytest.mark.parametrize(
    ("text", "on", "step"),
    [("/loopwright redesign", "pull", "design"), ("/loopwright revise it", "issue", "rework")],
)
def test_a_command_says_where_the_round_starts(text, on, step):
    assert requeue(IN_REVIEW, [said(text, on)], MOMENT).step == step


def is_read_first(record, remark):
    return sort_comments(record, [remark], Listening.IS_READ_FIRST) == ([], [remark])


@pytest.mark.parametrize(
    ("code", "is_read"),
    [(NoteCode.NEEDS_A_PERSON, False), (NoteCode.OUT_OF_ATTEMPTS, True), (NoteCode.SAME_ERROR, True)],
)
def test_a_task_that_has_failed_asked_no_question(code, is_read):
    blocked = TaskRecord(task=TASK, status="blocked", since=MOMENT.now, note_code=code)
    assert is_read_first(blocked, said("Never mind, I'll do it by hand.").replace(number=1)) == is_read


def test_talk_does_not_throw_away_a_kept_patch_that_waits_to_be_checked():
    waiting = TaskRecord(task=TASK, since=MOMENT.now, step="reprove", patch_kept=True)
    assert is_read_first(waiting, said("I have read the migration.", "issue").replace(number=1))


def test_what_an_approving_review_adds_is_read_but_never_starts_a_round_unread():
    nit = said("Fix the typo first.").replace(number=1, approves=True)
    assert is_read_first(IN_REVIEW, nit)
    assert sort_comments(IN_REVIEW, [nit], Listening.STARTS_A_ROUND) == ([], [])
    assert sort_comments(IN_REVIEW, [nit.replace(text="LGTM")], Listening.IS_READ_FIRST) == ([], [])


def test_an_edited_base_needs_the_label_again():
    task = TASK.replace(body="Base: relase", target="relase")
    blocked = TaskRecord(task=task, status="blocked", since=MOMENT.now)
    record = read_comments(blocked, TaskUpdates(remarks=(said("Corrected."),), body="Base: release"), MOMENT)
    assert record.status == "blocked" and "`agent:queued`" in record.note
