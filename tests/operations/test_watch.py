import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import Mock

import pytest

from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.models.findings import LoopRecord
from loopwright.models.loops import Loop
from loopwright.models.schedules import Schedule
from loopwright.models.state import State
from loopwright.operations.watch import Watch, next_tick
from loopwright.stages.context import RunRequest
from tests.rig import PATH, ROOT, loop_yaml, loopwright
from tests.stages.timekeeping import answering

CONFIG = Config(version=1, loops={"daily-triage": Loop(every="2h")})


def today(time):
    return datetime.fromisoformat(f"2027-01-11 {time}").replace(tzinfo=UTC)


def watched(until, outage=("00:00", "00:00"), lid=("00:00", "00:00"), reminder=("23:59", "23:59")):
    """The times of the ticks. `reminder` is when one is added, and when it is due."""
    now, ticks = today("08:05"), []

    def is_down():
        return today(outage[0]) <= now < today(outage[1])

    def tick():
        ticks.append(now)
        return not is_down()

    def due_after(last):
        if is_down():
            raise LoopError("No network.", "Wait.")
        is_waiting = today(reminder[0]) <= now and ticks[-1] < today(reminder[1])
        schedules = [Schedule(id="a", due=today(reminder[1]))] if is_waiting else []
        loops = {"daily-triage": LoopRecord(last_run=last)}
        return next_tick(RunRequest(), CONFIG, State(schedules=schedules, loops=loops), last)

    def sleep(seconds):
        nonlocal now
        now += timedelta(seconds=seconds)
        now = today(lid[1]) if today(lid[0]) <= now < today(lid[1]) else now
        return now > today(until)

    Watch(tick, due_after, lambda: now, sleep, lambda _: None).run()
    return " ".join(f"{each:%H:%M}" for each in ticks)


def test_it_sleeps_until_the_next_thing_even_one_that_is_added_meanwhile():
    assert watched("12:30", reminder=("08:20", "09:07")) == "08:05 09:07 10:00 12:00"


def test_a_loop_that_is_switched_on_meanwhile_does_not_wait_for_its_slot():
    assert next_tick(RunRequest(), CONFIG, State(), today("08:05")) == today("08:35")


def test_a_closed_lid_causes_one_tick():
    assert watched("18:30", lid=("08:30", "17:10")) == "08:05 17:10 18:00"


def test_it_tries_again_less_and_less_often_in_an_outage():
    assert watched("12:30", outage=("09:50", "10:10")) == "08:05 10:00 10:01 10:03 10:07 10:15 12:00"


@pytest.mark.slow
def test_a_later_tick_prints_only_what_has_changed(repo, monkeypatch):
    def two_ticks(watch):
        watch.tick()
        repo.task("TASK-2", "# The second\n")
        watch.tick()

    repo.commit({"loop.yaml": loop_yaml(loops={"issue-queue": {"level": "L1", "every": "1m"}})})
    repo.task("TASK-1", "# The first\n")
    minutes = (datetime.now(UTC) + timedelta(minutes=5 * number) for number in count())
    monkeypatch.setattr("loopwright.stages.context.datetime", Mock(now=lambda _: next(minutes)))
    monkeypatch.setattr(Watch, "run", two_ticks)
    printed = loopwright("run", "--watch", cwd=repo.path).out
    assert (printed.count("The first"), printed.count("The second")) == (1, 1)


def test_the_command_runs_what_is_due_and_ends_cleanly_on_ctrl_c(repo):
    repo.commit({"loop.yaml": answering("echo All is well.", loops={"mine": {"prompt": "Look."}})})
    with subprocess.Popen(
        [sys.executable, "-m", "loopwright", "run", "--watch"],
        cwd=repo.path,
        env={"PATH": PATH, "HOME": os.fspath(repo.path.parent), "PYTHONPATH": os.fspath(ROOT / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as watch:
        said = ""
        for line in watch.stdout:
            said += line
            if line.startswith("Next tick at"):
                watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0 and "All is well." in said, said
