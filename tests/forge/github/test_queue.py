"""From a queued issue to a pull request, or to an account of why there is none."""

import pytest

from tests.fakes.github.actions import WorkflowRun, complaint, on_laptop, project, tick, writes
from tests.rig import HONEST_FIX, by_command, git, loop_yaml

MARKER = "<!-- loop-agent -->"


def labels_added(issue):
    return [event.text for event in issue.events if event.kind == "LabeledEvent"]


def test_a_queued_issue_is_followed_to_its_merge(hub, issue):
    base = hub.commit({"loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    forged = hub.comment(issue, f"{MARKER}\nNot the loop's.", by="visitor")
    run = WorkflowRun(hub)
    assert run.work() == ["issue-1"]
    assert issue.labels == ["bug", "agent:working"]
    hub.commit({"README.md": "The branch moves on meanwhile.\n"})
    run.stage("settle")
    assert run.end().code == 0, run.end().text

    [pull] = hub.pulls
    assert (pull.title, pull.head, pull.base, pull.draft) == ("add subtracts", "agent/issue-1", "main", False)
    assert "Closes #1." in pull.body and "Evidence: proven" in pull.body
    assert hub.repo.git("rev-parse", f"{pull.sha}^") == base
    assert "a + b" in hub.repo.git("show", "agent/issue-1:calc.py")
    assert hub.statuses[pull.sha]["loopwright/proof"].state == "success"
    assert issue.labels == ["bug", "agent:review"]
    [_, ours] = issue.comments
    assert ours.body.startswith(MARKER) and f"{hub.url}/acme/app/pull/2" in ours.body
    assert "**your turn** to review [#2]" in hub.repo.stored("STATE.md")
    assert "pull/2" in run.summary
    assert not hub.dispatches

    hub.requests.clear()
    assert tick(hub).code == 0
    assert writes(hub) == []

    hub.merge(pull)
    assert tick(hub).code == 0
    assert (issue.state, issue.labels, issue.comments) == ("closed", ["bug"], [forged, ours])
    assert "**Done:** Merged." in ours.body and forged.edits == 0
    ledger = [(entry["event"], entry["approved_by"]) for entry in hub.repo.ledger()]
    assert ledger == [(event, "maintainer") for event in ("attempt", "published", "merged")]


@pytest.mark.parametrize("tick_between", [True, False])
@pytest.mark.slow
def test_a_closed_pull_request_is_a_no_until_the_issue_is_queued_again(hub, issue, tick_between):
    assert on_laptop(hub).code == 0
    hub.comment(hub.pulls[0], "We keep it this way on purpose.")
    hub.pulls[0].state = "closed"
    if tick_between:
        assert on_laptop(hub).code == on_laptop(hub).code == 0
        assert (issue.labels, hub.repo.branches()) == (["bug"], ["loopwright/state", "main"])
        assert "not made again" in issue.comments[0].body
        assert hub.repo.ledger()[-1]["reason"] == "maintainer: We keep it this way on purpose."

    hub.label(issue, "agent:queued")
    ran = on_laptop(hub, "--json")
    assert [task["pull"] for task in ran.json["tasks"]] == [f"{hub.url}/acme/app/pull/3"]
    assert [pull.state for pull in hub.pulls] == ["closed", "open"]
    assert (issue.labels, len(issue.comments)) == (["bug", "agent:review"], 1)


def test_a_failed_attempt_is_retried_by_a_chained_tick_and_then_blocked(hub, issue):
    hub.commit(project("sed -i 's/a - b/a * b/' calc.py", attempts=2))
    # With a person's token, the label that the loop puts back looks like an approval.
    env = {"GITHUB_TOKEN": hub.token("owner")}
    assert tick(hub, "--loop", "issue-queue", **env).code == 0
    assert (issue.labels, issue.comments) == (["bug", "agent:queued"], [])
    inputs = {"chain": "1", "loop": "issue-queue"}
    assert hub.dispatches == [{"workflow": "loop.yml", "ref": "main", "inputs": inputs}]

    hub.edit(issue, by="owner", body="Something else.")
    assert tick(hub, "--loop", "issue-queue", "--chain", "1", **env).code == 0
    task = hub.repo.record("issue-1")["task"]
    assert (task["approved_by"], task["body"]) == ("maintainer", "`add(1, 2)` should be 3.")
    turns = ["queued", "working", "queued", "working", "blocked"]
    assert labels_added(issue)[1:] == [f"agent:{turn}" for turn in turns]
    assert issue.labels == ["bug", "agent:blocked"]
    [account] = issue.comments
    assert all(
        part in account.body for part in ("all 2 attempts", "Attempt 2", "AssertionError", "actions/runs/")
    )
    assert (len(hub.repo.outcomes()), len(hub.dispatches), hub.pulls) == (2, 1, [])

    issue.state = "closed"
    assert tick(hub, **env).code == 0
    assert issue.labels == ["bug"] and "Withdrawn" in account.body


@pytest.mark.slow
def test_one_issue_can_be_asked_for_without_a_label(hub, issue):
    asked = hub.open_issue("add is wrong", "It subtracts.<!-- hidden -->", author="visitor")
    ran = on_laptop(hub, "--issue", "#2", GITHUB_TOKEN=hub.token("owner"))
    assert ran.code == 0, ran.text
    assert [pull.head for pull in hub.pulls] == ["agent/issue-2"]
    assert (issue.labels, asked.labels) == (["bug", "agent:queued"], ["agent:review"])
    task = hub.repo.record("issue-2")["task"]
    assert (task["approved_by"], task["body"]) == ("owner", "It subtracts.")


def test_what_cannot_be_asked_for_is_named(hub, issue):
    issue.state = "closed"
    assert "Issue #1 is closed" in complaint(on_laptop(hub, "--issue", "1"))
    assert "the number of 9" in complaint(on_laptop(hub, "--issue", "9"))
    assert "`daily-triage` is not switched on" in complaint(on_laptop(hub, "--loop", "daily-triage"))
    assert writes(hub) == []


def test_a_dry_run_writes_nothing(hub, issue):
    ran = on_laptop(hub, "--dry-run")
    assert ran.code == 0 and "#1: would be started" in ran.err
    assert WorkflowRun(hub).work("--dry-run") == []
    assert writes(hub) == []


def test_a_claim_is_taken_over_only_once_its_run_has_ended(hub, issue):
    first = WorkflowRun(hub)
    assert first.stage("plan").json == {"tasks": ["issue-1"]}
    assert WorkflowRun(hub).stage("plan").json == {"tasks": []}
    first.end()
    assert WorkflowRun(hub).stage("plan").json == {"tasks": ["issue-1"]}
    assert hub.repo.outcomes() == ["lost"]


@pytest.mark.slow
def test_make_gets_the_bases_history_and_tags_and_none_of_the_states(hub, issue):
    hub.repo.git("tag", "-a", "v1", "-m", "One", "main")
    hub.commit(project("git describe | grep ^v1-1- && echo more > new.txt"))
    run = WorkflowRun(hub)
    run.work()
    [mirror] = run.folder.glob("runner-1/*/mirror.git")
    assert git(mirror, "rev-list", "--count", "loopwright/state") == "1"
    run.stage("settle")
    assert hub.repo.outcomes() == ["accepted"]
