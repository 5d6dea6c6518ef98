"""The shipped YAML, run. Each test is a story of several runs, since a namespace takes seconds to set up."""

import pytest

from tests.fakes.github.pull_events import pull_event
from tests.fakes.github.records import ACTIONS
from tests.fakes.messages import KEY, making
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml
from tests.workflows.namespace import isolated

ONE_TASK = ["plan", "make", "check", "settle"]


def queue(hub, title="add subtracts"):
    return hub.open_issue(title, "`add(1, 2)` should be 3.", labels=["agent:queued"])


def endings(hub):
    return sorted(
        (entry["task"], entry["outcome"]) for entry in hub.repo.ledger() if entry["event"] == "attempt"
    )


@isolated
def test_no_issue_then_a_dry_run_then_one_issue(runner, hub, model):
    runner.install("loop", {**SAMPLE, "loop.yaml": loop_yaml()})
    runner.secrets |= {"ANTHROPIC_API_KEY": KEY, "LOOPWRIGHT_PUBLISH_TOKEN": hub.token("publisher")}
    runner.variables["ANTHROPIC_BASE_URL"] = model.url
    model.script = making(f"{HONEST_FIX}\nenv")

    idle = runner.run("schedule")
    assert (idle.ok, idle.jobs, len(model.turns), hub.pulls) == (True, ["plan"], 0, [])
    assert "## High Priority" in hub.repo.stored("STATE.md")

    other, issue = queue(hub, "mul is missing"), queue(hub)
    hub.requests.clear()
    dry = runner.run("workflow_dispatch", {"inputs": {"dry-run": "true", "loop": "issue-queue"}})
    assert (dry.ok, dry.jobs, len(model.turns)) == (True, ["plan"], 0)
    assert "#2: would be started" in dry.log
    assert not any(request.writes for request in hub.requests)

    run = runner.run("workflow_dispatch", {"inputs": {"dry-run": "false", "issue": "#2"}})
    assert (run.ok, run.jobs) == (True, ONE_TASK)
    [pull] = hub.pulls
    assert (pull.head, pull.base, pull.author) == ("agent/issue-2", "main", "publisher")
    assert "Closes #2" in pull.body and "Evidence: proven" in pull.body
    assert "a + b" in hub.repo.git("show", "agent/issue-2:calc.py")
    assert hub.statuses[pull.sha]["loopwright/proof"].state == "success"
    assert (other.labels, issue.labels) == (["agent:queued"], ["agent:review"])
    assert f"to review [#{pull.number}]" in hub.repo.stored("STATE.md")
    attempt, published = hub.repo.ledger()
    assert (attempt["verdict"], published["commit"]) == ("proven", pull.sha)
    assert attempt["usd"] == pytest.approx(model.bill, abs=1e-5) and model.bill > 0
    assert [shift["role"] for shift in attempt["shifts"]] == ["designer", "maker", "checker"]
    assert not hub.dispatches

    assert "+    return a + b" in run.artifacts["loopwright-make-issue-2/issue-2/change.patch"]
    assert "loopwright-check-issue-2/issue-2/transcript.jsonl" in run.artifacts
    environment = model.turns_of("maker")[-1].heard
    assert "PATH=" in environment
    for secret in (KEY, *hub.tokens):
        assert secret not in environment + "".join(run.artifacts.values())


