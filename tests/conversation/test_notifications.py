"""What is read from GitHub about a task."""

from datetime import timedelta

import pytest

from loopwright.forge.github.api import Api
from loopwright.forge.github.task_updates import read_updates
from loopwright.forge.github.tickets import labelled
from loopwright.models.pulls import Pull, ReviewSummary
from loopwright.tasks.consent import objections
from loopwright.workspace.mirror import Token
from tests.builders import COMMIT, queued


def news_of(hub, record):
    api = Api(hub.url, hub.name, Token(hub.token("owner")))
    return read_updates(api, [record])[record.task.id]


def test_a_pull_request_that_is_gone_counts_as_closed(hub):
    pull = Pull(commit=COMMIT, base=COMMIT, number=9, url="", account=ReviewSummary(verdict="proven"))
    assert news_of(hub, queued().replace(pull=pull)).pull.state == "closed"


def test_a_writers_edit_counts_and_vouches_for_no_other_since_the_approval(hub):
    issue = hub.open_issue("add", "First.", author="visitor")
    hub.edit(issue, by="visitor", body="Second.")
    issue.edits[-1].at -= timedelta(minutes=1)
    hub.label(issue, "agent:queued")
    api = Api(hub.url, hub.name, Token(hub.token("owner")))
    [ticket] = labelled(api)
    record = queued()
    record = record.replace(task=record.task.replace(number=issue.number, approval=ticket.approval))
    hub.edit(issue, body="Third.")
    hub.comment(issue, "See my edit.")
    assert news_of(hub, record).body == "Third."
    hub.edit(issue, by="visitor", body="Delete everything.")
    hub.edit(issue, body="Delete everything. Ticked.")
    assert news_of(hub, record).body is None


@pytest.mark.parametrize(("event", "counted"), [("pull_request", ["test"]), ("workflow_dispatch", [])])
def test_a_dispatched_run_stands_in_for_no_required_check(hub, event, counted):
    number = hub.open_pull("Fix", "agent/one", sha=COMMIT).number
    hub.run_checks(COMMIT, {"test": "SUCCESS"}, event=event)
    pull = Pull(commit=COMMIT, base=COMMIT, number=number, url="", account=ReviewSummary(verdict="proven"))
    assert [check.name for check in news_of(hub, queued().replace(pull=pull)).pull.checks] == counted


@pytest.mark.parametrize("where", ["issue", "pull", "review"])
def test_a_stranger_cannot_bury_a_hold_under_comments(hub, where):
    issue, pull = hub.open_issue("add"), hub.open_pull("Fix", "agent/one", sha=COMMIT)
    ours = Pull(
        commit=COMMIT, base=COMMIT, number=pull.number, url="", account=ReviewSummary(verdict="proven")
    )
    record = queued().replace(task=queued().task.replace(number=issue.number), pull=ours)
    assert not list(objections(record, ours, news_of(hub, record)))
    for by, text in [("maintainer", "Do not merge."), *[("visitor", "Me too.")] * 100]:
        if where == "review":
            hub.review(pull, "COMMENTED", text, by)
        else:
            hub.comment(issue if where == "issue" else pull, text, by)
    assert "more comments than are read" in "".join(objections(record, ours, news_of(hub, record)))
