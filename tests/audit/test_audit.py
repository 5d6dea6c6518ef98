"""The audit, played on a plain repository and on the fake GitHub."""

from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from tests.fakes.github.actions import CALLER, on_laptop, project, writes
from tests.fakes.github.nodes import Nodes
from tests.fakes.github.settings import settings_of
from tests.rig import SAMPLE, VERIFY, loop_yaml, loopwright, need

NOTICING = {
    **SAMPLE,
    "calc.py": "def add(a, b):\n    return a + b\n",
    "tests/test_calc.py": "import calc\n\nassert calc.add(1, 2) == 3\n",
}
PINNED = {
    path: text.replace("OWNER/REPO", "acme/loopwright").replace("REF", "a" * 40)
    for path, text in CALLER.items()
}


def audit(folder, *args, env=None):
    ran = loopwright("audit", "--json", *args, cwd=folder, env=env)
    assert ran.code == 0, ran.text
    found = ran.json
    assert found["score"] == sum(each["weight"] for each in found["checks"] if each["status"] == "passed")
    return found


def with_status(found, status):
    return {each["id"] for each in found["checks"] if each["status"] == status}


def said(found, check):
    steps = next(each["steps"] for each in found["checks"] if each["id"] == check)
    return " ".join(f"{step['cause']} {step['fix']}" for step in steps)


def test_a_sound_project_at_the_terminal_is_ready_for_l2_and_is_left_as_it_was(repo):
    need("bwrap")
    repo.commit({**NOTICING, "loop.yaml": loop_yaml()})
    repo.write({"loop.yaml": "version: 2\n"})
    before = repo.git("status", "--porcelain"), repo.git("for-each-ref")
    found = audit(repo.path)
    assert (found["level"], found["score"]) == ("L2", 60)
    assert with_status(found, "failed") == {"workflow", "state-fresh", "merging"}
    assert {"pulls", "ci", "pins"} <= with_status(found, "unchecked")
    assert "differs in loop.yaml" in found["warnings"][0]
    assert (repo.git("status", "--porcelain"), repo.git("for-each-ref")) == before
    assert "loop.yaml:1" in said(audit(repo.path, "--working-copy", "--quick"), "config")


def test_a_loop_that_is_lowered_to_l0_is_not_overdue(repo):
    loops = {"daily-triage": {"level": "L1"}, "issue-queue": {"level": "L1"}}
    repo.commit({"loop.yaml": loop_yaml(loops=loops, sandbox="none")})
    assert loopwright("run", cwd=repo.path).code == 0
    repo.commit({"loop.yaml": loop_yaml(loops=loops | {"issue-queue": {"level": "L0"}}, sandbox="none")})
    with mock.patch("loopwright.cli.audit.utc_now", lambda: datetime.now(UTC) + timedelta(days=9)):
        overdue = said(audit(repo.path, "--quick"), "state-fresh")
    assert "daily-triage last ran" in overdue and "issue-queue" not in overdue


@pytest.mark.parametrize(
    ("verify", "failed", "words"),
    [
        ("python -S -m py_compile calc.py", "verify-notices", "still passes with calc.py broken"),
        ("mkdir $HOME/once", "verify-notices", "failed on the same code"),
        ("echo no such module; exit 3", "verify-passes", "no such module"),
    ],
)
def test_a_verify_that_proves_nothing_bars_l2(repo, verify, failed, words):
    repo.commit({**NOTICING, "loop.yaml": loop_yaml(verify=[verify], sandbox="none")})
    found = audit(repo.path)
    assert found["level"] == "L1" and "verify-notices" not in with_status(found, "passed")
    assert failed in with_status(found, "failed") and words in said(found, failed)
    assert "gives up: hard cap" in found["warnings"][0]
    assert "issue-queue is set to L2" in found["warnings"][1]


