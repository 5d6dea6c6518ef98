"""What the hooks cost, against a bare interpreter's start: python -m tests.benchmarks.hooks"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.hooks.conftest import Session
from tests.rig import PATH, ROOT, SAMPLE, Repo, loop_yaml

ROUNDS, SLOW_ROUNDS = 30, 3
MOST_TIMES = 5


def timed(words, event, folder):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before, env = used(), {"PATH": PATH, "PYTHONPATH": str(ROOT / "src")}
    subprocess.run([sys.executable, *words], input=event.encode(), cwd=folder, env=env, capture_output=True)
    return [1000 * (end - start) for start, end in zip(before, used(), strict=True)]


def main(folder):
    repo = Repo.create(folder / "app")
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml()})
    session = Session(repo, folder / "transcripts")
    for _ in range(1000):
        session.spend(0.001, content=[{"type": "text", "text": "x" * 2000}])
    guard = ["-m", "loopwright", "hook", "pre-tool-use"]
    quick = {
        "A bare interpreter": (["-c", "pass"], ""),
        "PreToolUse, a command": (guard, session.event(tool_name="Bash", tool_input={"command": "ls"})),
        "PreToolUse, an edit": (guard, session.event(tool_name="Edit", tool_input={"file_path": "calc.py"})),
    }
    slow = {
        "PreToolUse, a full look": (
            guard,
            session.event(tool_name="Edit", tool_input={"file_path": "gate.yaml"}),
        ),
        "Stop": ([*guard[:-1], "stop"], session.event()),
    }
    samples = {name: [] for name in quick | slow}
    session.tool("Bash")
    for _ in range(10):
        session.spend(0.001, content=[{"type": "text", "text": "x" * 2000}])
    for cases, rounds in ((quick, ROUNDS), (slow, SLOW_ROUNDS)):
        for name, case in list(cases.items()) * rounds:
            samples[name].append(timed(*case, repo.path))
    medians = {name: list(map(statistics.median, zip(*runs, strict=True))) for name, runs in samples.items()}
    bare = medians["A bare interpreter"][1]
    for name, (wall, cpu) in medians.items():
        print(f"{name:26} {wall:7.0f} ms wall {cpu:7.0f} ms CPU {cpu / bare:6.1f} times")
    return any(medians[name][1] > MOST_TIMES * bare for name in quick)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch).resolve()))
