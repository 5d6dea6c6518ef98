"""A busy repository on the fake GitHub."""

import random
from datetime import timedelta

from tests.fakes.github.actions import project
from tests.fakes.github.records import Commit
from tests.loops.watcher import BUG

ALL_LOOPS = (
    "ci-sweeper",
    "pr-babysitter",
    "dependency-sweeper",
    "post-merge-cleanup",
    "changelog-drafter",
    "issue-triage",
    "daily-triage",
    "issue-queue",
)
_BUMP = "Bump\n\nBumps lib{0} from 1.0.0 to 1.{1}.1.\n"


def fill(hub, issues, pulls, loops=ALL_LOOPS):
    """Every issue and pull request is worth a finding. Gives the number of failed jobs."""
    chance = random.Random(1)
    words = [f"word{number}" for number in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def prose(length):
        return " ".join(chance.choices(words, weights, k=length))

    hub.labels = {"bug": "", "enhancement": ""}
    hub.run_checks(hub.commit(project(loops=dict.fromkeys(loops))), {"test": "SUCCESS"})
    hub.run_checks(hub.commit({}, message="Add a faster sum"), {"test": "FAILURE"}, log=BUG)
    for number in range(issues):
        hub.ago = timedelta(days=200 * (issues - number) / issues)
        hub.open_issue(f"Crash in {prose(5)}", prose(150), author="visitor")
    for number in range(pulls):
        hub.ago = timedelta(days=40 * (pulls - number) / pulls)
        sha, author = f"{next(hub.ids):040x}", "dependabot[bot]" if number % 10 == 5 else "visitor"
        hub.commits[sha] = Commit(hub.now(), _BUMP.format(number, number % 3), author, signed=True)
        hub.open_pull(prose(6), f"topic-{number}", prose(80), author, sha=sha, conflicted=number % 7 == 3)
        hub.run_checks(sha, {"lint": "SUCCESS", "test": "SUCCESS" if number % 40 else "FAILURE"}, log=BUG)
    hub.ago = timedelta()
    hub.requests.clear()
    return 1 + len(range(0, pulls, 40))


def left_out(hub):
    """The open issues and pull requests that no finding names."""
    named = {found["name"] for loop in hub.repo.state()["loops"].values() for found in loop["findings"]}
    return [number for number in hub.items if f"#{number}" not in named]
