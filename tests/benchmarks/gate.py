"""Time the whole of `gate check` on 10 and on 10,000 changed files: python -m tests.benchmarks.gate"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.rig import Repo

ROUNDS, LIMIT = 5, 3
SHAPES = (
    "**/{}/**",
    "**/*_{}*",
    "src/**/{}/*.py",
    "**/*.{{{},pem}}",
    "**/@({}|vault).[jt]s",
)
WORDS = ("auth", "billing", "key", "secret", "payments", "deploy", "infra", "crypto", "session", "schema")
RULES = [shape.format(word) for shape in SHAPES for word in WORDS]


def repository(folder, count):
    """A branch that edits `count` files of 40 lines. All are allowed, so each meets every rule."""
    repo = Repo.create(folder)
    policy = {"version": 1, "denylist": RULES, "maxLines": 10**6, "autoMergeAllowlist": ["docs/**", "src/**"]}
    names = [f"src/package_{n % 100}/part_{n % 7}/module_{n}.py" for n in range(count)]
    texts = {name: "".join(f"value_{line} = compute({name!r})\n" for line in range(40)) for name in names}
    commits = {
        "main": {"gate.yaml": json.dumps(policy), **texts},
        "change": {name: text.replace("value_20", "renamed") for name, text in texts.items()},
    }
    stream = []
    for branch, files in commits.items():
        stream.append(f"commit refs/heads/{branch}\ncommitter M <m@example.com> 0 +0000\ndata 0\n")
        stream.append("from refs/heads/main\n" if branch == "change" else "")
        stream += [f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items()]
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=repo.path, input="".join(stream).encode(), check=True
    )
    return repo.path


def seconds(folder):
    """On the clock, and of CPU with git's included."""
    command = ["gate", "check", "--action", "auto-merge", "--base", "main", "--head", "change"]
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "loopwright", *command], cwd=folder, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (repository(Path(folder, str(count)), count) for count in (10, 10_000))
        rounds = [(*seconds(small), *seconds(large)) for _ in range(ROUNDS)]
    small_clock, small_cpu, large_clock, large_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"{len(RULES)} rules, median of {ROUNDS}   10 files   10,000 files   ratio")
    for name, few, many in (("clock", small_clock, large_clock), ("CPU", small_cpu, large_cpu)):
        print(f"{name:21} {few:8.2f} s {many:12.2f} s {many / few:7.2f}")
    return large_cpu > LIMIT * small_cpu


if __name__ == "__main__":
    sys.exit(main())
