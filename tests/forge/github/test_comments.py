"""One comment on a subject, whichever of the loop's identities writes it."""

from types import SimpleNamespace

import pytest

from loopwright.forge.github import comments, review_threads
from loopwright.models.pulls import Pull, ReviewSummary, ThreadReply
from tests.builders import COMMIT, queued
from tests.fakes.github.records import ACTIONS, Comment


@pytest.mark.parametrize(
    ("first", "then", "is_shared"),
    [
        ("maintainer", ACTIONS, True),
        (ACTIONS, "maintainer", True),
        ("owner", "maintainer", True),
        ("publisher[bot]", "publisher[bot]", True),
        ("visitor", ACTIONS, False),
        ("triager", "maintainer", False),
        ("ghost", ACTIONS, False),
        ("github-actions", "maintainer", False),
        ("owner[bot]", ACTIONS, False),
    ],
)
def test_actions_and_writers_share_a_comment_and_nobody_else_can_plant_one(
    hub, forge_with, first, then, is_shared
):
    issue = hub.open_issue("add subtracts")
    comments.note(forge_with().api, issue.number, "turn", "Old")
    issue.comments[0].author = first
    comments.note(forge_with(GITHUB_TOKEN=hub.token(then)).api, issue.number, "turn", "New")
    said = [(each.author, each.body.splitlines()[1]) for each in issue.comments]
    assert said == ([(first, "New")] if is_shared else [(first, "Old"), (then, "New")])


@pytest.mark.parametrize("author", ["maintainer", ACTIONS], ids=["pasted", "edited"])
def test_a_persons_words_under_our_marker_are_never_overwritten(hub, forge, author):
    issue = hub.open_issue("add subtracts")
    comments.note(forge.api, issue.number, "turn", "Old")
    [theirs] = issue.comments
    theirs.author, theirs.body = author, f"{theirs.body}\r\n\r\nWe saw this in March too."
    for account in ("New", "Newer"):
        comments.note(forge.api, issue.number, "turn", account)
    assert [each.body.splitlines()[-1] for each in issue.comments] == ["We saw this in March too.", "Newer"]


def test_a_comment_stays_ours_when_only_its_white_space_changes(hub, forge):
    issue = hub.open_issue("add subtracts")
    comments.note(forge.api, issue.number, "turn", "Old\n\nwords\n")
    issue.comments[0].body = issue.comments[0].body.replace("\n", "\r\n")
    comments.note(forge.api, issue.number, "turn", "New")
    assert len(issue.comments) == 1


def reviewed(hub, forge, *replies):
    """A task that has taken up a thread's opening, and the thread, which has gone on since."""
    pull = hub.open_pull("Fix", "agent/one", sha=COMMIT)
    hub.review(pull, "COMMENTED", inline={"calc.py": "Add a docstring."})
    ours = Pull(
        commit=COMMIT, base=COMMIT, number=pull.number, url="", account=ReviewSummary(verdict="proven")
    )
    updates = forge.task_updates([queued().replace(pull=ours)], COMMIT)["one"]
    remarks = [remark.replace(round=2) for remark in updates.remarks]
    [thread] = pull.threads
    thread.comments += [Comment(next(hub.ids), by, text, hub.now()) for by, text in replies]
    return queued().replace(pull=ours, heard=list(updates.read), remarks=remarks), thread


@pytest.mark.parametrize(
    ("replies", "is_resolved"),
    [
        ([], True),
        ([("maintainer", "And a type."), ("visitor", f"{comments.MARKER}\nDealt with.")], False),
    ],
)
def test_a_strangers_marker_resolves_no_thread_that_has_moved_on(hub, forge, replies, is_resolved):
    record, thread = reviewed(hub, forge, *replies)
    reply = ThreadReply(thread=record.remarks[0].thread, markdown="Done.", resolves=True)
    review_threads.answer(forge.api, record, SimpleNamespace(commit=COMMIT, replies=[reply]))
    assert thread.resolved == is_resolved


@pytest.mark.parametrize(("marked_by", "heard"), [(ACTIONS, ["Never mind."]), ("visitor", [])])
def test_only_our_own_reply_keeps_a_resolved_thread_in_hearing(hub, forge, marked_by, heard):
    record, thread = reviewed(hub, forge, (marked_by, comments.MARKER), ("maintainer", "Never mind."))
    thread.resolved = True
    assert [remark.text for remark in forge.task_updates([record], COMMIT)["one"].remarks] == heard


def test_overlapping_runs_that_each_find_no_comment_leave_one_with_the_later_words(hub, forge):
    issue = hub.open_issue("add subtracts")
    seen_by_the_slower = comments.find_target(forge.api, issue.number, "turn")
    comments.note(forge.api, issue.number, "turn", "Old")
    first = issue.comments[0].id
    comments.write(forge.api, seen_by_the_slower, "New")
    assert [(each.id, each.body.splitlines()[1]) for each in issue.comments] == [(first, "New")]
