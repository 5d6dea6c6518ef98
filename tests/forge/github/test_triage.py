"""From GitHub's facts to STATE.md."""

import re
from datetime import timedelta

import pytest

from tests.fakes.github.actions import WorkflowRun, on_laptop, project, writes
from tests.fakes.github.records import Status

READS = dict.fromkeys(("issues", "pull_requests", "checks", "statuses"), "read")


def pull(hub, title, checks=None, **fields):
    sha = f"{next(hub.ids):040x}"
    hub.run_checks(sha, checks or {"test": "SUCCESS"})
    return hub.open_pull(title, "topic", sha=sha, **{"author": "visitor", **fields})


def report(hub):
    """Each title in STATE.md, with its section's first word and the reason given."""
    found = {}
    for section in hub.repo.stored("STATE.md").split("\n## ")[1:]:
        for title, why in re.findall(r"\) — (.*?): (.*?) <!--", section):
            found[title] = f"{section.split()[0]}: {why}"
    return found


def triage(hub, **env):
    run = WorkflowRun(hub, GITHUB_TOKEN=hub.token(contents="write", **READS), **env)
    ran = run.stage("plan", "--report-only")
    assert (ran.code, ran.json) == (0, {"tasks": []}), ran.text
    return run


def test_a_repository_with_no_configuration_is_ranked_with_the_least_permissions(hub):
    red = hub.commit({"README.md": "Hello\n"})
    hub.run_checks(red, {"test": "FAILURE", "lint": "SUCCESS"})
    hub.run_checks(hub.commit({}), {"test": None, "Loopwright triage / Loopwright plan": "SUCCESS"})
    hub.ago = timedelta(days=20)
    then = f"{hub.now():%Y-%m-%d}"
    pull(hub, "Stale", reviewers=["owner", "acme/core"])
    hub.merge(pull(hub, "Merged long ago"))
    hub.comment(hub.open_issue("Unanswered", author="visitor"), "Thanks!", by="greeter[bot]")
    hub.comment(hub.open_issue("Idle", author="visitor"), "Looking.")
    hub.ago = timedelta()
    today = f"{hub.now():%Y-%m-%d}"
    pull(hub, "Conflicted", conflicted=True)
    pull(hub, "Red", {"test": "TIMED_OUT"})
    hub.statuses[pull(hub, "Red status").sha]["deploy"] = Status("error", "deployer[bot]")
    pull(hub, "Changes", reviews={"maintainer": "CHANGES_REQUESTED", "owner": "APPROVED"})
    pull(hub, "Ready", reviews={"maintainer": "APPROVED", "visitor": "CHANGES_REQUESTED"})
    hub.run_checks(pull(hub, "Unapproved").sha, {}).conclusion = "ACTION_REQUIRED"
    own = pull(hub, "Own checks", {"Loopwright gate / Loopwright gate": "FAILURE"})
    hub.statuses[own.sha]["loopwright/proof"] = Status("pending", "github-actions[bot]")
    pull(hub, "Running", {"test": None})
    pull(hub, "Draft", draft=True)
    pull(hub, "Bump", author="dependabot[bot]")
    hub.merge(pull(hub, "Merged"))
    hub.merge(pull(hub, "Merged bump", author="dependabot[bot]"))
    hub.open_issue("New", author="ghost")
    hub.open_issue("A maintainer's note")
    hub.open_issue("Dashboard", author="renovate[bot]")

    run = triage(hub)
    on_author, on_us = (f"It waits on {who} since {today}." for who in ("visitor", "a maintainer"))
    assert report(hub) == {
        "CI is red": f"High: test failed on {red[:7]}.",
        "Conflicted": f"High: it conflicts with its base. {on_author}",
        "Red": f"High: CI is red: test. {on_author}",
        "Red status": f"High: CI is red: deploy. {on_author}",
        "Changes": f"High: changes were requested. {on_author}",
        "Unapproved": f"High: CI awaits approval. {on_us}",
        "Unanswered": f"High: nobody has answered visitor since {then}.",
        "Stale": f"Watch: stale, ready for review; CI is green. It waits on owner, a team since {then}.",
        "Ready": f"Watch: ready to merge: approved, and CI is green. {on_us}",
        "Own checks": f"Watch: ready for review; no CI ran. {on_us}",
        "Idle": f"Watch: idle since {then}.",
        "New": f"Watch: nobody has answered ghost since {today}.",
        "Merged": f"Watch: merged on {today}, written by visitor.",
        "Bump": f"Recent: a routine update by dependabot. {on_us}",
        "Merged bump": f"Recent: merged on {today}, written by dependabot.",
        "Dashboard": "Recent: opened by renovate.",
    }
    assert f"[#5]({hub.url}/acme/app/pull/5) — Conflicted" in run.summary
    assert writes(hub) == ["PUSH loopwright/state"]


