"""What `loopwright run` shows while it works."""

import io
import re

from rich.console import Console

from loopwright.cli.support.live_progress import LiveProgress
from loopwright.models.tasks import Task
from loopwright.stages.progress import Progress
from tests.fakes.messages import bash, call
from tests.rig import loopwright
from tests.stages.timekeeping import Timekeeper, answering


def test_a_terminal_has_one_line_for_each_task_and_the_log_has_every_step(tmp_path):
    one, two = (Task(id=n, loop="l", title="", body="", approved_by="", approval="") for n in ("T-1", "T-2"))
    screen, terminal = (Console(file=io.StringIO(), width=40, force_terminal=live) for live in (False, True))
    progress = LiveProgress(tmp_path / "steps.log", terminal)
    with progress.working_on([one, two]):
        progress.step(one, "first")
        progress.step(one, "[/red] \x1b[2Jkept\nas text")
        progress.step(two, "long " * 50)
        for stage, usd in (("make", 0.1), ("make", 0.25), ("check", 0.5)):
            progress.spent(one, stage, usd)
        screen.print(progress.table())
        assert progress.shows_stopping()
    assert "Stopping, and recording" in terminal.file.getvalue() and not progress.shows_stopping()
    first, second = screen.file.getvalue().splitlines()
    assert re.fullmatch(r". T-1 +\d+:\d\d \$0.75 \[/red\] kept as text *", first)
    assert "T-2" in second and "$0.00 long" in second and len(second) == 37
    assert "T-1: first\n" in (tmp_path / "steps.log").read_text()


def test_spend_is_told_after_each_turn_and_ends_at_what_is_booked(repo, model, monkeypatch):
    repo.commit({"loop.yaml": "version: 1\nsandbox: none\nloops: {own: {prompt: look}}\n"})
    replies, told = iter([bash("true"), call("submit", answer="Fine.")]), []
    model.script = lambda _: next(replies)
    monkeypatch.setattr(Progress, "spent", lambda _, task, stage, usd: told.append(usd))
    Timekeeper(repo, **model.environ).tick()
    assert 0 < told[0] < told[-1] == repo.ledger()[0]["usd"]


def test_in_actions_the_steps_are_grouped_by_task(repo):
    loops = {name: {"prompt": "look"} for name in ("one", "two")}
    repo.commit({"loop.yaml": answering("echo Fine.", loops=loops)})
    ran = loopwright("run", cwd=repo.path, env={"GITHUB_ACTIONS": "true"})
    groups = dict(re.findall(r"(?ms)^::group::([^\n]*)\n(.*?)^::endgroup::$", ran.err))
    assert sorted(groups) == ["prompt-one: one", "prompt-two: two"]
    assert all(steps.count("the reporter starts") == 1 for steps in groups.values())
    assert "\x1b" not in ran.text
