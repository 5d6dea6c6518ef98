"""The live test itself, sent to the fakes by its own variables."""

import subprocess
import sys

import pytest

from loopwright.errors import LoopError
from tests.fakes.github.actions import writes
from tests.fakes.messages import KEY, making
from tests.live.smoke import smoke
from tests.rig import HONEST_FIX, NO_AUTHORITIES, PATH, ROOT


@pytest.fixture
def variables(hub, model):
    hub.name = "acme/app-scratch"
    hub.commit({"README.md": "Scratch\n"})
    return {
        **NO_AUTHORITIES,
        "PATH": PATH,
        "PYTHONPATH": str(ROOT / "src"),
        "GITHUB_API_URL": hub.url,
        "GITHUB_SERVER_URL": hub.url,
        "ANTHROPIC_BASE_URL": model.url,
        "LOOPWRIGHT_LIVE_REPO": hub.name,
        "LOOPWRIGHT_LIVE_TOKEN": hub.token("maintainer"),
        "LOOPWRIGHT_LIVE_KEY": KEY,
    }


def remains(hub):
    still_open = [item.number for item in hub.items.values() if item.state == "open"]
    return hub.repo.branches(), hub.tip("main"), still_open


@pytest.mark.slow
def test_it_goes_from_issue_to_pull_request_and_cleans_up(hub, model, variables):
    model.script, before = making(HONEST_FIX), remains(hub)
    command = [sys.executable, "-m", "tests.live.smoke"]
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"Passed: {hub.url}/{hub.name}/pull/2 was proven for ${model.bill:.2f}")
    assert "a + b" in hub.repo.git("show", f"{hub.pulls[0].sha}:calc.py")
    assert remains(hub) == before


@pytest.mark.slow
def test_it_fails_and_cleans_up_when_the_bug_is_not_fixed(hub, model, variables):
    model.script, before = making("echo 'assert False' > tests/test_sum.py"), remains(hub)
    with pytest.raises(LoopError, match="expected one task, ready for review"):
        smoke(variables)
    assert remains(hub) == before


def test_it_cleans_up_after_a_set_up_that_fails_half_way(hub, variables):
    before = remains(hub)
    hub.fail("POST issues/1/labels")
    with pytest.raises(LoopError, match="GitHub refused POST issues/1/labels"):
        smoke(variables)
    assert remains(hub) == before


@pytest.mark.parametrize(
    ("changes", "use", "why"),
    [
        ({"LOOPWRIGHT_LIVE_KEY": "", "ANTHROPIC_API_KEY": KEY}, None, "needs LOOPWRIGHT_LIVE_KEY"),
        ({"LOOPWRIGHT_LIVE_REPO": "scratch/app"}, None, "lacks the word"),
        ({"LOOPWRIGHT_LIVE_REPO": "acme/scratchpad"}, None, "lacks the word"),
        ({}, lambda hub: hub.commit({"notes.md": ""}), "it has files .notes.md"),
        ({}, lambda hub: hub.commit({}, "topic"), "it has branches .topic"),
        ({}, lambda hub: hub.open_issue("Question"), "it has open issues .#1"),
    ],
)
def test_it_refuses_before_it_writes_or_spends(hub, model, variables, changes, use, why):
    if use:
        use(hub)
    with pytest.raises(LoopError, match=why):
        smoke(variables | changes)
    assert not writes(hub) and not model.turns
