"""The action's shell, and the way from its inputs to a command."""

import json
import subprocess
import sys

import pytest

from tests.fakes.github.actions import CALLER, WorkflowRun
from tests.rig import HONEST_FIX, ROOT, SAMPLE, by_command, loop_yaml, loopwright, need
from tests.workflows.files import ACTION
from tests.workflows.runner import script

STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
INSTALL = "apt-get install -qq --no-install-recommends bubblewrap"
LIFT = "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"


def action(cwd, inputs, env=None):
    """The last step, with the variables that action.yml makes of these inputs."""
    variables = {
        variable: inputs.get(value.removeprefix("${{ inputs.").removesuffix(" }}"), "")
        for variable, value in STEPS["Run Loopwright"]["env"].items()
    }
    return loopwright(
        "stage", "from-inputs", cwd=cwd, env={"GITHUB_ACTIONS": "true", **variables, **(env or {})}
    )


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "no command ``"),
        ({"command": "from-inputs"}, "no command `from-inputs`"),
        ({"command": "make"}, "`make` needs the input `task`"),
        ({"command": "gate", "head": "HEAD"}, "`gate` needs the input `base`"),
        ({"command": "prove", "base": "a", "setup-secrets": "A=dummy"}, "must not be given `setup-secrets`"),
        ({"command": "settle", "dry-run": "true"}, "`settle` does not take the input `dry-run`"),
        ({"command": "plan", "dry-run": "yes"}, "`dry-run` is `yes`"),
        ({"command": "plan", "issue": "1 --dry-run"}, "give an issue's number"),
        ({"command": "plan", "chain": "##[error]\n::stop-commands::x"}, "--chain"),
        ({"command": "plan", "anthropic-api-key": "dummy"}, "`plan` must not be given `anthropic-api-key`"),
        ({"command": "settle", "setup-secrets": "A=dummy"}, "`settle` must not be given `setup-secrets`"),
        (
            {"command": "make", "task": "a", "publish-token": "dummy"},
            "`make` must not be given `publish-token`",
        ),
        (
            {"command": "check", "task": "a", "app-private-key": "dummy"},
            "must not be given `app-private-key`",
        ),
    ],
)
def test_a_bad_input_is_one_annotation(tmp_path, inputs, cause):
    ran = action(tmp_path, inputs)
    [line] = ran.text.splitlines()
    assert ran.code == 1 and line.startswith("::error::") and cause in line
    assert "##[" not in line and "dummy" not in line


def test_a_value_that_looks_like_an_option_stays_a_value(repo):
    repo.commit(SAMPLE)
    ran = action(repo.path, {"command": "gate", "base": "--paths=README.md $(true)"})
    assert ran.code == 1 and "`--paths=README.md $(true)` is not a commit" in ran.err


def test_after_a_cancellation_settle_needs_only_the_state_branch(hub, tmp_path):
    hub.commit({**SAMPLE, **CALLER, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX), parallel=1)})
    for title in ("add subtracts", "add still subtracts"):
        hub.open_issue(title, labels=["agent:queued"])
    run = WorkflowRun(hub, RUNNER_TEMP=str(tmp_path), GITHUB_OUTPUT=str(tmp_path / "outputs"))
    run.folder.mkdir(parents=True)
    assert action(tmp_path, {"command": "plan", "dry-run": "False", "loop": " "}, run.env).code == 0
    assert (tmp_path / "outputs").read_text() == f"tasks={json.dumps(['issue-1'])}\ncount=1\n"

    hub.requests.clear()
    env = {**run.env, "GITHUB_TOKEN": hub.token(contents="write")}
    assert action(tmp_path, {"command": "settle", "cancelled": "true"}, env).code == 0
    assert hub.repo.outcomes() == ["cancelled"]
    assert {str(request) for request in hub.requests} == {"FETCH", "PUSH loopwright/state"}


@pytest.mark.parametrize(
    ("has_bwrap", "restriction", "sudo", "expected", "warnings"),
    [
        (True, "0", "true", [], 0),
        (True, "", "true", [], 0),
        (False, "1", "true", [INSTALL, LIFT], 0),
        (
            False,
            "0",
            '[ "$3" = update ] && : > fresh; [ -e fresh ]',
            [INSTALL, "apt-get update -qq", INSTALL],
            0,
        ),
        (False, "1", "false", [INSTALL, "apt-get update -qq", LIFT], 2),
    ],
)
def test_the_sandbox_step_does_only_what_the_runner_lacks(
    tmp_path, has_bwrap, restriction, sudo, expected, warnings
):
    programs = tmp_path / "bin"
    script(programs / "sudo", f'echo "$*" >> asked; {sudo}')
    script(programs / "sysctl", f"echo {restriction}" if restriction else "exit 255")
    if has_bwrap:
        script(programs / "bwrap", "")
    (tmp_path / "asked").touch()
    command = [need("bash"), "--norc", "-eo", "pipefail", "-c", STEPS["Prepare the sandbox"]["run"]]
    done = subprocess.run(command, cwd=tmp_path, env={"PATH": programs}, capture_output=True, text=True)
    assert (tmp_path / "asked").read_text().splitlines() == [f"-n {each}" for each in expected]
    assert (done.returncode, done.stdout.count("::warning::")) == (0, warnings)


def test_the_action_passes_the_checks_that_actionlint_gives_only_to_workflows():
    shell = "\n".join(["set -eo pipefail", *(step.get("run", "") for step in STEPS.values())])
    subprocess.run([need("shellcheck"), "--shell=bash", "-"], input=shell.encode(), check=True)
    schema = ["--builtin-schema", "vendor.github-actions", ROOT / "action.yml"]
    subprocess.run([sys.executable, "-m", "check_jsonschema", *schema], check=True)
    # A composite action that names one of these contexts does not load.
    assert not any(f"{context}." in json.dumps(ACTION["runs"]) for context in (" secrets", " vars", " needs"))


def test_the_action_uses_the_uv_that_is_tested():
    assert f"\nuv=={STEPS['Get uv']['with']['version']} " in (ROOT / "requirements-dev.lock").read_text()
