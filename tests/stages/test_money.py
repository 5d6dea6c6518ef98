"""The cap, against real processes and a model that never stops."""

import subprocess
import sys
import threading

import pytest

from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.models.replies import Answer
from loopwright.models.state import Run
from loopwright.stages.context import Context
from loopwright.stages.submit import AdHoc, ad_hoc_task, ask, submit
from tests.fakes.messages import call
from tests.rig import PATH, ROOT, loop_yaml
from tests.simulation.stories import endless


def test_two_processes_at_once_stay_under_the_cap(repo, model, tmp_path):
    """The model holds its first answer until both are spending. Tasks are left over when the money ends."""
    agents = {"designer": {"engine": "none"}, "checker": {"engine": "none"}}
    budget = {"task_usd": 0.3, "day_usd": 1}
    repo.commit(
        {"loop.yaml": loop_yaml(sandbox="none", verify=[], agents=agents, budget=budget, attempts=20)}
    )
    first_is_spending, both_are = threading.Event(), threading.Event()

    def script(turn):
        first_is_spending.set()
        if "second" in turn.prompt:
            both_are.set()
        both_are.wait(300)
        return endless(turn)

    model.script = script
    env = {"PATH": PATH, "HOME": str(tmp_path), "PYTHONPATH": str(ROOT / "src"), **model.environ}
    command = [sys.executable, "-m", "loopwright", "run"]
    repo.task("TASK-1", "# first")
    with subprocess.Popen(command, cwd=repo.path, env=env) as first:
        first_is_spending.wait(300)
        for number in (2, 3, 4):
            repo.task(f"TASK-{number}", "# second")
        second = subprocess.run(command, cwd=repo.path, env=env)
        both_are.set()
    assert (first.returncode, second.returncode) == (0, 0)
    assert len({entry["run"]["id"] for entry in repo.ledger()}) == 2
    assert 0.7 < model.bill <= 1
    assert sum(entry["usd"] for entry in repo.ledger()) == pytest.approx(model.bill)
    assert {record["status"] for record in repo.state()["tasks"].values()} == {"queued"}


def test_ad_hoc_work_is_booked_under_the_same_cap_even_when_it_crashes(repo, model, tmp_path):
    repo.commit({"loop.yaml": loop_yaml(sandbox="none", budget={"task_usd": 1, "day_usd": 2})})
    model.script = lambda _: call("submit", answer="Yes.")
    environ = {"PATH": PATH, **model.environ}
    context = Context(LocalForge(Clone.around(repo.path)), Run(id="1"), environ, tmp_path / "saved", print)
    replies = []

    def crash(*_):
        raise KeyboardInterrupt

    assert ask(context, ad_hoc_task("ask", "Is it?"), Answer, replies.append) is None
    with pytest.raises(KeyboardInterrupt):
        submit(context, AdHoc(ad_hoc_task("ask", "Is it?"), crash))
    with pytest.raises(LoopError, match="day_usd"):
        ask(context, ad_hoc_task("ask", "Is it?"), Answer, replies.append)
    assert [reply.answer for reply in replies] == ["Yes."]
    assert [entry["usd"] for entry in repo.ledger()] == [pytest.approx(model.bill), 1]
    assert repo.state()["tasks"] == {}
