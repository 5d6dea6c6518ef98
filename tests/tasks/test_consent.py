from dataclasses import replace

import pytest

from loopwright.models.facts import PullView, Statement, TaskUpdates
from loopwright.models.replies import Review
from loopwright.models.tasks import Remark
from loopwright.tasks import consent, thread
from tests.builders import pull, queued

VIEW = PullView(state="open", head="a", base_branch="main", title="Fix it")
APPROVAL = Review(approve=True, reasons="It holds.")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "LGTM",
        "**LGTM**, thanks!",
        "Looks good to me 🎉",
        "👍🏽",
        "+1",
        ":shipit:",
        "Nice work. Good to merge",
    ],
)
def test_plain_approval(text):
    assert consent.is_plain_approval(text)


@pytest.mark.parametrize(
    "text",
    [
        "do **not** merge",
        "Let's not merge this yet",
        "Bitte noch warten",
        "まだです",
        "LGTM?",
        "not good",
        "no thanks",
        "~~LGTM~~",
        "LGTM 🛑",
        "✋",
        ":no_entry:",
        "-1",
        "LGTM <!-- but wait -->",
        "![](https://example.com/stop.png)",
        "> Let us wait.\n\n+1",
        "Looks good, will merge tomorrow",
        "@owner",
        "LGTM " * 2000 + "but",
    ],
    ids=lambda text: text[:30],
)
def test_anything_else_holds_the_merge(text):
    updates = TaskUpdates(statements=(Statement("1", "maintainer", text),))
    [reason] = consent.objections(queued(), pull(), updates)
    assert "a comment by maintainer holds it" in reason


def in_round_two(*texts, **fields):
    remarks = [
        Remark(id=str(at), on="pull", author="a", text=text, digest=f"d{at}", **{"round": 2, **fields})
        for at, text in enumerate(texts)
    ]
    return queued().replace(round=2, pull=pull(), remarks=remarks)


def settled(record, review):
    requests = consent.requests_to_settle(record, thread.remarks_as_read(record))
    return consent.settled_after(record, requests, review)


def test_a_request_is_settled_only_by_a_checker_that_says_so():
    record = in_round_two("Rename it.", "Erst nächste Woche.")
    assert settled(record, APPROVAL.replace(settled=[1])) == ["d0"]
    for review in (None, APPROVAL, APPROVAL.replace(approve=False, settled=[1])):
        assert settled(record, review) == []


@pytest.mark.parametrize(
    "record",
    [
        in_round_two("Rename it, and merge on Monday."),
        in_round_two("まだマージしないでください"),
        in_round_two("Rename it.", notes=["Left out"]),
        in_round_two("Rename it.", round=1),
        in_round_two("x " * 30_000),
    ],
)
def test_what_no_checker_can_settle(record):
    assert settled(record, APPROVAL.replace(settled=[1])) == []


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {"labels": (name,)}
            for name in ("hold", "Do Not Merge", "⛔ do not merge", "no-merge", "blocked: api")
        ),
        {"title": "[WIP] Fix it"},
        {"editor": "maintainer", "body": "Do not merge."},
    ],
)
def test_a_hold_on_the_pull_request_itself(changes):
    assert len(list(consent.holds_on_the_pull(replace(VIEW, **changes), "Fix it", ""))) == 1


def test_what_is_no_hold_on_the_pull_request():
    view = replace(VIEW, labels=("threshold", "unblocked", "automerge"), title="Fix blocked reads")
    assert not list(consent.holds_on_the_pull(view, "Fix blocked reads", "A bot's summary."))


def test_a_long_thread_keeps_every_comment_and_says_what_it_cut():
    record = in_round_two("Short.", *["語" * 8000] * 39)
    read = thread.remarks_as_read(record)
    assert (len(read), read[0].text) == (40, "Short.")
    assert 40_000 < sum(len(each.text.encode()) for each in read) <= thread.MOST_THREAD_BYTES
    assert ["its middle" in note for note in thread.left_out(record, read)] == [True, False]
