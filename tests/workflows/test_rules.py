"""What act does not model, held on the YAML itself."""

import json
import re
from datetime import timedelta

import pytest

from loopwright.tasks.claims import STAGE_TIME
from loopwright.tasks.run_at import LEASE
from tests.rig import ROOT
from tests.workflows.files import ACTION, HOME, TEMPLATES, WORKFLOWS, called_by, jobs_of, load, template

FILES = {path.name: load(path) for path in sorted([*WORKFLOWS.glob("*.yml"), *TEMPLATES.glob("*.yml")])}
JOBS = {f"{file}:{name}": job for file, workflow in FILES.items() for name, job in workflow["jobs"].items()}
RUNNING = {name: job for name, job in JOBS.items() if "steps" in job}
CALLING = {name: job for name, job in JOBS.items() if "uses" in job}
STEPS = [step for job in (*RUNNING.values(), ACTION["runs"]) for step in job["steps"]]
OUR_ACTION = ("./.loopwright-action", HOME)
WAKE = "loopwright-wake.yml"
LEVELS = ["none", "read", "write"]
FOR_AGENTS = {
    "anthropic-api-key",
    "setup-secrets",
    "ANTHROPIC_API_KEY",
    "LOOPWRIGHT_SETUP_SECRETS",
    "claude-code-oauth-token",
    "agent-secrets",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "LOOPWRIGHT_AGENT_SECRETS",
}


def writes(job):
    return {scope for scope, level in job["permissions"].items() if level == "write"} - {"id-token"}


def secrets_in(part):
    """A use of the context that names no secret, such as toJSON(secrets), gives an empty name."""
    expressions = " ".join(re.findall(r"\$\{\{(.*?)\}\}", json.dumps(part)))
    return set(re.findall(r"(?<![\w.-])secrets\b(?:\.([\w-]+))?", expressions))


def stage_of(job):
    return next((step["with"] for step in job["steps"] if step.get("uses") in OUR_ACTION), {})


@pytest.mark.parametrize("name", RUNNING)
def test_no_job_has_both_a_write_permission_and_the_model_key(name):
    job = RUNNING[name]
    secrets = secrets_in(job)
    assert "" not in secrets
    if stage_of(job).get("command") in ("make", "check"):
        assert len(secrets) == 4 and secrets <= FOR_AGENTS
        assert job["permissions"] == {
            **dict.fromkeys(("contents", "issues", "pull-requests"), "read"),
            "id-token": "write",
        }
    else:
        assert not secrets & FOR_AGENTS and "id-token" not in job["permissions"]


def test_the_wake_caller_can_only_dispatch():
    """Its triggers run a pull request's own copy of it."""
    [job] = FILES[WAKE]["jobs"].values()
    [step] = job["steps"]
    assert (job["permissions"], secrets_in(job)) == ({"actions": "write"}, set())
    assert step["run"].startswith("curl ") and step["run"].endswith('/dispatches"')


@pytest.mark.parametrize("name", [name for name in RUNNING if not name.startswith(WAKE)])
def test_a_job_that_writes_has_no_step_that_could_run_the_repository(name):
    if writes(job := RUNNING[name]):
        for step in job["steps"]:
            action = step.get("uses", "").partition("@")[0]
            is_own_source = action == "actions/checkout" and step["with"]["path"] == ".loopwright-action"
            is_refusal = step.get("run", "").startswith('echo "::error::')
            is_ours = step.get("uses") in OUR_ACTION
            assert is_own_source or is_refusal or is_ours or action == "actions/download-artifact"


def test_the_jobs_that_check_a_pull_request_hold_no_write_permission_and_no_secret():
    jobs = FILES["gate.yml"]["jobs"]
    assert [stage_of(job)["command"] for job in jobs.values()] == ["gate", "prove"]
    assert {level for job in jobs.values() for level in job["permissions"].values()} == {"read"}
    assert not secrets_in(jobs) and "secrets" not in FILES["gate.yml"]["on"]["workflow_call"]
    # A job that is skipped satisfies a required check.
    assert "if" not in jobs["gate"] and "if" not in JOBS["loopwright-gate.yml:gate"]


@pytest.mark.parametrize("file", FILES)
def test_a_workflow_shares_nothing_among_its_jobs(file):
    workflow = FILES[file]
    assert workflow["permissions"] == {}
    assert not secrets_in(workflow.get("env", {}))
    assert "pull_request_target" not in workflow["on"]
    assert file == WAKE or not {"workflow_run", "pull_request_review"} & set(workflow["on"])
    assert not any("concurrency" in part for part in (workflow, *workflow["jobs"].values()))


@pytest.mark.parametrize("name", CALLING)
def test_a_caller_fits_the_workflow_that_it_calls(name):
    """GitHub refuses the whole run for one unknown input or one permission too many."""
    job = CALLING[name]
    called = called_by(job)
    declared = called["on"]["workflow_call"]
    assert set(job["with"]) <= set(declared["inputs"])
    assert set(job.get("secrets", {})) == set(declared.get("secrets", {}))
    for inner in called["jobs"].values():
        assert "uses" not in inner
        for scope, level in inner["permissions"].items():
            assert LEVELS.index(level) <= LEVELS.index(job["permissions"].get(scope, "none"))


