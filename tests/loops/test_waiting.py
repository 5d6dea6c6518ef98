from datetime import timedelta

import pytest

from loopwright.loops.common.waiting import wait_of
from tests.loops.watcher import NOW, item


def ago(days):
    return NOW - timedelta(days=days)


REFUSED = {"days": 9, "review": "changes-requested", "reviewed": ago(5), "reviewers": ("owner",)}


@pytest.mark.parametrize(
    ("fields", "rank", "what", "on", "days"),
    [
        ({"conflicted": True, "days": 3}, "high", "conflicts", "visitor", 3),
        ({"checks": ["passed", "failed"]}, "high", "CI is red: ci", "visitor", 0),
        (REFUSED, "high", "changes were requested", "visitor", 5),
        ({**REFUSED, "committed": ago(2)}, "watch", "revised", "owner", 2),
        ({**REFUSED, "asked": ago(1)}, "watch", "revised", "owner", 1),
        ({"checks": ["awaiting-approval"]}, "high", "approval", "a maintainer", 0),
        ({"checks": ["pending"], "days": 2}, "watch", "has not finished", "CI", 2),
        ({"checks": ["passed"], "review": "approved"}, "watch", "ready to merge", "a maintainer", 0),
        ({"checks": ["skipped"], "review": "approved"}, "watch", "no CI ran", "a maintainer", 0),
        ({"checks": ["passed", "cancelled"], "review": "approved"}, "watch", "cancelled", "a maintainer", 0),
        ({"days": 14, "committed": ago(90)}, "watch", "stale", "a maintainer", 14),
        ({"days": 30, "draft": True}, "watch", "draft", "visitor", 30),
        ({"by_bot": True, "conflicted": True}, "noise", "routine", "a maintainer", 0),
        ({"by_bot": True, "checks": ["failed"]}, "watch", "red", "a maintainer", 0),
    ],
)
def test_who_a_pull_request_waits_on_and_since_when(fields, rank, what, on, days):
    wait = wait_of(item(**fields), NOW)
    assert (wait.rank, wait.on, wait.since) == (rank, on, ago(days))
    assert what in wait.what


@pytest.mark.parametrize("fields", [{"draft": True, "checks": ["failed"]}, {"checks": ["pending"]}])
def test_work_in_progress_is_left_out(fields):
    assert wait_of(item(**fields), NOW) is None
