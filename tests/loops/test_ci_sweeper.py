from datetime import timedelta

import pytest

from loopwright.loops.common import causes
from loopwright.models.forge_actions import Rerun
from tests.fakes.github.actions import project, tick
from tests.loops.watcher import BUG, OUTAGE, RACE, Watcher, logs_read

NAME = "ci-sweeper"


def test_failures_are_grouped_by_cause_and_fixed_on_allowed_branches_only(hub):
    hub.run_checks(hub.commit({}), dict.fromkeys(["test (3.12)", "test (3.13)"], "SUCCESS"))
    first, second = hub.commit({}, message="Speed add up"), hub.commit({}, message="Reword")
    hub.run_checks(second, dict.fromkeys(["test (3.12)", "test (3.13)"], "FAILURE"), log=BUG, attempt=2)
    hub.run_checks(second, {"greet": "FAILURE"}, "Greeter", log=RACE, event="issue_comment")
    hub.run_checks(second, {"Loopwright make": "FAILURE"}, "Loopwright", log=RACE)
    hub.run_checks(second, {}).conclusion = "ACTION_REQUIRED"
    for branch in ("release/1", "topic"):
        hub.run_checks(hub.commit({branch: ""}, branch), {"test": "FAILURE"}, log=BUG, attempt=2)

    watcher = Watcher(hub)
    result = watcher.run(NAME, level="L2", branches=["release/*"])
    bug, greeter = (found for found in result.findings if found.name == "main")
    assert bug.why == f"test (3.12), test (3.13) failed on {second[:7]}."
    assert "`AssertionError: add(1, 2) gave -1`" in bug.lines
    assert bug.lines[-3:] == [
        "2 commits between green and red:",
        f"{second[:7]} Reword (Maintainer)",
        f"{first[:7]} Speed add up (Maintainer)",
    ]
    assert greeter.why.startswith("greet failed")
    assert [task.target for task in result.tasks] == ["release/1", None]
    assert "assert add(1, 2) == 3" in result.tasks[1].body
    assert not result.actions

    hub.requests.clear()
    assert watcher.run(NAME, level="L2", branches=["release/*"]) == result
    assert logs_read(hub) == 0


def test_a_flake_is_remembered_rerun_once_and_not_patched_until_it_persists(hub):
    hub.run_again(hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=RACE), {"test": "SUCCESS"})
    watcher = Watcher(hub)
    result = watcher.run(NAME)
    [flake] = result.findings
    assert watcher.run(NAME) == result
    assert (flake.title, flake.rank) == ("Flaky in CI", "watch")

    hub.suites.clear()
    run = hub.run_checks(hub.commit({}), {"test": "FAILURE", "slow": None}, log=RACE)
    assert not watcher.run(NAME, level="L2").actions, "GitHub reruns only what has finished"
    run.runs[1].conclusion = "SUCCESS"
    assert not watcher.run(NAME).actions
    result = watcher.run(NAME, level="L2")
    assert (result.actions, result.tasks) == ([Rerun(run.id)], [])
    assert "looks flaky" in result.findings[0].why
    assert not watcher.run(NAME, level="L2").actions

    hub.run_again(run, {"test": "FAILURE"}, log=RACE)
    result = watcher.run(NAME, level="L2")
    assert (result.actions, result.tasks) == ([], [])
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=RACE)
    assert len(watcher.run(NAME, level="L2").tasks) == 1


def test_a_log_that_cannot_be_read_starts_no_task_and_ends_none(hub, monkeypatch):
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=BUG, attempt=2)
    watcher = Watcher(hub)
    [task] = watcher.run(NAME, level="L2").tasks
    hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=BUG)
    hub.fail("GET actions/jobs", times=9)
    result = watcher.run(NAME, level="L2")
    hub.before.clear()
    assert "could not be read" in result.findings[0].why
    assert (result.tasks, watcher.queued) == ([], [task.id])
    assert [each.approval for each in watcher.run(NAME, level="L2").tasks] == [task.approval]

    monkeypatch.setattr(causes, "MOST_LOGS", 2)
    hub.ago = timedelta(days=100)
    hub.run_checks(hub.commit({}), dict.fromkeys("abc", "FAILURE"))
    for read in (2, 1, 0):
        hub.requests.clear()
        assert not watcher.run(NAME, level="L2").tasks
        assert logs_read(hub) == read
    assert not watcher.queued


def test_an_outage_is_rerun_once_and_never_patched(hub):
    red = hub.commit(project(loops={NAME: {"level": "L2"}}))
    run = hub.run_checks(red, {"test": "FAILURE"}, log=OUTAGE)
    assert [tick(hub).code for _ in range(2)] == [0, 0]
    assert (hub.reruns, hub.pulls) == ([run.id], [])
    assert "It is an outage" in hub.repo.stored("STATE.md")


def test_a_run_that_a_stranger_can_cause_is_not_rerun(hub):
    head = hub.commit({})
    hub.run_checks(head, {"deploy": "FAILURE"}, "Preview", log=OUTAGE, event="issue_comment")
    result = Watcher(hub).run(NAME, level="L2")
    assert ("It is an outage" in result.findings[0].why, result.actions) == (True, [])


def test_a_new_failure_is_rerun_before_a_fix_is_paid_for(hub):
    run, watcher = hub.run_checks(hub.commit({}), {"test": "FAILURE"}, log=BUG), Watcher(hub)
    result = watcher.run(NAME, level="L2")
    assert (result.actions, result.tasks) == ([Rerun(run.id)], [])
    hub.run_again(run, {"test": None})
    assert not watcher.run(NAME, level="L2").tasks
    run.runs[0].conclusion, run.runs[0].log = "FAILURE", BUG
    result = watcher.run(NAME, level="L2")
    assert (result.actions, len(result.tasks)) == ([], 1)


@pytest.mark.parametrize(
    ("jobs", "workflow"),
    [
        ({"deploy": "FAILURE"}, "CI"),
        ({"test": "FAILURE", "publish": "SKIPPED"}, "CI"),
        ({"a": "FAILURE"}, "Live"),
    ],
)
def test_what_may_deploy_is_rerun_only_on_request(hub, jobs, workflow):
    live = {".github/workflows/live.yml": "name: Live\njobs: {a: {environment: production}}\n"}
    run = hub.run_checks(hub.commit(live), jobs, workflow, log=OUTAGE)
    assert Watcher(hub).run(NAME, level="L2").actions == []
    assert Watcher(hub).run(NAME, level="L2", rerun_deployments=True).actions == [Rerun(run.id)]


@pytest.mark.parametrize("fields", [{"conclusion": "SUCCESS"}, {"event": "dynamic"}])
def test_neither_an_allowed_failure_nor_githubs_own_run_makes_a_branch_red(hub, fields):
    hub.run_checks(head := hub.commit({}), {"test": "SUCCESS"})
    hub.run_checks(head, {"other": "FAILURE"}, "Other", log=BUG, **fields)
    result = Watcher(hub).run(NAME, level="L2")
    assert (result.findings, result.tasks, result.actions) == ([], [], [])


@pytest.mark.parametrize("took_effect", [False, True])
def test_a_rerun_that_meets_a_502_is_done_once(hub, took_effect):
    run = hub.run_checks(hub.commit(project(loops={NAME: {"level": "L2"}})), {"test": "FAILURE"}, log=OUTAGE)
    hub.fail("POST actions/runs", after=took_effect)
    assert ([tick(hub).code for _ in range(3)], hub.reruns) == ([1, 0, 0], [run.id])
