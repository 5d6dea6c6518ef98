"""When a hook ends at a glance, and what calls for a full look."""

import json
import os
import subprocess
import sys
import time

import pytest

from loopwright.claude_code.cache import up_to_date
from tests.rig import ROOT, loop_yaml, loopwright


def test_an_ordinary_turn_loads_only_the_standard_library(session):
    session.hook("user-prompt-submit")
    explorer = session.subagent("Explore", "a1", "Look around.")
    for name, fields in {
        "session-end": {},
        "user-prompt-submit": {},
        "pre-tool-use": {"tool_name": "Edit", "tool_input": {"file_path": "calc.py"}},
        "subagent-stop": {"agent_transcript_path": str(explorer)},
        "stop": {},
    }.items():
        done = subprocess.run(
            [sys.executable, "-S", "-m", "loopwright", "hook", name],
            input=session.event(**fields).encode(),
            env={"PYTHONPATH": ROOT / "src", "PATH": os.environ["PATH"]},
            capture_output=True,
        )
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b""), name
        session.spend(0.01)


def test_the_note_lasts_until_the_rules_the_state_or_the_day_change(session, monkeypatch):
    repo = session.repo
    for change in (
        lambda: repo.commit({"loop.yaml": loop_yaml(attempts=2)}),
        lambda: repo.git("pack-refs", "--all"),
        lambda: repo.write({"gate.yaml": "version: 1\ndenylist: [calc.py]\n"}),
        lambda: loopwright("pause", cwd=repo.path),
        lambda: session.transcript.write_text(""),
    ):
        session.spend(0.01)
        session.tool("Bash")
        repo.write({"calc.py": str(change)})
        assert session.at_the_fast_path("Bash")
        change()
        assert not session.at_the_fast_path("Bash")
    assert session.tool("Edit", file_path="calc.py").code == 2
    now = time.gmtime()
    monkeypatch.setattr(time, "gmtime", lambda: time.struct_time((now.tm_year + 1, *now[1:])))
    assert not session.at_the_fast_path("Bash")


def test_the_fast_path_keeps_its_place_in_a_growing_transcript_and_loses_no_spend(session):
    session.tool("Bash")
    for _ in range(9):
        session.spend(0.015, content=[{"type": "text", "text": "x" * 30_000}])
        assert session.at_the_fast_path("Bash")
    kept = json.loads((session.transcript.with_suffix("") / "loopwright-cache.json").read_bytes())
    assert kept["read"][str(session.transcript)][0] > 0.8 * session.transcript.stat().st_size
    assert up_to_date(str(session.transcript)).usd == pytest.approx(0.135)
    session.spend(0.016)
    assert not session.at_the_fast_path("Bash")


def test_small_change_waits_to_be_booked_until_it_mounts_up_or_the_session_ends(session):
    session.hook("user-prompt-submit")
    booked = []
    for hook, usd in (("stop", 0.1), ("stop", 0.1), ("stop", 0.1), ("session-end", 0)):
        session.spend(usd)
        session.hook(hook)
        booked.append("loopwright/state" in session.repo.branches() and len(session.repo.ledger()))
        assert session.at_the_fast_path("Bash")
    assert booked == [0, 1, 1, 2]
    assert [entry["usd"] for entry in session.repo.ledger()] == [0.2, 0.1]


def test_stop_looks_at_the_queue_again_only_when_it_may_have_changed(session):
    session.repo.task()
    session.repo.git("branch", "agent/TASK-1")
    assert session.hook("stop").code == 0 and session.takes_the_fast_path("stop")
    session.repo.git("branch", "--delete", "agent/TASK-1")
    assert session.hook("stop").code == 2
    session.repo.task("TASK-1", "")
    assert session.hook("stop").code == 0 and session.takes_the_fast_path("stop")
    session.repo.task()
    assert session.hook("stop").code == 2