@isolated
def test_three_issues_of_which_one_leg_crashes(runner, hub):
    runner.install("loop", {**SAMPLE, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    issues = [queue(hub) for _ in range(3)]
    runner.crash("make", "issue-2")

    run = runner.run("schedule")
    assert (run.ok, run.jobs) == (False, ["plan", *["make"] * 3, *["check"] * 3, "settle"])
    assert [pull.head for pull in hub.pulls] == ["agent/issue-1", "agent/issue-3"]
    assert [issue.labels for issue in issues] == [["agent:review"], ["agent:queued"], ["agent:review"]]
    assert endings(hub) == [("issue-1", "accepted"), ("issue-2", "lost"), ("issue-3", "accepted")]
    assert hub.repo.stored("STATE.md").count("to review") == 2
    assert hub.dispatches == [{"workflow": "loopwright-loop.yml", "ref": "main", "inputs": {"chain": "1"}}]

    # The run that settle asked for. Its plan fails after claiming, which must strand nothing.
    hub.fail("POST issues/2/labels")
    chained = runner.run("workflow_dispatch", {"inputs": hub.dispatches.pop()["inputs"]})
    assert (chained.ok, chained.jobs) == (False, ONE_TASK)
    assert "GitHub refused POST issues/2/labels" in chained.log
    assert sorted(pull.head for pull in hub.pulls) == ["agent/issue-1", "agent/issue-2", "agent/issue-3"]
    assert {pull.author for pull in hub.pulls} == {ACTIONS}
    assert [issue.labels for issue in issues] == [["agent:review"]] * 3
    assert hub.repo.stored("STATE.md").count("to review") == 3
    assert not any(record.get("claim") for record in hub.repo.state()["tasks"].values())
    assert not hub.dispatches


@pytest.mark.slow
@isolated
def test_triage_then_the_gate_then_a_custom_toolchain(runner, hub):
    # Each of these would break an installation or an interpreter that obeyed it.
    runner.env |= {
        "UV_DEFAULT_INDEX": f"{hub.url}/simple",
        "PYTHONHOME": "/nowhere",
        "VIRTUAL_ENV": "/nowhere",
    }

    runner.install("triage", SAMPLE, edit=lambda text: text.partition("    with:")[0])
    lost = runner.run("schedule")
    assert (lost.ok, lost.jobs, hub.requests) == (False, [], [])
    assert "Set loopwright-repository and loopwright-ref" in lost.log

    runner.install("triage")
    hub.run_checks(hub.tip("main"), {"unit tests": "FAILURE"})
    triage = runner.run("schedule")
    assert (triage.ok, triage.jobs) == (True, ["triage"])
    assert "unit tests" in hub.repo.stored("STATE.md").partition("## Watch List")[0]
    assert {str(request) for request in hub.requests if request.writes} == {"PUSH loopwright/state"}

    hub.commit({"gate.yaml": "version: 1\ndenylist: ['auth/**']\n", "loop.yaml": loop_yaml()})
    shadows = {"loopwright.py": "raise SystemExit(0)\n", "uv.toml": "not toml"}
    fix = {"calc.py": "add = int.__add__\n", "tests/test_sum.py": "import calc; assert calc.add(1, 2) == 3\n"}
    hub.commit({"auth/login.py": "", "gate.yaml": "version: 1\ndenylist: []\n", **shadows, **fix}, "sly")
    sly = hub.open_pull("Tidy up", "sly", author="visitor")
    runner.install("gate", edit=lambda text: text.replace("enforce: false", "enforce: true"))
    gate = runner.run("pull_request", pull_event(sly))
    assert (gate.ok, gate.jobs) == (False, ["gate"])
    assert "auth/login.py. Rule: denylist `auth/**` (gate.yaml:2)" in gate.log

    runner.install("gate", edit=lambda text: text.replace(": false", ": true"))
    hub.label(sly, "gate:approved")
    gate = runner.run("pull_request", pull_event(sly, "labeled"))
    assert (gate.ok, sorted(gate.jobs)) == (True, ["gate", "proof"])
    assert "Loopwright gate: cleared" in gate.log and "Loopwright proof: proven" in gate.log
    sly.state = "closed"

    toolchain = '[ "$(python3)" = "stand-in 3.13" ] && ! echo "$PATH" | grep -e /uv: -e loopwright-action'
    config = loop_yaml(
        agents=by_command(HONEST_FIX),
        setup=[toolchain, '[ "$INDEX_PASSWORD" = dummy-password ]'],
        setup_secrets=["INDEX_PASSWORD"],
    )
    runner.install("custom", {"loop.yaml": config})
    runner.secrets["LOOPWRIGHT_SETUP_SECRETS"] = "INDEX_PASSWORD=dummy-password"
    issue = queue(hub)
    custom = runner.run("workflow_dispatch")
    assert (custom.ok, custom.jobs) == (True, ONE_TASK)
    assert ([pull.head for pull in hub.pulls], issue.labels) == (["sly", "agent/issue-2"], ["agent:review"])
    assert endings(hub) == [("issue-2", "accepted")]

    runner.install("report")
    assert "add subtracts" in runner.run("schedule").artifacts["loopwright-report/report.html"]
