"""python -m tests.benchmarks.cold_task [--calls]: one issue to its pull request, each job on an empty runner.

The stages run as the action starts them, with the default agents and the sandbox. `--calls` lists git's.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.measuring import measured, median, verdict
from tests.fakes.github import fake_github
from tests.fakes.github.actions import WorkflowRun, project
from tests.fakes.messages import fake_model, making
from tests.rig import HONEST_FIX, PATH, VERIFY, need

ROUNDS = 3
STAGES = ("plan", "make", "check", "settle")
REMOTE = ("ls-remote", "fetch", "push")


def logging_git(folder):
    """A git that notes each call of the harness. Inside the sandbox the log is absent."""
    log, program = folder / "git.log", folder / "bin" / "git"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n[ ! -e {log} ] || echo "$@" >> {log}\nexec {need("git")} "$@"\n')
    program.chmod(0o755)
    return program.parent, log


def job(run, stage, env, log):
    """Its cost, its counts, and its calls of git."""
    hub, folder = run.hub, run.folder / stage
    folder.mkdir(parents=True)
    log.write_text("")
    hub.requests.clear()
    task = ["--task", "issue-1"] if stage in ("make", "check") else []
    command = [sys.executable, "-I", "-m", "loopwright", "stage", stage, "--artifacts", "../artifacts", *task]
    cost, said = measured(command, folder, {**run.env, **env, "HOME": folder, "RUNNER_TEMP": folder})
    calls = [line.rpartition("=false ")[2] for line in log.read_text().splitlines()]
    counts = {
        "API requests": sum(request.verb not in ("FETCH", "PUSH") for request in hub.requests),
        "git calls": len(calls),
        "of them to GitHub": sum(call.startswith(REMOTE) and "http://" in call for call in calls),
        "set-ups": said.count("setup: "),
        "test runs": said.count(f": {VERIFY}\n"),
    }
    return cost, counts, calls


def one_task(folder):
    with fake_github(folder / "github") as hub, fake_model() as model:
        hub.commit(project(agents={}, sandbox={}, setup=["true"]))
        hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", labels=["agent:queued"])
        model.script = making(HONEST_FIX)
        programs, log = logging_git(folder)
        run, env = WorkflowRun(hub), {**model.environ, "PATH": f"{programs}:{PATH}"}
        jobs = {stage: job(run, stage, env, log) for stage in STAGES}
        assert hub.repo.record("issue-1")["status"] == "review", json.dumps(hub.repo.state())
        return jobs


def main(*options):
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_task(Path(folder)))
    totals = Counter()
    for stage in STAGES:
        _, counts, calls = rounds[0][stage]
        totals.update(counts)
        print(f"{stage:7}{median(each[stage][0] for each in rounds)}  {counts}")
        if "--calls" in options:
            print("".join(f"    {call}\n" for call in calls))
    print(f"In all: {dict(totals)}")
    return verdict({"one set-up in make, and one in check": totals["set-ups"] == 2})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
