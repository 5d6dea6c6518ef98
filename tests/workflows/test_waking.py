"""The wake caller, on GitHub's own example payloads, and what a woken or quiet run costs."""

import pytest

from tests.fakes.github.actions import WorkflowRun, project, tick, writes
from tests.rig import SAMPLE, loop_yaml
from tests.workflows.files import example, template
from tests.workflows.namespace import isolated

AGENT = "agent/issue-1"


def ci_ended(hub, conclusion, branch="main", repository=None, attempt=1):
    payload = example("workflow_run", "completed")
    run = {
        "conclusion": conclusion,
        "head_branch": branch,
        "run_attempt": attempt,
        "head_repository": {"full_name": repository or hub.name},
    }
    return "workflow_run", payload | {"workflow_run": payload["workflow_run"] | run}


def on_pull(hub, name, action, branch=AGENT, repository=None, **changes):
    payload = example(name, action)
    head = {"ref": branch, "repo": {"full_name": repository or hub.name}}
    return name, payload | {"pull_request": payload["pull_request"] | {"head": head}} | changes


@pytest.mark.slow
@isolated
def test_only_what_matters_starts_the_loop(runner, hub):
    hub.commit({".github/workflows/loopwright-loop.yml": template("loop").read_text()})
    runner.install("wake")

    def dispatched(name, payload):
        hub.dispatches.clear()
        assert runner.run(name, payload | {"repository": {"default_branch": "main"}}).ok
        return hub.dispatches

    for relevant in (
        ci_ended(hub, "failure"),
        ci_ended(hub, "success", attempt=2),
        ci_ended(hub, "success", AGENT),
        on_pull(hub, "pull_request_review", "submitted"),
        on_pull(hub, "pull_request", "closed"),
        on_pull(hub, "pull_request", "labeled", "mine", label={"name": "agent:babysit"}),
    ):
        assert dispatched(*relevant) == [
            {"workflow": "loopwright-loop.yml", "ref": "main", "inputs": {"chain": "wake"}}
        ]
    for irrelevant in (
        ci_ended(hub, "success"),
        ci_ended(hub, "cancelled", AGENT),
        ci_ended(hub, "failure", AGENT, "visitor/fork"),
        on_pull(hub, "pull_request_review", "submitted", "mine"),
        on_pull(hub, "pull_request_review", "submitted", repository="visitor/fork"),
        on_pull(hub, "pull_request_review", "submitted", sender={"type": "Bot"}),
        on_pull(hub, "pull_request", "closed", "mine"),
        on_pull(hub, "pull_request", "labeled", label={"name": "bug"}),
    ):
        assert dispatched(*irrelevant) == []


@pytest.mark.parametrize(
    ("cadence", "is_reported"), [({}, True), ({"cron": "0 0 1 1 *", "timezone": "Pacific/Kiritimati"}, False)]
)
def test_red_ci_is_reported_at_once_unless_the_loop_keeps_to_its_times(hub, cadence, is_reported):
    hub.commit({**SAMPLE, "loop.yaml": loop_yaml(loops={"daily-triage": {"level": "L1", **cadence}})})
    tick(hub)
    hub.run_checks(hub.tip("main"), {"unit-tests": "FAILURE"})
    tick(hub, event="schedule")
    assert "unit-tests" not in hub.repo.stored("STATE.md")
    assert tick(hub, "--chain", "wake").code == 0
    assert ("unit-tests" in hub.repo.stored("STATE.md")) == is_reported


def test_the_days_minutes_count_the_runs_that_started_nothing(hub):
    hub.commit(project(budget={"day_minutes": 60}))
    today = hub.now().isoformat()
    hub.own_runs["loop.yml"] = [{"conclusion": "skipped", "created_at": today}] * 500
    hub.own_runs["loop.yml"] += [{"conclusion": "success", "created_at": "2020-01-01T00:00:00Z"}] * 500
    hub.own_runs["loop.yml"] += [{"conclusion": "success", "created_at": today}] * 30
    hub.open_issue("add subtracts", labels=["agent:queued"])
    run = WorkflowRun(hub)
    run.stage("plan")
    assert hub.repo.record("issue-1")["claim"]["minutes"] == 60 - 30 - 1

    hub.commit(project(budget={"day_minutes": 100}))
    hub.own_runs["loopwright-wake.yml"] = [{"conclusion": "success", "created_at": today}] * 35
    hub.open_issue("Another", labels=["agent:queued"])
    assert "day_minutes (100)" in WorkflowRun(hub).stage("plan").text

    hub.own_runs["loop.yml"] += [{"conclusion": "success", "created_at": today}]
    before = hub.tip("loopwright/state")
    hub.requests.clear()
    WorkflowRun(hub, "schedule").stage("plan")
    assert (hub.tip("loopwright/state"), writes(hub)) == (before, [])