def test_a_quiet_tick_writes_nothing_and_what_is_resolved_is_pruned(hub):
    hub.commit({"README.md": "Hello\n"})
    question = hub.open_issue("Question", author="visitor")
    triage(hub)
    noted = hub.repo.stored("STATE.md") + "\n\n## Notes\n\nRelease on Friday.\n"
    hub.commit({"STATE.md": noted}, "loopwright/state")
    hub.requests.clear()
    triage(hub)
    assert writes(hub) == []
    hub.requests.clear()
    triage(hub, event="schedule")
    assert {request.verb for request in hub.requests} == {"FETCH"}

    hub.comment(question, "Yes.")
    assert on_laptop(hub, "--loop", "daily-triage").code == 0
    assert report(hub) == {}
    assert "Release on Friday." in hub.repo.stored("STATE.md")


def test_report_only_starts_no_work_even_at_l2(hub, issue):
    triage(hub)
    assert "this run only reports" in report(hub)["add subtracts"]
    assert writes(hub) == ["PUSH loopwright/state"]


def test_state_md_can_live_on_the_default_branch(hub):
    hub.commit(project(state_md="default-branch", loops={"daily-triage": None}))
    hub.open_issue("Question", author="visitor")
    triage(hub)
    assert "Question" in hub.repo.git("show", "main:STATE.md")


def test_every_list_is_read_past_its_first_page(hub, forge):
    hub.commit({})
    since = hub.now()
    for _ in range(101):
        hub.open_issue("Issue", labels=["agent:queued"])
        hub.merge(pull(hub, "Merged"))
        last = pull(hub, "Open")
    hub.run_checks(last.sha, {f"job {number}": "SUCCESS" for number in range(200)} | {"last": "FAILURE"})
    pulls = forge.facts.open_pulls()
    listed = (pulls, forge.facts.open_issues(), forge.facts.merges(since), forge.facts.tickets())
    assert [len({item.number for item in items}) for items in listed] == [101] * 4
    assert [check.name for check in pulls[-1].checks if check.state == "failed"] == ["last"]
    assert len(hub.requests) == 13


def test_a_conflict_that_github_has_yet_to_find_is_waited_for(hub, forge):
    pull(hub, "Conflicted", conflicted=True)
    hub.commit({})
    assert [each.conflicted for each in forge.facts.open_pulls()] == [True]


def test_a_red_branch_is_found_beneath_commits_that_skip_ci(hub, forge):
    red = tip = hub.commit({})
    hub.run_checks(red, {"test": "FAILURE"})
    for _ in range(25):
        tip = hub.repo.git("commit-tree", f"{red}^{{tree}}", "-p", tip, "-m", "Update STATE.md [skip ci]")
    hub.repo.git("update-ref", "refs/heads/main", tip)
    assert forge.facts.branch_checks().commit == red


@pytest.mark.parametrize(
    ("workflow", "actions", "states"),
    [
        ("CI", "read", ["passed"]),
        ("Docs", "read", ["failed", "passed"]),
        ("Docs", "none", ["failed", "passed"]),
    ],
)
def test_only_a_later_run_of_the_same_workflow_hides_a_failure(hub, forge_with, workflow, actions, states):
    sha = hub.commit({})
    hub.run_checks(sha, {"build": "FAILURE"}, "CI")
    hub.run_checks(sha, {"build": "SUCCESS"}, workflow)
    forge = forge_with(GITHUB_TOKEN=hub.token(contents="read", actions=actions, **READS))
    assert [check.state for check in forge.facts.branch_checks().checks] == states
