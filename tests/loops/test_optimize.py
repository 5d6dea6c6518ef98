from tests.loops.watcher import Watcher
from tests.operations.test_optimize import LEDGER
from tests.reports.ledgers import record


def test_questions_that_a_reporting_run_dropped_are_asked_by_the_next(repo):
    repo.commit({})
    record(repo, LEDGER)
    watcher = Watcher(repo)
    asked = watcher.run("optimize").tasks
    watcher.state = watcher.state.replace(tasks={})
    assert asked and watcher.run("optimize").tasks == asked