def test_every_job_names_its_permissions():
    """One that named none in a reusable workflow could take all that its caller grants."""
    assert [name for name, job in JOBS.items() if not isinstance(job.get("permissions"), dict)] == []


def test_the_permissions_that_callers_grant_never_change():
    """One more would break every caller that is installed."""
    granted = {name.partition(":")[2]: job["permissions"] for name, job in CALLING.items()}
    reads = dict.fromkeys(("actions", "checks", "issues", "pull-requests", "statuses"), "read")
    written = ("actions", "contents", "id-token", "issues", "pull-requests", "statuses")
    assert granted == {
        "gate": dict.fromkeys(("actions", "contents", "pull-requests"), "read"),
        "triage": {**reads, "contents": "write"},
        "loop": {"checks": "read", **dict.fromkeys(written, "write")},
    }


def test_steps_are_pinned_and_keep_neither_credentials_nor_caches():
    for step in STEPS:
        assert "${{" not in step.get("run", "")
        uses, given = step.get("uses"), step.get("with", {})
        if uses in OUR_ACTION:
            assert set(given) <= set(ACTION["inputs"])
        elif uses:
            assert re.fullmatch(r"[\w-]+/[\w-]+@[0-9a-f]{40}", uses)
            assert "cache" not in uses and "cache" not in given
            assert "checkout" not in uses or given["persist-credentials"] == "false"
            assert "setup-uv" not in uses or given["enable-cache"] == "false"


@pytest.mark.parametrize("name", [name for name in RUNNING if not name.startswith(("ci.yml", "live.yml"))])
def test_triage_can_tell_our_jobs_from_the_repositorys(name):
    assert RUNNING[name]["name"].startswith("Loopwright ")


@pytest.mark.parametrize("file", ["triage.yml", "loop.yml", "loopwright-custom.yml"])
def test_the_kill_switch_reaches_every_stage(file):
    assert FILES[file]["env"] == {"LOOPWRIGHT_DISABLE": "${{ vars.LOOPWRIGHT_DISABLE }}"}


def test_every_job_times_out_and_a_claim_outlasts_its_run():
    timeouts = {name: timedelta(minutes=int(job["timeout-minutes"])) for name, job in RUNNING.items()}
    assert STAGE_TIME < timeouts["loop.yml:make"] == timeouts["loop.yml:check"] == timedelta(minutes=120)
    assert sum((time for name, time in timeouts.items() if name.startswith("loop.yml")), timedelta()) < LEASE


def test_claimed_tasks_are_settled_however_the_run_goes():
    jobs = FILES["loop.yml"]["jobs"]
    for name in ("make", "settle"):
        assert jobs[name]["if"] == "${{ !cancelled() && needs.plan.outputs.count > 0 }}"
    # A make job that failed may have saved a patch without saying so.
    assert "(needs.make.outputs.patch || needs.make.result != 'success')" in jobs["check"]["if"]
    for name in ("make", "check"):
        assert jobs[name]["strategy"]["fail-fast"] == "false"
        assert jobs[name]["steps"][-1]["if"] == "${{ always() }}"
    last = jobs["settle-cancelled"]
    assert last["if"] == "${{ cancelled() && needs.plan.outputs.count > 0 }}"
    assert set(last["needs"]) == set(jobs) - {"settle-cancelled"}
    assert (stage_of(last)["cancelled"], writes(last)) == ("true", {"contents"})


def test_the_custom_caller_is_the_loop_spelled_out():
    def outline(job):
        steps = [
            (step.get("if"), step["with"] if "artifact@" in step["uses"] else list(step["with"]))
            for step in job["steps"]
            if "artifact@" in step.get("uses", "") or step.get("uses") in OUR_ACTION
        ]
        return {**job, "runs-on": None, "steps": steps}

    custom, loop = load(template("custom")), load(template("loop"))
    assert custom["on"] == loop["on"]
    spelled, called = ({name: outline(job) for name, job in jobs_of(each).items()} for each in (custom, loop))
    assert spelled["plan"].pop("if") == loop["jobs"]["loop"]["if"]
    assert spelled == called


@pytest.mark.parametrize("name", ["triage", "loop", "wake", "gate"])
def test_init_has_the_same_callers(name):
    packaged = ROOT / "src/loopwright/scaffold/callers" / template(name).name
    assert packaged.read_bytes() == template(name).read_bytes(), f"copy {template(name)} to {packaged}"


def test_each_template_has_its_properties_and_triage_is_short():
    for path in TEMPLATES.glob("*.yml"):
        assert {"name", "description"} <= set(json.loads(path.with_suffix(".properties.json").read_text()))
    assert len(template("triage").read_text().splitlines()) <= 25


def test_the_live_test_starts_only_by_hand():
    assert list(FILES["live.yml"]["on"]) == ["workflow_dispatch"]
