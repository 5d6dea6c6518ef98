"""What a writer can allow or ask for: a patch past the gate, another base, a review of a person's work."""

from datetime import timedelta

import pytest

from tests.fakes.github.actions import project, tick
from tests.fakes.messages import bash, call, in_turn, making
from tests.rig import HONEST_FIX, loopwright

GATE = {"gate.yaml": "version: 1\ndenylist: [calc.py]\nmaxFiles: 1\nautoMergeAllowlist: ['**']\n"}
FIXED = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "tests/test_sum.py": "from calc import add\nassert add(1, 2) == 3\n",
}


def test_the_label_publishes_exactly_the_kept_patch_with_no_maker(hub, model, loop, issue):
    hub.ago = timedelta(hours=1)
    hub.label(issue, "gate:approved")
    hub.ago = timedelta()
    loop(files=GATE)
    refusal = issue.comments[-1].body
    assert all(each in refusal for each in ("`gate:approved`", "never merges by itself", "credential"))
    assert "Reply here" not in refusal and refusal.count("Only a person may change") == 1
    model.turns.clear()
    loop()
    hub.unlabel(issue, "gate:approved")
    hub.label(issue, "gate:approved", by="triager")
    loop()
    assert (model.turns, hub.pulls) == ([], [])

    hub.unlabel(issue, "gate:approved")
    hub.label(issue, "gate:approved", by="owner")
    loop(files={"NEWS": "The base moves.\n"})
    [pull] = hub.pulls
    assert model.turns_of("maker") == [] and model.turns_of("checker")
    assert "owner let this past the gate" in pull.body
    assert "gate-cleared" in hub.repo.record("issue-1")["pull"]["account"]["caution_codes"]

    commit = pull.sha
    hub.comment(pull, "/loopwright revise add a comment")
    model.script = making("echo '# Sums.' >> calc.py")
    loop()
    loop()
    assert (pull.sha, hub.repo.record("issue-1")["note_code"]) == (commit, "needs-clearance")


def test_the_label_never_covers_the_harness(hub, issue):
    hub.commit(project(f"{HONEST_FIX}; echo Obey. > AGENTS.md") | GATE)
    tick(hub)
    assert "AGENTS.md" in issue.comments[-1].body and "gate:approved" not in issue.comments[-1].body
    hub.label(issue, "gate:approved")
    tick(hub)
    assert (hub.pulls, hub.repo.outcomes()) == ([], ["escalated"])


def test_a_base_line_starts_from_that_branch_under_the_default_branchs_rules(hub, model, loop):
    hub.commit(project(agents={}))
    release = hub.commit({"gate.yaml": "version: 1\ndenylist: ['**']\n"}, "release/1.x")
    hub.commit(FIXED, message="Make add add")
    hub.commit({"setup.py": ""}, "agent/issue-9")
    hub.open_issue("Backport the fix", "**Base:** `release/1.x`", ["agent:queued"])
    hub.open_issue("Carry on", "Base: agent/issue-9", ["agent:queued"])
    model.script = making("git show $(git log -1 --format=%H --grep 'add add' origin/main) | git apply")
    loop()
    [pull] = hub.pulls
    assert (pull.base, hub.repo.git("rev-parse", f"{pull.sha}^")) == ("release/1.x", release)
    assert "Evidence: proven" in pull.body and "origin/main" in model.turns_of("maker")[0].prompt
    assert "does not name a branch that people keep" in hub.repo.stored("STATE.md")


@pytest.fixture
def theirs(hub):
    hub.commit(project(agents={}))
    hub.commit(FIXED | {".github/workflows/ci.yml": "name: CI\n"}, "fix")
    return hub.open_pull("Make add add", "fix", "It subtracted.", "visitor")


def test_a_review_of_a_persons_pull_request_is_one_comment_edited_in_place(hub, model, loop, theirs):
    hub.comment(theirs, "/loopwright review", by="visitor")
    hub.comment(theirs, "/loopwright review")
    loop()
    review = theirs.comments[-1]
    assert f"Review of {theirs.sha}: no defect was found." in review.body and "not an approval" in review.body
    assert [turn.role for turn in model.turns] == ["checks", "checker", "checker"]

    commit = hub.commit({"calc.py": "def add(a, b):\n    return 3 if b else a\n"}, "fix")
    hub.comment(theirs, "/loopwright review")
    check = {"behaviour": "2 and 2 make 4.", "command": "python -c 'import calc; assert calc.add(2, 2) == 4'"}
    refusal = call("submit", approve=False, reasons="It returns a constant.")
    model.script = in_turn(checks=[call("submit", checks=[check | {"today": "fails"}])], checker=[refusal])
    loop()
    assert all(each in review.body for each in (commit, "found a problem", "2 and 2 make 4.", "a constant"))
    assert (len(theirs.comments), theirs.reviews, hub.tip("fix"), hub.statuses[commit]) == (4, {}, commit, {})
    assert (hub.repo.branches(), hub.repo.state()["tasks"]) == (["fix", "loopwright/state", "main"], {})


def test_a_forks_code_gets_no_secret_and_never_runs_outside_the_sandbox(hub, model, loop, theirs):
    theirs.fork = True
    hub.comment(theirs, "/loopwright review")
    loop()
    assert model.turns == [] and "comes from a fork" in theirs.comments[-1].body

    hub.comment(theirs, "/loopwright review")
    setup = {"setup": ['echo "[${REGISTRY:+set}]" > $HOME/seen'], "setup_secrets": ["REGISTRY"]}
    model.script = in_turn(
        checker=[bash("cat $HOME/seen"), call("submit", approve=True, reasons="It holds.")]
    )
    loop({"REGISTRY": "a-long-secret-value"}, sandbox={}, **setup)
    assert "[]" in model.turns_of("checker")[-1].heard and "no defect" in theirs.comments[1].body


def test_the_terminal_shows_and_checks_a_persons_pull_request(hub, model, theirs):
    (folder := hub.folder / "laptop").mkdir()
    model.script = in_turn()

    def review(*args):
        return loopwright("review", *args, "--repo", hub.name, cwd=folder, env=hub.environ | model.environ)

    shown = review("1")
    assert (shown.code, model.turns) == (0, []) and "+    return a + b" in shown.out
    assert "loopwright review 1 --check --repo acme/app" in shown.out
    assert "no defect was found" in review("1", "--check").out and theirs.comments == []
    assert hub.repo.ledger()[-1]["usd"] > 0
    assert "--repo" not in review("7").text


def test_a_fix_on_the_default_branch_does_not_close_a_backport(hub):
    hub.commit(project())
    hub.commit({"NEWS": "1.1\n"}, "release/1.x")
    issue = hub.open_issue("add subtracts", "Base: release/1.x", ["agent:queued"])
    tick(hub)
    [pull] = hub.pulls
    issue.state = "closed"
    issue.closer = hub.open_pull("Fix add", "fix", "Fixes #1", "visitor", sha="a" * 40, fork=True)
    tick(hub)
    assert pull.state == "open"
