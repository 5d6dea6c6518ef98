"""Errors that pass are retried, and errors that last are waited out."""

import pytest

from loopwright.operations.pause import resume
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import Refusal, Reply, bash, making
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml, loopwright
from tests.stages.timekeeping import Timekeeper

MAKER_ALONE = {"designer": {"engine": "none"}, "checker": {"engine": "none"}}


def configure(repo, **settings):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none", verify=[], **settings)})


@pytest.fixture
def broken(repo):
    """A project whose set-up has failed in two runs."""
    configure(repo, agents=by_command(HONEST_FIX), setup=["echo no such package; false"])
    repo.task()
    keeper = Timekeeper(repo)
    keeper.tick()
    keeper.tick(minutes=30)
    assert repo.outcomes() == ["trouble"] * 2
    return keeper


def test_the_wait_grows_to_a_day_and_is_quiet(repo, broken):
    assert "no such package" in broken.section("High Priority")
    for hours in (1, 3, 8, 24, 24):
        tried = len(repo.outcomes())
        commits = broken.tick(minutes=hours * 60 - 1)
        assert (len(repo.outcomes()), broken.report.errors) == (tried, [])
        assert commits <= (hours >= 8), "only the day's heartbeat"
        broken.tick(minutes=2)
        assert len(repo.outcomes()) == tried + 1
    assert repo.record("TASK-1")["attempts"] == []


@pytest.mark.parametrize("cause", ["manual run", "resume", "configuration"])
def test_a_person_can_have_it_tried_at_once(repo, broken, cause):
    if cause == "resume":
        assert resume(broken.context(), None) == ["Resumed."]
    if cause == "configuration":
        configure(repo, agents=by_command(HONEST_FIX))
    broken.tick(on_schedule=cause != "manual run", minutes=1)
    assert repo.outcomes()[2:] == ["accepted" if cause == "configuration" else "trouble"]
    assert ("The same error" in repo.stored("STATE.md")) == (cause == "manual run")


def test_an_error_that_two_tasks_meet_holds_the_loop_and_one_task_finds_out(repo, broken):
    repo.task("TASK-2")
    broken.tick(minutes=1)
    assert [entry["task"] for entry in repo.ledger()][2:] == ["TASK-2"], "one task's error holds no other"
    repo.task("TASK-3")
    broken.tick(minutes=1)
    assert len(repo.outcomes()) == 3
    broken.tick(hours=4)
    assert len(repo.outcomes()) == 4


def test_cut_streams_are_paid_for_in_two_runs_and_told_once(hub, model):
    hub.commit(project(agents=MAKER_ALONE, verify=[]))
    issue = hub.open_issue("add subtracts", labels=["agent:queued"])
    model.script = lambda _: Reply([bash("true")], cut=True)
    codes = [tick(hub, event="schedule", **model.environ).code for _ in range(4)]
    assert (codes, hub.repo.outcomes()) == ([1, 1, 0, 0], ["trouble"] * 2)
    [comment] = issue.comments
    assert all("keeps failing" in text for text in (comment.body, hub.repo.stored("STATE.md")))


def test_a_conversation_outlasts_many_refused_calls(repo, model):
    refusals = [Refusal(529, "Overloaded", "overloaded_error")] * 15
    model.script = lambda turn: refusals.pop() if turn.number and refusals else making(HONEST_FIX)(turn)
    configure(repo, agents=MAKER_ALONE)
    repo.task()
    assert loopwright("run", cwd=repo.path, env=model.environ).code == 0
    assert (repo.outcomes(), refusals) == (["accepted"], [])


def test_one_tasks_cut_stream_cancels_no_other(repo, model):
    def script(turn):
        return Reply([bash("true")], cut=True) if "unlucky" in turn.prompt else healthy(turn)

    unlucky_result = f"{repo.path}/.git/loopwright/runs/*/*/make/TASK-1/*.json"
    healthy, model.script = making(f"until ls {unlucky_result}; do sleep 0.1; done; {HONEST_FIX}"), script
    configure(repo, agents=MAKER_ALONE)
    repo.task("TASK-1", "# unlucky")
    repo.task("TASK-2")
    assert loopwright("run", cwd=repo.path, env=model.environ).code == 1
    assert sorted(repo.outcomes()) == ["accepted", "trouble"]


def test_a_prompt_that_the_budget_cannot_pay_for_uses_one_attempt(repo, model):
    configure(repo, agents=MAKER_ALONE, budget={"task_usd": 0.01})
    repo.task()
    loopwright("run", cwd=repo.path, env=model.environ)
    record = repo.record("TASK-1")
    assert (model.turns, record["status"], len(repo.outcomes())) == ([], "blocked", 1)
    assert "task_usd" in record["note"]


def test_a_long_thread_is_cut_to_fit_and_the_cut_is_told(hub, model):
    hub.commit(project(agents={}, verify=[]))
    issue = hub.open_issue("add subtracts", labels=["agent:queued"])
    for number in range(40):
        hub.comment(issue, f"Finding {number}: {'a long line of a log ' * 400}")
    model.script = making(HONEST_FIX)
    assert tick(hub, **model.environ).code == 0
    assert (hub.repo.outcomes(), "Finding 39" in model.turns[0].prompt) == (["accepted"], True)
    assert "Left out" in hub.pulls[0].body


def test_a_stale_lock_is_named(repo):
    configure(repo, agents=by_command(HONEST_FIX))
    repo.task()
    (lock := repo.path / ".git/refs/heads/loopwright/state.lock").parent.mkdir()
    lock.touch()
    ran = loopwright("run", cwd=repo.path)
    assert (ran.code, "state.lock" in ran.err, "delete the lock file" in ran.err) == (1, True, True)


def test_a_huge_stray_file_is_refused_by_its_size(repo):
    configure(repo, agents=by_command(f"{HONEST_FIX}\ntruncate -s 300M core"), attempts=1)
    repo.task()
    loopwright("run", cwd=repo.path)
    assert all(words in repo.ledger()[0]["reason"] for words in ("core", "30,000,000"))


def test_a_report_past_the_limit_is_named(repo):
    verify = ["truncate -s 101M {junit}; false"]
    repo.commit({"loop.yaml": loop_yaml(sandbox="none", verify=verify, agents=by_command(HONEST_FIX))})
    repo.task()
    ran = loopwright("run", cwd=repo.path)
    assert ("105,906,176 bytes" in ran.err, "no test passed" in ran.err) == (True, False)


def test_a_branch_in_the_way_is_told_before_anything_is_spent(hub, model):
    hub.commit(project(agents={}))
    hub.commit({}, "agent")
    issue = hub.open_issue("add subtracts", labels=["agent:queued"])
    tick(hub, **model.environ)
    assert (model.turns, issue.labels, "`agent`" in issue.comments[0].body) == ([], ["agent:blocked"], True)


def test_checkouts_are_made_on_the_runners_disk(hub):
    hub.commit(project("pwd > where", verify=[]))
    hub.open_issue("add subtracts", labels=["agent:queued"])
    tick(hub)
    assert hub.repo.git("show", "agent/issue-1:where").startswith(str(hub.folder / "runs"))


def test_a_local_run_says_which_loops_need_github(repo):
    repo.commit({"loop.yaml": loop_yaml(loops={"daily-triage": {"level": "L1"}})})
    ran = loopwright("run", cwd=repo.path)
    assert ("Nothing needs attention" in ran.text, "--repo" in ran.text) == (False, True)
