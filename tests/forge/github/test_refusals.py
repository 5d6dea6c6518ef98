"""Whatever GitHub refuses ends in one message with its fix, and loses nothing."""

import pytest

from loopwright.errors import LoopError
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from tests.fakes.github.actions import WorkflowRun, complaint, on_laptop, project, tick, writes
from tests.fakes.github.records import SCOPES, Status


def lacking(hub, **levels):
    return {"GITHUB_TOKEN": hub.token(**dict.fromkeys(SCOPES, "write") | levels)}


def test_a_missing_token_a_bad_token_and_a_wrong_name(hub, issue):
    assert "There is no token for acme/app" in complaint(on_laptop(hub, GITHUB_TOKEN=""))
    assert hub.requests == []
    said = complaint(on_laptop(hub, GITHUB_TOKEN="ghp_expired"))
    assert "Set GITHUB_TOKEN" in said and "ghp_expired" not in said
    assert "Check the repository's name" in complaint(on_laptop(hub, "--repo", "acme/other"))
    assert "OWNER/NAME" in complaint(on_laptop(hub, "--repo", "acme"))
    assert hub.repo.branches() == ["main"]


@pytest.mark.parametrize(
    ("scope", "level", "needed"),
    [
        ("contents", "read", "contents: write"),
        ("issues", "none", "issues: read"),
        ("pull_requests", "none", "pull-requests: read"),
        ("checks", "none", "checks: read"),
        ("statuses", "none", "statuses: read"),
    ],
)
def test_triage_names_the_permission_that_it_lacks(hub, scope, level, needed):
    hub.statuses[hub.commit({})]["deploy"] = Status("success", "deployer[bot]")
    assert needed in complaint(tick(hub, **lacking(hub, **{scope: level}))).partition("Fix: ")[2]
    assert hub.repo.branches() == ["main"]


@pytest.mark.slow
def test_a_patch_outlives_every_refusal_and_is_published_once(hub, issue):
    hub.actions_may_open_pulls = False
    hub.protected = {"agent/issue-1"}
    assert "Exempt that branch" in complaint(tick(hub))
    assert hub.repo.branches() == ["loopwright/state", "main"]
    hub.protected = set()
    hub.commit({"README.md": "The branch moves on meanwhile.\n"})
    assert '"Allow GitHub Actions to create and approve pull requests"' in complaint(tick(hub))
    hub.actions_may_open_pulls = True
    assert "Grant `pull-requests: write`" in complaint(tick(hub, **lacking(hub, pull_requests="read")))
    assert (hub.pulls, issue.labels, issue.comments) == ([], ["bug", "agent:working"], [])
    assert "Grant `statuses: write`" in complaint(tick(hub, **lacking(hub, statuses="read")))
    assert "Grant `issues: write`" in complaint(tick(hub, **lacking(hub, issues="read")))

    assert tick(hub).code == 0
    [pull] = hub.pulls
    assert hub.statuses[pull.sha]["loopwright/proof"].state == "success"
    assert (issue.labels, len(issue.comments)) == (["bug", "agent:review"], 1)
    assert [entry["event"] for entry in hub.repo.ledger()] == ["attempt", "published"]


@pytest.mark.slow
def test_a_write_whose_answer_is_lost_is_not_made_twice(hub, issue):
    hub.fail("PUSH loopwright/state", None, after=True, times=2)
    hub.fail("PUSH agent/", None, after=True)
    hub.fail("POST pulls", after=True)
    hub.fail("POST issues/1/comments", None, after=True)
    assert "The next run tries again" in complaint(tick(hub))
    assert "did not answer" in complaint(tick(hub))
    assert tick(hub).code == 0
    assert [writes(hub).count(write) for write in ("POST pulls", "POST issues/1/comments")] == [1, 1]
    assert issue.labels == ["bug", "agent:review"]
    assert [entry["event"] for entry in hub.repo.ledger()] == ["attempt", "published"]


@pytest.mark.slow
def test_a_refused_dispatch_leaves_the_rest_queued(hub, issue):
    hub.commit(project(parallel=1))
    second = hub.open_issue("add is wrong", labels=["agent:queued"])
    assert "Grant `actions: write`" in complaint(tick(hub, **lacking(hub, actions="read")))
    assert (issue.labels, second.labels) == (["bug", "agent:review"], ["agent:queued"])


def test_a_caller_that_cannot_be_chained_is_told_what_to_declare(hub, forge_with):
    hub.commit({".github/workflows/nightly.yml": "on: [workflow_dispatch]\n"})
    forge = forge_with(GITHUB_WORKFLOW_REF="acme/app/.github/workflows/nightly.yml@refs/heads/main")
    with pytest.raises(LoopError, match=r"(?s)Unexpected inputs.*in nightly\.yml, with the inputs chain"):
        forge.dispatch({"chain": "1"})


def test_a_branch_in_the_way_of_the_state_branch_is_named(hub):
    hub.commit({})
    hub.commit({}, "loopwright")
    said = complaint(WorkflowRun(hub).stage("plan"))
    assert "refs/heads/loopwright'" in said and "Rename the branch" in said


@pytest.mark.parametrize("status", [502, None])
def test_a_read_is_tried_again(hub, forge, status):
    hub.open_issue("Title", labels=["agent:queued"])
    hub.fail("QUERY", status)
    hub.fail("GET", status)
    assert [ticket.approved_by for ticket in forge.facts.tickets()] == ["maintainer"]


def blocked(hub):
    task = Task(
        id="issue-1", loop="issue-queue", title="Title", body="", number=1, approved_by="", approval=""
    )
    return TaskRecord(task=task, status="blocked", since=hub.now())


def test_a_locked_issue_still_gets_its_label_and_a_deleted_one_is_let_go(hub, forge):
    issue = hub.open_issue("Title", labels=["Agent:Working"])
    issue.locked = True
    forge.announce(blocked(hub), "An account.", needs_help=True)
    assert (issue.labels, issue.comments) == (["agent:blocked"], [])
    hub.items.clear()
    hub.requests.clear()
    forge.announce(blocked(hub), "An account.", needs_help=True)
    assert writes(hub) == []


def test_our_comment_is_found_past_the_first_page(hub, forge):
    issue = hub.open_issue("Title")
    for _ in range(100):
        hub.comment(issue, "Me too.", by="visitor")
    for account in ("First.", "Second.", "Second."):
        forge.announce(blocked(hub), account, needs_help=True)
    assert [(each.body.splitlines()[1:], each.edits) for each in issue.comments[100:]] == [(["Second."], 1)]