def test_a_failed_verify_is_explained_and_its_whole_log_is_kept(repo):
    verify = "seq 3000; echo 'Error: getaddrinfo ENOTFOUND' host; seq 3000; exit 1"
    repo.commit({**NOTICING, "loop.yaml": loop_yaml(verify=[verify], sandbox="none")})
    words = said(audit(repo.path), "verify-passes")
    assert "ENOTFOUND host" in words and "Download what it needs in `setup`" in words and len(words) < 600
    log = repo.path / ".git/loopwright/verify-1.log"
    assert str(log) in words and len(log.read_text().splitlines()) == 6001


def test_nothing_runs_where_the_sandbox_does_not_start(repo):
    repo.commit({**NOTICING, "loop.yaml": loop_yaml(sandbox={"read": ["/no/such/toolchain"]})})
    found = audit(repo.path)
    assert "sandbox" in with_status(found, "failed") and found["level"] == "L1"
    assert {"verify-passes", "verify-notices"} <= with_status(found, "unchecked")


def test_neither_absent_nor_empty_files_earn_anything(repo):
    names = ("loop.yaml", "gate.yaml", "STATE.md", "LOOP.md", ".github/workflows/loopwright-loop.yml")
    for files, words in (({}, "loopwright init"), (dict.fromkeys(names, ""), "loop.yaml:1")):
        repo.commit({**SAMPLE, **files})
        found = audit(repo.path)
        assert (found["score"], found["level"]) == (0, "L0")
        assert words in said(found, "config")


def test_straight_after_init_the_working_copy_is_tried(repo):
    repo.commit({**NOTICING, "src/oauth/token.py": ""})
    assert loopwright("init", cwd=repo.path).code == 0
    ran = loopwright("audit", "--quick", cwd=repo.path)
    rows = {line[21:63].strip(): line[:13].strip() for line in ran.out.splitlines()[3:19]}
    assert rows["The workflow's permissions fit"] == rows["The gate has no dead rule"] == "ok"
    assert (
        rows["GitHub lets the loop open pull requests"]
        == rows["The workflow is pinned to commits"]
        == "not checked"
    )
    for words in ("Level L0", "Not on main yet", "placeholder", '"**/oauth/**"', "not permission"):
        assert words in ran.out


def test_without_github_what_only_actions_needs_is_no_failure_on_the_screen(repo):
    repo.commit(NOTICING)
    repo.write({"loop.yaml": loop_yaml()})
    assert "Commit once" in loopwright("audit", "--quick", cwd=repo.path).out
    repo.commit({})
    shown = loopwright("audit", "--quick", cwd=repo.path).out
    assert "8 checks, worth 37 points" in shown
    assert "FAILED" not in shown and "GitHub was not asked" not in shown


def test_a_repository_that_names_github_sees_every_check(repo, hub):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(repo=hub.name, sandbox="none")})
    shown = loopwright("audit", "--quick", cwd=repo.path, env={**hub.environ, "GITHUB_TOKEN": ""}).out
    assert "no token" in shown and "not shown" not in shown


def test_without_a_token_a_clone_is_audited_as_far_as_it_goes(repo, hub):
    repo.commit({**SAMPLE, **PINNED, "loop.yaml": loop_yaml(repo=hub.name, sandbox="none")})
    found = audit(repo.path, "--quick", env={**hub.environ, "GITHUB_TOKEN": ""})
    assert {"pulls", "state-fresh"} <= with_status(found, "unchecked") and "no token" in said(found, "pulls")
    assert {"config", "workflow", "permissions", "cron", "pins"} <= with_status(found, "passed")


@pytest.fixture
def protection(monkeypatch):
    """The default branch's classic protection."""
    plain, fields = Nodes.default_branch, {"refUpdateRule": None}
    monkeypatch.setattr(Nodes, "default_branch", lambda nodes: plain(nodes) | fields)
    return fields


def on_github(hub, *args, login="owner"):
    env = {**hub.environ, "GITHUB_TOKEN": hub.token(login)}
    hub.requests.clear()
    (folder := hub.folder / "laptop" / "work").mkdir(parents=True, exist_ok=True)
    found = audit(folder, "--repo", hub.name, *args, env=env)
    assert not writes(hub)
    return found


