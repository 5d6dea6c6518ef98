"""What has been paid for stays paid for when its subject is out of a loop's sight for a while."""

import pytest

from loopwright.loops.builtin import issue_triage
from loopwright.loops.common.updates import BABYSIT_LABEL as LABEL
from loopwright.models.pulls import Pull, ReviewSummary
from tests.loops.watcher import BUG, OUTAGE, RACE, Watcher


def ci(hub, log=None):
    hub.run_checks(hub.commit({}), {"test": "FAILURE" if log else "SUCCESS"}, log=log or "", attempt=2)


@pytest.mark.parametrize(
    ("name", "between"),
    [("ci-sweeper", OUTAGE), pytest.param("daily-triage", RACE, marks=pytest.mark.slow)],
    ids=["outage", "other"],
)
def test_a_failure_is_one_task_until_its_job_has_been_green(hub, name, between):
    watcher = Watcher(hub)
    ci(hub)
    ci(hub, BUG)
    [task] = watcher.run(name, level="L2").tasks
    watcher.finish(task.id, status="blocked")
    for log in (between, BUG):
        ci(hub, log)
        watcher.run(name, level="L2")
        assert watcher.state.tasks[task.id].status == "blocked"

    ci(hub)
    ci(hub, BUG)
    watcher.run(name, level="L2")
    assert task.id in watcher.queued, "it is back, though no look saw the green commit"
    watcher.finish(task.id, status="blocked")
    ci(hub)
    watcher.run(name, level="L2")
    assert watcher.state.tasks[task.id].note == "Withdrawn."


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_task_goes_to_a_loop_that_may_work_on_it(hub, is_removed):
    watcher = Watcher(hub)
    ci(hub)
    ci(hub, BUG)
    [task] = watcher.run("daily-triage", level="L2").tasks
    if is_removed:
        del watcher.loops["daily-triage"]
    else:
        watcher.run("daily-triage")
    watcher.finish(task.id, status="queued", patch_kept=True)
    watcher.run("ci-sweeper", level="L2")
    record = watcher.state.tasks[task.id]
    assert (record.task.loop, record.status, record.patch_kept) == ("ci-sweeper", "queued", True)


def test_a_review_is_answered_once_however_the_label_comes_and_goes(hub):
    hub.commit({})
    watcher, pull = Watcher(hub), hub.open_pull("Topic", "topic", sha="a" * 40)
    hub.review(pull, "COMMENTED", inline={"calc.py": "Rename it."})

    def asked_when_labelled_again(**between):
        hub.unlabel(pull, LABEL)
        for _ in range(2):
            watcher.run("pr-babysitter", **between)
        hub.label(pull, LABEL)
        return len(watcher.run("pr-babysitter", level="L2").tasks)

    hub.label(pull, LABEL)
    watcher.run("pr-babysitter", level="L2")
    assert asked_when_labelled_again(level="L2") == 1, "withdrawn is not answered"
    watcher.finish("mend-1")
    assert asked_when_labelled_again(level="L1") == asked_when_labelled_again(level="L2") == 0


def test_an_issue_is_asked_about_once_though_newer_ones_take_its_turn_or_it_is_reopened(hub, monkeypatch):
    monkeypatch.setattr(issue_triage, "_todays_batch", lambda due, _: due[:2])
    hub.commit({})
    hub.labels = {"bug": ""}
    watcher = Watcher(hub)
    older = [hub.open_issue(title, author="visitor") for title in ("Answered", "Given up")]
    watcher.run("issue-triage", ask_model=True)
    watcher.finish("triage-1", "label bug")
    watcher.finish("triage-2", status="blocked")
    newer = [hub.open_issue(title, author="visitor") for title in ("Colours", "Logo")]
    watcher.run("issue-triage", ask_model=True)
    for closed in (older + newer, newer):
        for issue in older + newer:
            issue.state = "closed" if issue in closed else "open"
        result = watcher.run("issue-triage", ask_model=True)
    assert not result.tasks
    assert ["`bug`" in found.why for found in result.findings] == [False, True]


def test_a_merged_changelog_update_settles_the_commits_that_it_was_asked_about(repo):
    watcher = Watcher(repo)
    repo.commit({"CHANGELOG.md": "# Changes\n"}, "Start")
    repo.commit({}, "Add mul")
    [task] = watcher.run("changelog-drafter", level="L2").tasks
    head = repo.commit({"CHANGELOG.md": "# Changes\n- Multiply\n"}, "Update the changelog")
    pull = Pull(commit=head, base=head, url="", account=ReviewSummary(verdict="proven"), state="merged")
    watcher.finish(task.id, pull=pull)
    for _ in range(2):
        watcher.run("changelog-drafter", level="L2")
    repo.commit({}, "Add div")
    [task] = watcher.run("changelog-drafter", level="L2").tasks
    assert ("Add div" in task.body, "Add mul" in task.body) == (True, False)

    watcher.finish(task.id, status="review", pull=pull.replace(state="open"))
    repo.git("tag", "v1.0")
    repo.commit({}, "Add pow")
    assert not watcher.run("changelog-drafter", level="L2").tasks, "one pull request at a time"
