"""What changes between a patch's check and its publishing."""

import pytest

from tests.fakes.github.actions import WorkflowRun, complaint, on_laptop, project, tick
from tests.loops.watcher import BUG

QUICK = {"maker": "echo more >> notes.txt", "verify": []}


@pytest.mark.slow
def test_a_gate_that_is_tightened_meanwhile_holds_a_kept_patch(hub):
    hub.commit(project(**QUICK))
    issue = hub.open_issue("Add a note", labels=["agent:queued"])
    hub.protected = {"agent/issue-1"}
    assert "Exempt that branch" in complaint(on_laptop(hub))
    hub.protected = set()
    hub.commit({"gate.yaml": "version: 1\ndenylist: [notes.txt]\n"})
    assert on_laptop(hub).code == 0
    assert (hub.tip("agent/issue-1"), issue.labels) == (None, ["agent:blocked"])
    assert all(part in issue.comments[0].body for part in ("gate", "notes.txt", "git apply"))


@pytest.mark.slow
def test_a_patch_whose_base_branch_is_deleted_does_not_keep_every_run_red(hub):
    loops = {"ci-sweeper": {"level": "L2", "branches": ["release/*"]}}
    hub.commit(project(**QUICK, loops=loops))
    hub.run_checks(hub.commit({"old": ""}, "release/1"), {"test": "FAILURE"}, log=BUG, attempt=2)
    hub.fail("POST pulls")
    assert "POST pulls" in complaint(tick(hub))
    hub.repo.git("update-ref", "-d", "refs/heads/release/1")
    ran = tick(hub)
    assert (ran.code, hub.pulls) == (0, []), ran.text
    assert "`release/1` does not exist, or is gone" in ran.text


@pytest.mark.slow
@pytest.mark.parametrize(("late", "status"), [(False, "queued"), (True, "blocked")])
def test_a_persons_commit_outlives_a_round_and_the_closing(hub, late, status):
    """It comes before settle, or else between settle's last look and its push."""
    hub.commit(project(**QUICK))
    hub.open_issue("Add a note", labels=["agent:queued"])
    tick(hub)
    [pull], theirs = hub.pulls, []

    def push_once(*_):
        theirs[:] = theirs or [hub.commit({"theirs": ""}, pull.head)]

    hub.comment(pull, "Add another.")
    run = WorkflowRun(hub)
    run.work()
    if late:
        hub.before.append(
            lambda request: request.verb == "QUERY" and "maybePull" in request.target and push_once()
        )
    else:
        push_once()
    run.stage("settle")
    assert (run.end().code, [hub.tip(pull.head)], hub.repo.record("issue-1")["status"]) == (0, theirs, status)
    pull.state = "closed"
    assert (tick(hub).code, [hub.tip(pull.head)], hub.repo.record("issue-1")["status"]) == (0, theirs, "done")
