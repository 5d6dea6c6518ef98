"""Requests, time and memory of a triage by all loops: `python -m tests.benchmarks.triage [STATE.md]`.

Loopwright runs as a child process, so that the fake GitHub's work is not counted as its own.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fakes.github import fake_github
from tests.fakes.github.actions import WorkflowRun, writes
from tests.loops.busy import ALL_LOOPS, fill, left_out
from tests.loops.watcher import api_requests
from tests.rig import PATH, ROOT

ISSUES, PULLS = 1000, 200
_PLAN = """\
import atexit, pathlib, re
from loopwright.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""
"""The peak that wait4 reports starts from the parent's, so the child tells its own."""


def plan(hub):
    """The CPU seconds, git's included, and the peak megabytes of one plan job."""
    run = WorkflowRun(hub)
    (work := run.folder / "work").mkdir(parents=True)
    env = {**run.env, "PATH": PATH, "PYTHONPATH": ROOT / "src", "HOME": run.folder, "RUNNER_TEMP": run.folder}
    command = [sys.executable, "-c", _PLAN, "stage", "plan", "--artifacts", run.folder / "artifacts"]
    hub.requests.clear()
    with subprocess.Popen(command, cwd=work, env=env, stdout=subprocess.PIPE, text=True) as child:
        said = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, said
    return usage.ru_utime + usage.ru_stime, int(said.split()[-1]) / 1024


def triage(times):
    with tempfile.TemporaryDirectory() as folder, fake_github(folder) as hub:
        failed = fill(hub, ISSUES * times, PULLS * times, ALL_LOOPS)
        seconds, megabytes = plan(hub)
        requests, page = len(api_requests(hub)), hub.repo.stored("STATE.md")
        print(
            f"{ISSUES * times:,} issues, {PULLS * times:,} pull requests, {failed} failed jobs: "
            f"{requests} requests, {len(left_out(hub))} left out, {seconds:.1f} CPU s, {megabytes:.0f} MB, "
            f"{len(page.splitlines())} lines of STATE.md",
            flush=True,
        )
        assert not left_out(hub)
        assert times > 1 or requests <= 30 + 2 * failed
        return seconds, megabytes, page


def idle():
    with tempfile.TemporaryDirectory() as folder, fake_github(folder) as hub:
        fill(hub, ISSUES, PULLS, ("issue-queue", "ci-sweeper"))
        plan(hub)
        plan(hub)
        requests, tasks = len(api_requests(hub)), len(hub.repo.state()["tasks"])
        print(f"An idle tick: {requests} requests, {len(writes(hub))} writes, {tasks} tasks", flush=True)
        assert requests <= 8 and not writes(hub) and not tasks


def main():
    seconds, megabytes, page = triage(1)
    for path in sys.argv[1:]:
        Path(path).write_text(page, encoding="utf-8")
    idle()
    more_seconds, more_megabytes, _ = triage(10)
    growth = more_seconds / seconds, more_megabytes / megabytes
    print("At ten times the size: {:.1f} times the time, and {:.1f} times the memory".format(*growth))
    assert max(growth) <= 12


if __name__ == "__main__":
    main()
