import pytest

from loopwright.loops.builtin.daily_triage import rank_issue
from loopwright.models.facts import Issue
from loopwright.models.findings import Dismissal
from loopwright.tasks.dismissals import separate_dismissed
from tests.loops.watcher import BUG, NOW, RACE, Watcher, item, logs_read

NAME = "daily-triage"


@pytest.mark.parametrize(
    ("fields", "rank"),
    [
        ({"days": 7}, "high"),
        ({"days": 6}, "watch"),
        ({"days": 14, "answered": True}, "watch"),
        ({"answered": True}, None),
    ],
)
def test_an_issue_is_ranked_by_how_long_it_has_waited(fields, rank):
    assert (rank_issue(item(Issue, **fields), NOW) or [None])[0] == rank


def test_it_tells_causes_and_what_changed_and_asks_for_one_digest_of_the_same_facts(hub):
    hub.commit({})
    answered, pull = hub.open_issue("Old", author="visitor"), hub.open_pull("Topic", "topic", sha="a" * 40)
    watcher = Watcher(hub)
    assert not watcher.run(NAME).tasks

    hub.comment(answered, "Yes.")
    hub.open_issue("New", author="visitor")
    hub.run_checks(pull.sha, {"test": "FAILURE"}, log=BUG)
    changed = watcher.run(NAME, ask_model=True)
    changes, red, _ = changed.findings
    assert changes.lines == ["new: #3", "changed: #2", "resolved: #1"]
    assert "add(1, 2) gave -1" in "".join(red.lines)
    assert "#3 New" in changed.tasks[0].body

    watcher.finish("digest")
    assert watcher.run(NAME, ask_model=True) == changed
    dismissed = watcher.state.replace(dismissals={changes.key: Dismissal(subject="Changes", at=NOW)})
    watcher.state = separate_dismissed(dismissed)
    watcher.run(NAME, ask_model=True)
    assert (watcher.queued, logs_read(hub)) == ([], 1)

    hub.open_issue("Newer", author="visitor")
    watcher.run(NAME, is_due=False, ask_model=True)
    assert (watcher.queued, list(watcher.state.tasks)) == ([], ["digest"]), "one digest a slot"
    watcher.run(NAME, ask_model=True)
    assert watcher.queued == ["digest"]


def test_only_a_narrow_failure_goes_to_the_maker_and_two_loops_make_one_task_of_it(hub):
    red = hub.commit({})
    hub.run_checks(red, {"test": "FAILURE"}, log=BUG)
    watcher = Watcher(hub)
    assert not watcher.run(NAME, level="L2").tasks, "no green commit is known"

    hub.run_checks(hub.commit({}), {"test": "SUCCESS"})
    hub.run_checks(red := hub.commit({}), {"test": "FAILURE"}, log=BUG, attempt=2)
    hub.requests.clear()
    [task] = watcher.run(NAME, level="L2").tasks
    [same] = watcher.run("ci-sweeper", level="L2").tasks
    assert (same.replace(loop=NAME), watcher.queued, logs_read(hub)) == (task, [task.id], 1)

    hub.run_checks(red, {"docs": "FAILURE"}, "Docs", log=RACE)
    result = watcher.run(NAME, level="L2")
    assert (result.tasks, watcher.queued) == ([], [task.id])
    assert "CI is red" not in [found.title for found in result.findings], "that is ci-sweeper's to tell"
