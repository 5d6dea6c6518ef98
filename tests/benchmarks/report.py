"""Time `loopwright report` on a year's ledger: python -m tests.benchmarks.report [RECORDS]"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from loopwright.models.results import RoleUsage
from tests.benchmarks.measuring import verdict
from tests.reports.ledgers import entry
from tests.rig import Repo

SHIFTS = [
    RoleUsage(role=role, engine="anthropic", model="a-model", turns=9, usd=0.2)
    for role in ("maker", "checker")
]


def year_of(records):
    rng = random.Random(0)
    for number in range(records // 4):
        hour, task = 8760 * (4 * number / records - 1), f"issue-{number}"
        yield entry(
            hour, task, rng.choice(["failed", "rejected", "stopped"]), 0.4, shifts=SHIFTS, detail="x" * 300
        )
        yield entry(hour, task, "accepted", 0.4, shifts=SHIFTS)
        yield entry(hour, task, "published")
        yield entry(hour + 3, task, rng.choice(["merged", "merged", "closed"]))


def main(records=100_000):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder, "app"))
        repo.commit({})
        months = defaultdict(list)
        for each in year_of(records):
            months[f"ledger/{each.at:%Y-%m}.jsonl"].append(each.model_dump_json(exclude_none=True) + "\n")
        repo.git("switch", "--quiet", "--orphan", "loopwright/state")
        repo.commit(
            {"state.json": '{"version": 1}'} | {path: "".join(lines) for path, lines in months.items()}
        )
        repo.git("switch", "--quiet", "main")
        for run in ("first run, which fetches the ledger", "second run"):
            before, started = sum(os.times()[2:4]), time.monotonic()
            subprocess.run(
                [sys.executable, "-m", "loopwright", "report"], cwd=repo.path, check=True, capture_output=True
            )
            wall, cpu = time.monotonic() - started, sum(os.times()[2:4]) - before
            print(f"{records:,} records, {run}: {wall:.1f} s, {cpu:.1f} CPU s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")
    return verdict({"under 30 CPU s for 100,000 records, once fetched": cpu < 30 * max(1, records / 100_000)})


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
