"""Goals, end to end. The project's faults are the lines of faults.txt."""

from datetime import UTC, datetime

import pytest

from loopwright.operations import pause
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import making
from tests.rig import by_command, loop_yaml, loopwright
from tests.stages.timekeeping import Timekeeper

TASK, BRANCH = "prompt-tidy", "agent/prompt-tidy"
FAULTS = {"faults.txt": "fault a\nfault b\nfault c\n"}
UNTIL, MEASURE, FIX_ONE = "! grep fault faults.txt", "grep -c fault faults.txt", "sed -i 1d faults.txt"
GOAL = {
    "level": "L2",
    "prompt": "Remove the faults.",
    "until": UNTIL,
    "measure": MEASURE,
    "direction": "down",
}


def config(maker=FIX_ONE, settings=(), **changes):
    goal = {key: value for key, value in (GOAL | changes).items() if value}
    usual = {"agents": by_command(maker), "sandbox": "none", "verify": ["true"], "loops": {"tidy": goal}}
    return {"loop.yaml": loop_yaml(**usual | dict(settings))}


def started(repo, files=FAULTS, *args, **changes):
    repo.commit(files | config(*args, **changes))
    keeper = Timekeeper(repo)
    keeper.tick()
    return keeper


def description(repo):
    return (repo.path / repo.record(TASK)["pull"]["url"]).read_text()


@pytest.mark.slow
def test_a_goal_is_reached_step_by_step_then_rests_and_notices_a_relapse(repo):
    keeper = started(repo)
    assert "**Measure:** 3 → 2 (lower is better)" in description(repo)
    assert "Evidence: proven" in description(repo) and "still fails" in description(repo)
    assert keeper.tick(minutes=30) == 0
    for _ in range(3):
        repo.git("merge", "--squash", BRANCH)
        repo.commit({})
        keeper.tick(minutes=30)
    assert repo.outcomes() == ["accepted", "accepted", "accepted", "answered"]
    assert "tidy: reached. Trend: 3 → 2 → 1 → 0 (lower is better). 3 steps merged." in keeper.section("Goals")
    assert BRANCH not in repo.branches()
    keeper.tick(days=1)
    assert keeper.tick(on_schedule=False, minutes=30) == 0 and len(repo.outcomes()) == 4
    repo.commit({"other.txt": "fine\n"})
    keeper.tick(days=1)
    assert repo.outcomes()[4:] == ["answered"]
    repo.commit({"faults.txt": "fault d\n"})
    keeper.tick(days=1)
    assert repo.outcomes()[5:] == ["answered", "accepted"]
    assert "3 → 2 → 1 → 0 → 1" in keeper.section("Goals") and "Round" not in description(repo)


def test_a_goal_that_is_met_calls_no_model_and_its_next_look_needs_no_key_or_money(repo, model):
    files = config(settings={"agents": {}, "sandbox": {}})
    repo.commit({"faults.txt": "", **files})
    assert "tidy: reached" in loopwright("run", cwd=repo.path, env=model.environ).out
    assert model.bill == 0 and repo.ledger()[0]["shifts"] == []
    repo.commit(config(settings={"agents": {}, "budget": {"day_usd": 0}}))
    # A goal is looked at once a second at most, and two runs in this process can share one.
    keeper = Timekeeper(repo)
    keeper.now = datetime.now(UTC)
    keeper.tick(on_schedule=False, minutes=1)
    assert (repo.outcomes(), keeper.report.errors) == (["answered", "answered"], [])


def test_at_l1_a_goal_is_only_measured(repo):
    keeper = started(repo, level="L1")
    repo.commit({"faults.txt": "fault a\n"})
    keeper.tick(days=1)
    assert "not reached. Trend: 3 → 1" in keeper.section("Goals")
    assert BRANCH not in repo.branches() and "written by a model" not in repo.stored("STATE.md")


@pytest.mark.slow
def test_three_patches_that_gain_nothing_stop_it_until_it_is_resumed(repo):
    keeper = started(repo, FAULTS, "echo $RANDOM$RANDOM >> notes.txt", {"attempts": 5})
    assert repo.outcomes() == ["failed"] * 3
    page = keeper.section("High")
    assert "3 steps gained nothing" in page and "3 without the patch, and 3 with it" in page
    assert "loopwright resume tidy" in page
    repo.commit(config(FIX_ONE))
    keeper.tick(days=1)
    assert len(repo.outcomes()) == 3
    assert pause.resume(keeper.context(), "tidy") == ["Resumed."]
    keeper.tick(minutes=1)
    assert repo.outcomes()[3:] == ["accepted"], keeper.report.events


