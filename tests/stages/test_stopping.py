"""The kill switch, the breaker across runs, Ctrl-C and `clean`."""

import os
import signal

import pytest

from loopwright.forge.local_runs import LocalRuns
from loopwright.models.state import Run
from tests.fakes.github.actions import WorkflowRun, on_laptop, project, tick
from tests.fakes.messages import Refusal, making
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml, loopwright

NO_ONE = {"engine": "none"}


@pytest.fixture
def cli(repo, model):
    return lambda *args: loopwright(*args, cwd=repo.path, env=model.environ)


def set_up(repo, tasks=1, **settings):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(sandbox="none", **settings)})
    for number in range(1, tasks + 1):
        repo.task(f"TASK-{number}")


def test_every_switch_holds_back_a_checked_patch_until_it_is_lifted(hub):
    def cli(*args):
        return loopwright(*args, "--repo", hub.name, cwd=hub.folder, env=hub.environ)

    hub.commit(project())
    hub.open_issue("add subtracts", labels=["agent:queued"])
    run = WorkflowRun(hub)
    run.work()
    switch = hub.open_issue("Stop", labels=["loop-pause-all"])
    assert "kept and not published" in run.stage("settle").err
    assert run.end().code == 0
    assert cli("pause", "issue-queue", "--reason", "Release week.").code == 0
    assert "Release week." in hub.repo.stored("STATE.md")
    still_held = cli("resume").err
    assert "`loopwright resume issue-queue`" in still_held and "#2 has the label" in still_held
    switch.state = "closed"
    assert tick(hub).code == 0
    cli("resume", "issue-queue")
    hub.requests.clear()
    assert "LOOPWRIGHT_DISABLE" in tick(hub, LOOPWRIGHT_DISABLE="true").err
    assert (hub.requests, hub.repo.branches()) == ([], ["loopwright/state", "main"])
    assert tick(hub).code == 0
    assert (len(hub.pulls), hub.repo.outcomes()) == (1, ["accepted"])


def test_a_pause_during_make_spares_the_checker_and_keeps_the_patch(hub, model):
    hub.commit(project(agents={**by_command(HONEST_FIX), "checker": {}}))
    hub.open_issue("add subtracts", labels=["agent:queued"])
    run = WorkflowRun(hub, **model.environ)
    run.stage("plan")
    run.stage("make", "--task", "issue-1")
    loopwright("pause", "--repo", hub.name, cwd=hub.folder, env=hub.environ)
    run.stage("check", "--task", "issue-1")
    run.stage("settle")
    record = hub.repo.record("issue-1")
    assert (model.turns, record["attempts"], record["step"], record["patch_kept"]) == (
        [],
        [],
        "reprove",
        True,
    )


def test_a_loop_whose_tasks_keep_failing_stays_paused_and_says_how_to_resume(repo, cli):
    set_up(repo, tasks=4, agents=by_command("false"), verify=[], attempts=1, parallel=3)
    assert cli("run").code == 0
    assert "`loopwright resume issue-queue`" in cli("run").err
    assert repo.outcomes() == ["stopped"] * 3
    assert "3 of its tasks in a row failed" in repo.stored("STATE.md")
    assert "no loop `issue-que`" in cli("pause", "issue-que").err


def test_an_expired_key_stops_the_remaining_work_and_is_no_success(repo, model, cli):
    set_up(repo, tasks=3, verify=[], parallel=1)
    model.script = lambda _: Refusal(401, "expired")
    ran = cli("run")
    assert (ran.code, len(model.turns), repo.outcomes()) == (1, 1, ["trouble"])
    assert {(r["status"], len(r["attempts"])) for r in repo.state()["tasks"].values()} == {("queued", 0)}


def test_an_expired_key_stops_a_task_that_is_at_work(repo, model, cli, tmp_path):
    set_up(repo, tasks=2, verify=[], setup=[f"mkdir {tmp_path}/first || sleep 600"])
    model.script = lambda _: Refusal(401, "expired")
    assert (cli("run").code, sorted(repo.outcomes())) == (1, ["cancelled", "trouble"])


def test_a_base_that_cannot_be_set_up_starves_no_other_task(repo, cli, tmp_path):
    setup = [f"mkdir {tmp_path}/first && exit 3 || sleep 0.5"]
    set_up(repo, tasks=2, agents=by_command(HONEST_FIX), verify=[], setup=setup)
    assert (cli("run").code, sorted(repo.outcomes())) == (1, ["accepted", "trouble"])


def test_in_actions_every_job_stops_at_a_bad_key_and_no_tick_follows(hub, model):
    hub.commit(project(agents={}, verify=[], parallel=2))
    for _ in range(3):
        hub.open_issue("add subtracts", labels=["agent:queued"])
    model.script = lambda _: Refusal(401, "expired")
    assert (tick(hub, **model.environ).code, len(model.turns), hub.dispatches) == (1, 2, [])
    assert [(entry["outcome"], entry["usd"]) for entry in hub.repo.ledger()] == [("trouble", 0)] * 2
    assert [issue.labels for issue in hub.issues] == [["agent:queued"]] * 3


def test_a_run_is_red_for_plans_trouble_even_when_its_tasks_succeed(hub):
    hub.commit(project())
    hub.open_issue("add subtracts", labels=["agent:queued"])
    hub.fail("POST issues/1/labels")
    ran = on_laptop(hub)
    assert (ran.code, len(hub.pulls)) == (1, 1)


def test_ctrl_c_books_the_spend_and_the_next_run_carries_on(repo, model, cli):
    def interrupted(turn):
        # To this thread, which is not the main one: the kernel may pick any.
        signal.raise_signal(signal.SIGINT)
        return making("sleep 20")(turn)

    set_up(repo, agents={"designer": NO_ONE, "checker": NO_ONE})
    model.script = interrupted
    ran = cli("run")
    assert (ran.code, repo.outcomes(), repo.record("TASK-1")["attempts"]) == (1, ["cancelled"], [])
    assert repo.ledger()[0]["usd"] + 1e-7 >= model.bill > 0
    model.script = making(HONEST_FIX)
    assert (cli("run").code, repo.record("TASK-1")["status"]) == (0, "review")


def test_a_command_with_the_network_that_is_cut_off_is_charged_as_reserved(repo, cli):
    set_up(repo, agents=by_command(f"kill -INT {os.getpid()}; sleep 60"), verify=[])
    cli("run")
    assert [(entry["outcome"], entry["usd"]) for entry in repo.ledger()] == [("cancelled", 2)]


def test_clean_removes_a_finished_runs_files_and_nothing_that_is_alive(repo, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    set_up(repo, agents=by_command(HONEST_FIX))
    cli("run")
    [folder] = (repo.path / ".git/loopwright/runs").iterdir()
    (abandoned := tmp_path / "loopwright-killed").mkdir()
    (abandoned / "checkout.lock").touch()
    with LocalRuns(folder.parent).started():
        assert cli("clean", "--dry-run", "--json").json["leftovers"] == [str(folder), str(abandoned)]
        assert folder.exists()
        cli("clean")
    assert (folder.exists(), abandoned.exists(), "agent/TASK-1" in repo.branches()) == (False, False, True)
    assert cli("clean").out == "Nothing is left over.\n"


def test_a_run_whose_folder_is_gone_has_ended_unless_it_is_another_machines(tmp_path):
    here, there = LocalRuns(tmp_path / "here/runs"), LocalRuns(tmp_path / "there/runs")
    with here.started() as run_id:
        assert here.is_running(Run(id=run_id))
    assert (here.is_running(Run(id=run_id)), there.is_running(Run(id=run_id))) == (False, True)
