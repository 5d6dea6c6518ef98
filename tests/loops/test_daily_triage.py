from datetime import UTC, datetime, timedelta

import pytest

from loopwright.documents.facts import Check, Issue, PullRequest
from loopwright.loops.daily_triage import rank_issue, rank_pull

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def item(kind, days=0, checks=None, **fields):
    then = NOW - timedelta(days=days)
    extra = {"checks": tuple(Check("ci", state) for state in checks)} if checks else {}
    return kind(number=1, title="t", url="u", author="visitor", created=then, updated=then, **extra, **fields)


@pytest.mark.parametrize(
    ("fields", "rank", "why"),
    [
        ({"conflicted": True}, "high", "conflicts"),
        ({"checks": ["passed", "failed"]}, "high", "CI is red: ci"),
        ({"review": "changes-requested"}, "high", "waits on visitor"),
        ({"checks": ["awaiting-approval"]}, "high", "approval"),
        ({"checks": ["passed"], "review": "approved"}, "watch", "ready to merge"),
        ({"checks": ["skipped"], "review": "approved"}, "watch", "no CI ran"),
        ({"checks": ["passed", "cancelled"], "review": "approved"}, "watch", "cancelled"),
        ({"days": 14}, "watch", "stale"),
        ({"days": 30, "draft": True}, "watch", "a draft"),
        ({"by_bot": True, "conflicted": True}, "noise", "routine"),
        ({"by_bot": True, "checks": ["failed"]}, "watch", "red"),
    ],
)
def test_a_pull_request_is_ranked_with_its_reason(fields, rank, why):
    ranking = rank_pull(item(PullRequest, **fields), NOW)
    assert ranking[0] == rank
    assert why in ranking[1]


@pytest.mark.parametrize("fields", [{"draft": True, "checks": ["failed"]}, {"checks": ["pending"]}])
def test_work_in_progress_is_left_out(fields):
    assert rank_pull(item(PullRequest, **fields), NOW) is None


@pytest.mark.parametrize(
    ("fields", "rank"),
    [
        ({"days": 7}, "high"),
        ({"days": 6}, "watch"),
        ({"days": 14, "answered": True}, "watch"),
        ({"answered": True}, None),
    ],
)
def test_an_issue_is_ranked_by_how_long_it_has_waited(fields, rank):
    assert (rank_issue(item(Issue, **fields), NOW) or [None])[0] == rank
