"""The state branch is deleted, and finished task files are forgotten."""

from loopwright.loops.builtin import issue_queue
from tests.fakes.github.actions import WorkflowRun, project, tick
from tests.rig import SAMPLE, by_command, loop_yaml, loopwright

APPENDS = "echo line >> notes-$RANDOM.txt"


def test_an_issue_in_review_is_followed_again_and_one_at_work_starts_again(hub):
    hub.commit(project(APPENDS, verify=[]))
    reviewed = hub.open_issue("one", labels=["agent:queued"])
    tick(hub)
    working, forged = hub.open_issue("two", labels=["agent:queued"]), hub.open_issue("three")
    hub.label(forged, "agent:working", by="triager")
    (run := WorkflowRun(hub)).stage("plan")
    run.end()
    assert (reviewed.labels, working.labels) == (["agent:review"], ["agent:working"])

    hub.repo.git("branch", "--delete", "--force", "loopwright/state")
    assert tick(hub).code == 0
    assert [pull.head for pull in hub.pulls] == ["agent/issue-1", f"agent/issue-{working.number}"]
    assert (hub.repo.outcomes(), hub.repo.record("issue-1")["status"]) == (["accepted"], "review")
    assert "the loop has no record of it" in hub.repo.stored("STATE.md")

    hub.comment(hub.pulls[0], "Add another line.")
    tick(hub)
    assert hub.repo.git("rev-list", "--count", "main..agent/issue-1") == "2"


def merged_tasks(repo, count):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none", verify=[], agents=by_command(APPENDS))})
    for number in range(1, count + 1):
        repo.task(f"TASK-{number}", f"# Note {number}")
        loopwright("run", cwd=repo.path)
        repo.git("merge", "--quiet", f"agent/TASK-{number}")
    assert loopwright("run", cwd=repo.path).code == 0


def test_a_merged_task_file_starts_again_only_when_it_is_edited(repo):
    merged_tasks(repo, 1)
    repo.git("branch", "--delete", "--force", "loopwright/state")
    loopwright("run", cwd=repo.path)
    assert (repo.state()["tasks"], repo.outcomes()) == ({}, [])
    repo.task("TASK-1", "# Note 1\n\nAnd another.")
    loopwright("run", cwd=repo.path)
    assert repo.outcomes() == ["accepted"]


def test_only_the_latest_finished_task_files_keep_a_record(repo, monkeypatch):
    monkeypatch.setattr(issue_queue, "MOST_DONE", 1)
    merged_tasks(repo, 3)
    for _ in range(2):
        loopwright("run", cwd=repo.path)
    assert (list(repo.state()["tasks"]), repo.outcomes()) == (["TASK-3"], ["accepted"] * 3)