def test_everything_can_hold_on_github_and_the_level_does_not_follow_the_score(hub, protection):
    need("bwrap")
    gate = "version: 1\ndenylist: ['**/.env*', '**/secrets/**']\nmaxFiles: 5\nautoMergeAllowlist: ['*.md']\n"
    files = {"loop.yaml": loop_yaml(required_checks=["test"]), "gate.yaml": gate, "README.md": "Calc\n"}
    ci = {".github/workflows/ci.yml": f"on: [pull_request]\njobs: {{test: {{steps: [run: '{VERIFY}']}}}}\n"}
    hub.run_checks(hub.commit({**NOTICING, **PINNED, **files, **ci}), {"test": "SUCCESS"})
    settings = settings_of(hub)
    settings.secrets = [*(f"OTHER_{n}" for n in range(100)), "LOOPWRIGHT_PUBLISH_TOKEN"]
    settings.organization_secrets = ["ANTHROPIC_API_KEY"]
    assert on_laptop(hub).code == 0
    found = on_github(hub)
    assert (found["score"], found["level"], found["next_steps"]) == (100, "L3", [])

    found = on_github(hub, "--quick", login="maintainer")
    assert with_status(found, "unchecked") == {"verify-passes", "verify-notices", "pulls", "ci"}
    assert not with_status(found, "failed") and "administrator" in said(found, "pulls")

    settings.workflow_state = "disabled_inactivity"
    found = on_github(hub, "--quick", login="maintainer")
    assert found["level"] == "L0" and found["score"] > 60 and "disabled_inactivity" in said(found, "pulls")


@pytest.mark.slow
def test_settings_and_state_that_stand_in_the_way_are_named(hub, protection):
    protection["refUpdateRule"] = {"requiredApprovingReviewCount": 1, "requiresSignatures": False}
    hub.commit({**project(), **PINNED})
    hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["agent:queued"])
    assert on_laptop(hub).code == 0
    hub.pulls[0].state = "closed"
    hub.repo.git("branch", "agent/issue-9", "agent/issue-1")
    lost = hub.open_pull("Lost", "agent/issue-9")
    hub.actions_may_open_pulls = False
    settings = settings_of(hub)
    settings.actions = {"enabled": True, "allowed_actions": "local_only"}
    settings.rules = {start: [{"type": "required_signatures"}] for start in ("agent/", "loopwright/", "main")}
    with mock.patch("loopwright.cli.audit.utc_now", lambda: datetime.now(UTC) + timedelta(days=2)):
        found = on_github(hub, "--quick")
    for check, *all_words in (
        ("pulls", "may not open pull requests", "limited to", "loopwright/state", "agent/ branches"),
        ("ci", "No CI runs", "LOOPWRIGHT_APP_ID"),
        ("merging", "required_checks", "a checker", "autoMergeAllowlist", "a review, signed commits"),
        ("state-fresh", "issue-queue last ran"),
        ("state-agrees", "the pull request of #1 is closed", f"opened #{lost.number}"),
    ):
        assert check in with_status(found, "failed")
        assert [words for words in all_words if words not in said(found, check)] == []

    hub.commit({"state.json": "{"}, branch="loopwright/state")
    hub.commit({"loop.yaml": loop_yaml(sandbox="none")})
    found = on_github(hub, "--quick")
    assert "cannot be read" in said(found, "state-fresh") and "no key for the model" in said(found, "pulls")


def test_a_private_repository_on_the_free_plan_has_no_rules_to_stand_in_the_way(hub, protection):
    hub.commit({**NOTICING, **PINNED, "loop.yaml": loop_yaml()})
    settings_of(hub).secrets = ["ANTHROPIC_API_KEY"]
    said_by_github = "Upgrade to GitHub Pro or make this repository public to enable this feature."
    hub.fail("GET rules/", 403, said_by_github, times=99)
    assert on_laptop(hub).code == 0
    found = on_github(hub)
    assert found["level"] == "L2", found["next_steps"]
