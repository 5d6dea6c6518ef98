"""python -m tests.benchmarks.ledger_age: an idle tick on a fresh runner, with a new ledger and an old one."""

import os
import random
import sys
import tempfile

from tests.fakes.github import fake_github
from tests.fakes.github.actions import WorkflowRun, project, tick
from tests.reports.ledgers import entry

ENTRIES_A_MONTH = 300
YEARS = (0, 1, 10)
WORDS = [f"{number * 7919:x}" for number in range(1000)]


def month_of_entries(chance):
    """With words and hashes that vary, or it would compress far better than a real one."""
    attempts = (
        entry(0, f"issue-{number}", "failed", 0.3, reason=" ".join(chance.choices(WORDS, k=40))).replace(
            base=chance.randbytes(20).hex(), patch_sha256=chance.randbytes(32).hex()
        )
        for number in range(ENTRIES_A_MONTH)
    )
    return "".join(f"{attempt.model_dump_json(exclude_none=True)}\n" for attempt in attempts)


def idle_tick(hub):
    """Its requests, its CPU seconds with the fake's, and the bytes that git brought."""
    hub.requests.clear()
    run, started = WorkflowRun(hub, event="schedule"), sum(os.times()[:4])
    assert run.work() == [] and run.end().code == 0
    seconds = sum(os.times()[:4]) - started
    fetched = sum(path.stat().st_size for path in run.folder.glob("**/objects/*/*"))
    return len(hub.requests), seconds, fetched


def main():
    chance, requests = random.Random(0), set()
    with tempfile.TemporaryDirectory() as folder, fake_github(folder) as hub:
        hub.commit(project())
        tick(hub)
        for years in YEARS:
            months = (f"{2000 + month // 12}-{month % 12 + 1:02}" for month in range(12 * years))
            ledger = {f"ledger/{month}.jsonl": month_of_entries(chance) for month in months}
            hub.commit(ledger, "loopwright/state")
            count, seconds, fetched = min(idle_tick(hub) for _ in range(3))
            requests.add(count)
            print(f"{years:2} years: {count} requests, {seconds:.2f} CPU s, {fetched / 1e6:.1f} MB fetched")
    return 0 if len(requests) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
