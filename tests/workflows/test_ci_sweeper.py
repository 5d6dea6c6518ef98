"""ci-sweeper in the shipped workflow."""

import pytest

from tests.loops.watcher import BUG
from tests.rig import SAMPLE, by_command, loop_yaml
from tests.workflows.namespace import isolated

MAKER = "grep -q 'add(1, 2) gave -1' && sed -i 's/a - b/a + b/' calc.py"
"""It fixes the bug only if its prompt holds the line from the log."""


@pytest.mark.slow
@isolated
def test_from_a_red_run_to_a_proven_pull_request(runner, hub):
    loops = {name: {"level": "L2"} for name in ("ci-sweeper", "daily-triage")}
    files = {
        "calc.py": "def add(a, b):\n    return a + b\n",
        "tests/test_sum.py": "from calc import add\n\nassert add(1, 2) == 3\n",
        "loop.yaml": loop_yaml(agents=by_command(MAKER), loops=loops),
    }
    runner.install("loop", {**SAMPLE, **files})
    hub.run_checks(hub.tip("main"), {"test": "SUCCESS"})
    hub.run_checks(hub.commit(SAMPLE, message="Speed add up"), {"test": "FAILURE"}, log=BUG, attempt=2)

    run = runner.run("schedule")
    assert (run.ok, run.jobs) == (True, ["plan", "make", "check", "settle"])
    [pull] = hub.pulls
    assert (pull.title, pull.base) == ("Fix test on main", "main")
    assert "Evidence: proven" in pull.body
    assert hub.statuses[pull.sha]["loopwright/proof"].description == "proven"
    page = hub.repo.stored("STATE.md")
    assert all(
        words in page for words in ("add(1, 2) gave -1", "Speed add up", f"to review [#{pull.number}]")
    )
    assert not hub.reruns