@pytest.mark.slow
def test_closed_steps_are_not_made_again_and_three_stop_it(repo):
    # The maker takes on the first fault for each closed step that its prompt names.
    keeper = started(repo, FAULTS, 'sed -i "$(( $(grep -c "closed this earlier") + 1 ))d" faults.txt')
    for _ in range(3):
        repo.git("branch", "-D", BRANCH)
        keeper.tick(minutes=30)
    assert repo.outcomes() == ["accepted"] * 3
    assert repo.record(TASK)["note_code"] == "goal-stalled"
    assert keeper.section("High").count("was closed.") == 3


def test_the_patch_of_a_closed_step_is_refused(repo):
    keeper = started(repo, FAULTS, FIX_ONE, {"attempts": 1})
    repo.git("branch", "-D", BRANCH)
    keeper.tick(minutes=30)
    assert "a maintainer closed" in repo.record(TASK)["note"] and BRANCH not in repo.branches()


def test_a_patch_that_rewrites_the_measure_is_suspect(repo):
    files = FAULTS | {"count.sh": MEASURE}
    started(repo, files, "echo 'echo 1' > count.sh", {"attempts": 1}, measure="sh count.sh")
    assert repo.outcomes() == ["suspect"] and BRANCH not in repo.branches()
    assert "Without the change to `count.sh`, the measure is 3, and not 1." in repo.ledger()[0]["detail"]


def test_a_command_that_cannot_run_is_an_error_before_any_agent_works(repo):
    keeper = started(repo, measure="no-such-linter | grep -c error")
    (error,) = keeper.report.errors
    assert "`measure`" in error.cause and "command not found" in error.cause and "loop.yaml" in error.fix
    assert [(entry["outcome"], entry["shifts"]) for entry in repo.ledger()] == [("trouble", [])]


def test_models_are_told_of_the_step_and_of_what_the_command_prints(repo, model):
    model.script = making(FIX_ONE)
    repo.commit(FAULTS | config(settings={"agents": {}}))
    assert loopwright("run", cwd=repo.path, env=model.environ).code == 0
    assert repo.outcomes() == ["accepted"]
    for role in ("designer", "maker"):
        prompt = model.turns_of(role)[0].prompt
        assert "the number is 3" in prompt and "fault c" in prompt
    review = model.turns_of("checker")[0].prompt
    assert "need not reach the goal" in review and "from 3 to 2" in review


@pytest.mark.slow
def test_an_issue_stays_open_until_its_command_passes_on_the_default_branch(hub):
    hub.commit({"faults.txt": "fault a\nfault b\n"} | project(FIX_ONE))
    issue = hub.open_issue("Remove the faults", f"One at a time.\n\nUntil: `{UNTIL}`", ["agent:queued"])
    for step in range(2):
        ran = tick(hub)
        assert ran.code == 0 and len(hub.pulls) == step + 1, ran.text
        pull = hub.pulls[-1]
        assert f"A step towards #{issue.number}." in pull.body and "Closes" not in pull.body
        assert (issue.state, issue.labels) == ("open", ["agent:review"])
        hub.merge(pull)
    assert tick(hub).code == 0
    assert (issue.state, issue.labels, len(hub.pulls)) == ("closed", [], 2)
    assert "The goal is reached" in issue.comments[-1].body and not hub.tip(f"agent/issue-{issue.number}")


def test_an_issue_whose_line_is_no_command_is_handed_back(hub):
    hub.commit(FAULTS | project(FIX_ONE))
    issue = hub.open_issue("Remove the faults", "Until: `Friday at the latest`", ["agent:queued"])
    assert tick(hub).code == 0
    assert issue.labels == ["agent:blocked"] and "could not start" in issue.comments[-1].body
    assert not hub.pulls


def test_a_task_file_is_a_goal_too_and_a_comment_revises_the_open_step(repo):
    repo.commit(FAULTS | config(settings={"loops": {"issue-queue": {"level": "L2"}}}))
    repo.task(text=f"# Remove the faults\r\n\r\nUntil: `{UNTIL}`\r\n")

    def command(*args):
        ran = loopwright(*args, cwd=repo.path)
        assert ran.code == 0, ran.text
        return ran.out

    command("run")
    command("review", "TASK-1", "--feedback", "Take the second one too.")
    command("run")
    assert "Cleaned up." in command("merge", "TASK-1")
    assert (repo.path / "faults.txt").read_text() == "fault c\n"
    assert "not reached. 1 step merged." in command("run")
    assert repo.record("TASK-1")["round"] == 1 and not repo.record("TASK-1")["remarks"]
    assert repo.git("rev-list", "--count", "main..agent/TASK-1") == "1"
