"""The first release's callers, loop.yaml and state, unchanged, against today's workflows."""

from pathlib import Path

import pytest

from tests.rig import HONEST_FIX, ROOT, SAMPLE, Repo, by_command, loop_yaml
from tests.state.frozen import frozen_files
from tests.workflows.namespace import isolated

RELEASED = Path(__file__).with_name("version-1")


@pytest.mark.slow
@isolated
def test_what_was_installed_with_the_first_release_still_runs(runner, hub, tmp_path):
    settings = {
        name: (ROOT / "tests/models/version-1" / name).read_text() for name in ("loop.yaml", "gate.yaml")
    }
    prompt = {".loopwright/release-check.md": "Is the changelog complete?"}
    runner.install("triage", {**SAMPLE, **settings, **prompt}, folder=RELEASED)
    stored = Repo.create(tmp_path / "stored")
    stored.commit(frozen_files("version-1"))
    hub.repo.git("fetch", "--quiet", str(stored.path), "main:loopwright/state")
    earlier = hub.repo.ledger()
    triage = runner.run("schedule")
    assert (triage.ok, triage.jobs) == (True, ["triage"])
    assert all(each in triage.log for each in ("Release week.", "Write note-3", "$12.00"))

    # That loop.yaml needs Maven, Postgres and Bedrock, so the work itself is done with a small one.
    hub.commit({"loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    for number in range(1, 9):
        hub.open_issue(f"Write note-{number}").state = "closed"
    for caller, event in (("loop", "schedule"), ("custom", "workflow_dispatch")):
        runner.install(caller, folder=RELEASED)
        issue = hub.open_issue("add subtracts", labels=["agent:queued"])
        run = runner.run(event)
        assert (run.ok, run.jobs) == (True, ["plan", "make", "check", "settle"])
        assert issue.labels == ["agent:review"] and "proven" in hub.pulls[-1].body
    assert hub.repo.ledger()[: len(earlier)] == earlier
