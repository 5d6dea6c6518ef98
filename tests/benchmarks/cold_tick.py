"""python -m tests.benchmarks.cold_tick: the action's own steps for an idle tick, on an empty runner.

It downloads the action's locked dependencies from PyPI.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from tests.benchmarks.measuring import measured, median, verdict
from tests.fakes.github import fake_github
from tests.fakes.github.actions import WorkflowRun, project, tick, writes
from tests.rig import PATH, ROOT, need

ROUNDS = 3
MOST_SECONDS = 30
"""GitHub bills a job by the started minute, and the runner needs some of it."""


def step(name, folder, env):
    steps = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"]
    script = next(each["run"] for each in steps if each.get("id") == name)
    return measured(["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script], folder, env)[0]


def job(hub, folder):
    """The cost of the install, of the plan, and of a second plan, which finds the bytecode compiled."""
    source, outputs = folder / "action", folder / "outputs"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "requirements.lock", source)
    runner = {"RUNNER_TEMP": folder, "GITHUB_OUTPUT": outputs}
    # The install alone gets this machine's variables, which may say how to reach PyPI.
    inputs = {"LOOPWRIGHT_UV": need("uv"), "LOOPWRIGHT_SOURCE": source}
    costs = [step("install", folder, {**os.environ, **runner, **inputs})]
    python = dict(line.split("=", 1) for line in outputs.read_text().splitlines())["python"]
    for _ in range(2):
        run = WorkflowRun(hub, "schedule", LOOPWRIGHT_PYTHON=python, LOOPWRIGHT_INPUT_COMMAND="plan")
        run.folder.mkdir(parents=True)
        env = {**run.env, **runner, "PATH": PATH, "HOME": run.folder, "RUNNER_TEMP": run.folder}
        costs.append(step("run", run.folder, env))
        assert outputs.read_text().endswith("count=0\n")
    return costs


def main():
    with tempfile.TemporaryDirectory() as folder, fake_github(Path(folder, "github")) as hub:
        hub.commit(project(loops={"issue-queue": {"level": "L2"}, "ci-sweeper": {"level": "L2"}}))
        assert tick(hub).code == 0
        hub.requests.clear()
        rounds = [job(hub, Path(folder, str(number))) for number in range(ROUNDS)]
        wrote = writes(hub)
    install, plan, again = map(median, zip(*rounds, strict=True))
    print(f"Medians of {ROUNDS}")
    for name, cost in (("Install", install), ("Plan", plan), ("Plan, with bytecode", again)):
        print(f"{name:20}{cost}")
    return verdict(
        {
            f"install and plan in under {MOST_SECONDS} s": install.wall + plan.wall < MOST_SECONDS,
            "nothing is written": not wrote,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
