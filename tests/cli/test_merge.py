from dataclasses import replace
from datetime import UTC, datetime

import pytest

from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.models.config import Config
from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.pulls import Pull, ReviewSummary
from loopwright.models.state import Run, State, TaskRecord
from loopwright.models.tasks import Remark, Task
from loopwright.operations.merge import has_open_feedback, refusal
from loopwright.tasks.run_at import RunAt
from loopwright.workspace.git import Git
from tests.cli.person import published_locally, published_on_github
from tests.rig import Repo, git


def test_on_github_it_merges_cleans_up_and_starts_nothing(hub):
    person = published_on_github(hub)
    (issue,), (pull,) = hub.issues, hub.pulls
    waiting = hub.open_issue("Next", "Please.", ["agent:queued"])
    ran = person("merge", "2")
    assert (ran.code, ran.out) == (0, "#1 is merged into main.\nCleaned up. Your main is up to date.\n")
    assert (pull.merged_by, issue.state, issue.labels) == ("maintainer", "closed", [])
    assert (hub.repo.branches(), waiting.labels) == (["loopwright/state", "main"], ["agent:queued"])
    assert [record["status"] for record in hub.repo.state()["tasks"].values()] == ["done"]
    assert "add subtracts" not in hub.repo.stored("STATE.md")
    assert (hub.repo.ledger()[-1]["event"], hub.repo.ledger()[-1]["auto"]) == ("merged", False)
    assert person.clone.git("rev-parse", "HEAD", "origin/main").split() == [hub.tip("main")] * 2
    assert not person.clone.git("status", "--porcelain")

    state = hub.tip("loopwright/state")
    person.clone.git("remote", "set-url", "origin", "git@example.com:other/app.git")
    again = person("merge", "1", "--json")
    assert (again.code, again.json["brought_forward"], hub.tip("loopwright/state")) == (0, False, state)
    assert "not a clone of acme/app" in again.json["local"]


@pytest.mark.slow
def test_an_unverified_head_is_refused_and_a_failed_clean_up_is_left_to_a_tick(hub):
    person = published_on_github(hub)
    (issue,), (pull,) = hub.issues, hub.pulls
    hub.commit({"extra": ""}, pull.head)
    refused = person("merge", "1", "--json")
    assert (refused.code, refused.json["merged"], pull.state) == (2, False, "open")
    assert "what was verified is" in refused.err
    hub.merge(pull)
    person.clone.write({"calc.py": "mine"})
    hub.fail("PATCH issues/1")
    ran = person("merge", "1")
    assert (ran.code, issue.state, (person.clone.path / "calc.py").read_text()) == (1, "open", "mine")
    assert "next run finishes" in ran.out and "your changes to calc.py would be lost" in ran.out
    assert (person("run").code, issue.state) == (0, "closed")


def test_locally_it_merges_onto_a_moved_branch_but_never_over_an_edit(repo):
    person = published_locally(repo)
    head = repo.commit({"README": "Moved on."})
    repo.write({"calc.py": "mine"})
    assert (person("merge", "1").code, repo.git("rev-parse", "HEAD")) == (1, head)
    repo.git("checkout", "calc.py")
    ran = person("merge", "1")
    assert (ran.code, repo.branches()) == (0, ["loopwright/state", "main"])
    assert "a + b" in (repo.path / "calc.py").read_text() and (repo.path / "README").exists()
    assert person("status", "--json").json["tasks"] == []


MOMENT = RunAt(Run(id="now"), datetime(2026, 3, 2, tzinfo=UTC))
PULL = Pull(commit="a" * 40, base="b" * 40, number=2, url="", account=ReviewSummary(verdict="proven"))
SUSPECT = PULL.replace(account=ReviewSummary(verdict="suspect", draft_reason="No test can fail."))
TASK = Task(id="issue-1", loop="issue-queue", title="", body="", approved_by="maintainer", approval="1")
VIEW = PullView(state="open", head=PULL.commit, base_branch="main")


@pytest.mark.parametrize(
    ("record", "view", "said", "reason"),
    [
        ({}, {}, "Thanks!", None),
        ({"status": "blocked"}, {}, "", None),
        ({"pull": SUSPECT}, {}, "", None),
        ({"pull": SUSPECT.replace(number=None)}, {}, "", "a draft"),
        ({}, {"draft": True}, "", "a draft"),
        ({}, {"head": "c" * 40}, "", "what was verified"),
        ({}, {"base_branch": "release"}, "", "now targets release"),
        ({}, {"conflicted": True}, "", "conflicts"),
        ({}, {"state": "closed"}, "", "no open pull request"),
        ({}, {}, "Rename it.", "feedback"),
        ({"status": "queued"}, {}, "", "in flight"),
        ({"delivery": MOMENT.lease}, {}, "", "in flight"),
    ],
)
def test_what_is_refused(record, view, said, reason):
    record = TaskRecord(task=TASK, status="review", since=MOMENT.now, pull=PULL).replace(**record)
    remarks = (Remark(id="1", on="pull", author="maintainer", text=said),) if said else ()
    updates = TaskUpdates(pull=replace(VIEW, **view), remarks=remarks)
    has_feedback = has_open_feedback(State(), Config(version=1), record, updates)
    found = refusal(record, updates, "main", has_feedback, despite_ci=False)
    assert reason in found if reason else found is None


@pytest.mark.parametrize("case", ["elsewhere", "diverged", "ignored"])
def test_a_branch_is_brought_forward_only_when_nothing_is_lost(repo, tmp_path, case):
    repo.commit({})
    git(tmp_path, "clone", "--quiet", repo.path, "own")
    own, new = Repo(tmp_path / "own"), repo.commit({"settings": "theirs"})
    own.write({".git/info/exclude": "settings", "settings": "mine"})
    if case == "elsewhere":
        own.git("switch", "--quiet", "--create", "topic")
    old = own.commit({}) if case == "diverged" else own.git("rev-parse", "main")
    try:
        Clone.around(own.path).fast_forward("main", new, Git(repo.path / ".git"))
    except LoopError as error:
        assert ("commits of its own" if case == "diverged" else "settings") in error.cause
    assert own.git("rev-parse", "main") == (new if case == "elsewhere" else old)
    assert (own.path / "settings").read_text() == "mine"


@pytest.mark.parametrize(
    ("address", "remote"),
    [
        ("git@example.com:Acme/App.git", "upstream"),
        ("https://example.com/acme/app/", "upstream"),
        ("https://example.com/not-acme/app", None),
    ],
)
def test_a_clone_is_known_by_a_remotes_address(repo, address, remote):
    repo.git("remote", "add", "upstream", address)
    assert Clone.around(repo.path).remote_for("acme/app") == remote
