"""What a tick asks of GitHub. tests/benchmarks/triage.py measures the same at full size."""

from tests.fakes.github.actions import tick, writes
from tests.loops.busy import fill, left_out
from tests.loops.watcher import api_requests, logs_read


def test_all_loops_share_each_listing_and_each_log(hub):
    failed = fill(hub, issues=101, pulls=41)
    assert tick(hub).code == 0
    assert (len(api_requests(hub)), logs_read(hub), left_out(hub)) == (15 + failed, failed, [])
    urgent = hub.repo.stored("STATE.md").partition("## Watch List")[0]
    assert all(words in urgent for words in ("gave -1", "conflicts", "nobody has answered", "78 more issues"))


def test_an_idle_tick_writes_nothing(hub):
    fill(hub, issues=3, pulls=3, loops=("issue-queue", "ci-sweeper"))
    tick(hub)
    hub.requests.clear()
    assert tick(hub).code == 0
    assert (len(api_requests(hub)), writes(hub)) == (5, [])
