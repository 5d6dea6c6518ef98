import pytest

from tests.fakes.github.actions import WorkflowRun, on_laptop, project
from tests.stages.timekeeping import Timekeeper, answering


@pytest.mark.slow
def test_a_loop_of_ones_own_runs_once_a_slot_and_its_answer_stays_until_the_next(repo):
    loops = {"docs": {"every": "auto", "file": ".loopwright/docs.md", "budget": {"day_runs": 2}}}
    config = answering("grep -o 'Question .'", loops=loops)
    repo.commit({"loop.yaml": config, ".loopwright/docs.md": "Question 1"})
    keeper = Timekeeper(repo)
    keeper.tick()
    repo.write({".loopwright/docs.md": "Question 2"})
    assert (keeper.tick(minutes=5), keeper.tick(on_schedule=False, minutes=5)) == (0, 0)
    keeper.tick(hours=9)
    assert repo.outcomes() == ["answered"] * 2
    assert "every 4h, because nothing has changed since 2027-01-11 08:05" in keeper.section("Schedules")
    assert keeper.tick(hours=2) == 0
    repo.commit({})
    keeper.tick(hours=1)
    assert "every 30m, because it saw a change" in keeper.section("Schedules")
    assert "day_runs" in keeper.section("Watch") and "Question 1" in keeper.section("Reports")
    keeper.tick(hours=5)
    assert "Question 2" in keeper.section("Reports") and "Question 1" not in keeper.section("Reports")
    repo.commit({"loop.yaml": answering("true")})
    keeper.tick(minutes=1)
    assert "Question" not in repo.stored("STATE.md")


def test_at_l2_it_opens_one_pull_request_and_waits_for_it(repo):
    repo.commit({"loop.yaml": answering("true", loops={"notes": {"level": "L2", "prompt": "Add a note."}})})
    keeper = Timekeeper(repo)
    keeper.tick()
    keeper.tick(days=2)
    assert repo.git("show", "agent/prompt-notes:notes.txt") == "more"
    assert (repo.outcomes(), repo.record("prompt-notes")["status"]) == (["accepted"], "review")


@pytest.mark.slow
def test_a_task_that_has_waited_does_not_start_on_old_facts(repo):
    def config(open_pulls):
        loops = {"changelog-drafter": {"level": "L2"}}
        return {"loop.yaml": answering("true", loops=loops, budget={"open_pulls": open_pulls})}

    repo.commit(config(0), "Add mul")
    keeper = Timekeeper(repo)
    assert keeper.tick() and not keeper.tick(hours=1)
    repo.commit(config(1), "Release")
    repo.git("tag", "v1.0")
    keeper.tick(hours=1)
    assert repo.record(*repo.state()["tasks"])["note"] == "Withdrawn."


@pytest.mark.parametrize(
    ("file", "cause"),
    [(".claude/none.md", "missing"), (".claude/link.md", "symbolic"), (".claude/linked/a.md", "symbolic")],
)
def test_a_prompt_that_is_missing_or_within_a_patchs_reach_is_not_run(repo, file, cause):
    repo.write({"docs/a.md": "Anything", ".claude/.keep": ""})
    (repo.path / ".claude/link.md").symlink_to("../docs/a.md")
    (repo.path / ".claude/linked").symlink_to("../docs")
    repo.commit({"loop.yaml": answering("true", loops={"mine": {"file": file}})})
    keeper = Timekeeper(repo)
    assert keeper.tick() == 0
    assert cause in keeper.report.errors[0].cause


def test_a_loop_that_cannot_look_holds_back_no_others_report(repo):
    loops = {"changelog-drafter": None, "mine": {"file": ".claude/none.md"}}
    repo.commit({"loop.yaml": answering("true", loops=loops)}, "Add mul")
    keeper = Timekeeper(repo)
    assert (keeper.tick(), keeper.tick(hours=1)) == (1, 0)
    assert keeper.report.errors and "Add mul" in keeper.section("Watch")


def test_a_snooze_on_the_state_branch_ends_by_itself_and_a_bad_note_is_answered(repo):
    repo.commit({"loop.yaml": answering("true", loops={"issue-queue": None})})
    repo.task()
    keeper = Timekeeper(repo)
    keeper.tick()
    line = keeper.section("Watch").split("\n")[2]
    keeper.edit_page(line, f"{line}\n  snooze a bit")
    assert (keeper.tick(minutes=1), keeper.tick(minutes=30)) == (1, 0)
    assert "nothing was done about “snooze a bit”" in keeper.section("High")
    keeper.edit_page("  snooze a bit", "  snooze 2h")
    assert (keeper.tick(minutes=1), keeper.tick(hours=1)) == (1, 0)
    assert "Nothing." in keeper.section("High") and "Nothing." in keeper.section("Watch")
    assert "snoozed until 2027-01-11 10:37 UTC" in keeper.section("Dismissed")
    keeper.tick(hours=1)
    assert keeper.section("Watch").split("\n")[2:] == [line, ""]


def test_a_tick_on_the_default_branch_holds_back_the_task_of_the_same_id_until_it_is_undone(hub):
    loops = {"daily-triage": None, "issue-queue": {"level": "L2"}}
    hub.commit(project(loops=loops, state_md="default-branch"))
    issue = hub.open_issue("add subtracts", author="visitor")

    def plan(old="", new=""):
        if old:
            hub.commit({"STATE.md": hub.repo.git("show", "main:STATE.md").replace(old, new, 1)})
        ran = WorkflowRun(hub).stage("plan")
        assert ran.code == 0, ran.text
        return ran.json["tasks"], hub.repo.git("show", "main:STATE.md")

    plan()
    hub.label(issue, "agent:queued")
    tasks, page = plan("- [ ]", "- [x]")
    assert tasks == [] and "nobody has answered" not in page and "not started while" in page
    assert plan("- [x]", "- [ ]")[0] == [f"issue-{issue.number}"]


@pytest.mark.slow
def test_a_loop_at_l0_leaves_no_stale_finding_and_a_removed_one_no_waiting_task(repo):
    def configure(loops):
        repo.commit({"loop.yaml": answering("true", loops=loops, budget={"open_pulls": 0})})
        keeper.tick(minutes=1)
        return repo.stored("STATE.md")

    repo.commit({}, "Add mul")
    keeper = Timekeeper(repo)
    assert "Update the changelog" in configure({"changelog-drafter": {"level": "L2"}})
    assert "Draft" not in configure({"changelog-drafter": {"level": "L0"}})
    configure({})
    assert repo.record(*repo.state()["tasks"])["note"] == "Withdrawn."


@pytest.mark.slow
def test_a_trial_neither_remembers_an_action_as_done_nor_forgets_what_other_loops_know(hub, tmp_path):
    triage = {"issue-triage": {"level": "L2", "labels": ["bug"]}}
    hub.commit(project(loops={"daily-triage": None}))
    hub.labels, issue = {"bug": ""}, hub.open_issue("Crash", author="visitor")
    (tmp_path / "trial.yaml").write_text(project(loops=triage)["loop.yaml"])
    assert (on_laptop(hub).code, on_laptop(hub, "--config", tmp_path / "trial.yaml").code) == (0, 0)
    assert "daily-triage" in hub.repo.state()["loops"] and issue.labels == []
    hub.commit(project(loops=triage))
    assert (on_laptop(hub).code, issue.labels) == (0, ["bug"])
