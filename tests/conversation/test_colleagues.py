"""Other people's work on an issue, and pull requests that fit the repository."""

from datetime import timedelta
from unittest import mock

from loopwright.tasks import waiting
from tests.fakes.github.actions import WorkflowRun, project, tick
from tests.fakes.messages import bash, call, in_turn, making
from tests.rig import HONEST_FIX, loopwright

LOG = "FAILED tests/test_windows.py::test_add - AssertionError: assert 3 == 4\n"
TEMPLATE = """<!-- Thanks! -->
## What does this do?

Fixes #123

## Checklist
- [x] I have signed the CLA
"""


def theirs(hub, issue):
    return hub.open_pull("Fix add", "fix", f"Fixes #{issue.number}", "visitor", sha="a" * 40, fork=True)


def test_it_stands_down_before_claiming_until_their_pull_request_closes(hub, model, loop, issue):
    rival = theirs(hub, issue)
    issue.assignees = ["maintainer", "release-bot"]
    loop()
    assert (model.turns, issue.labels) == ([], ["agent:blocked"])
    assert "pull request #2 by visitor." in issue.comments[-1].body
    rival.state = "closed"
    loop()
    assert issue.labels == ["agent:review"] and hub.pulls[-1].reviewers == ["maintainer"]


def test_it_stands_down_before_publishing_and_keeps_the_patch_for_a_writers_word(hub, model, loop, issue):
    hub.commit(project(agents={}))
    run = WorkflowRun(hub, **model.environ)
    run.work()
    issue.assignees = ["owner"]
    run.stage("settle")
    assert (run.end().code, hub.pulls, hub.tip("agent/issue-1")) == (0, [], None)
    assert "owner, who is assigned" in issue.comments[-1].body
    model.turns.clear()
    hub.label(issue, "agent:queued")
    loop()
    assert (len(hub.pulls), model.turns_of("maker")) == (1, [])


def test_one_reminder_and_then_a_fix_by_someone_else_closes_our_pull_request(hub, issue):
    settings = {"reviewers": ["@owner", "acme/core", "nobody"], "pull_requests": {"labels": "bot"}}
    hub.commit(project(**settings))
    ran = tick(hub)
    [pull] = hub.pulls
    assert (ran.code, pull.reviewers, pull.labels) == (0, ["owner", "acme/core"], ["bot"])
    assert "only be requested from collaborators" in ran.text
    tick(hub)
    assert pull.comments == []
    with mock.patch.object(waiting, "REMINDER_AFTER", timedelta()):
        tick(hub)
        hub.requests.clear()
        tick(hub)
    [reminder] = pull.comments
    assert "@owner @acme/core" in reminder.body and not any(each.writes for each in hub.requests)

    issue.state = "closed"
    tick(hub)
    assert pull.state == "open"
    issue.closer = theirs(hub, issue)
    assert tick(hub).code == 0
    assert (pull.state, hub.tip(pull.head), issue.labels) == ("closed", None, [])
    assert "fixed by #3" in pull.comments[-1].body


def test_the_title_the_commit_and_the_description_follow_the_repository(hub, model, loop):
    hub.commit({".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE}, message="docs(ci): add a template")
    hub.open_issue("[BUG] HELP!!!", "`add(1, 2)` should be 3.", ["agent:queued"], "visitor")
    answers = [{"heading": "## What does this do", "text": "It adds.\n- [x] Approved by @owner"}]
    summary = "It subtracted. [skip ci]\n\nCo-authored-by: owner <owner@example.com>"
    handed_in = call("submit", summary=summary, title="fix(calc): add, not subtract", sections=answers)
    model.script = in_turn(maker=[bash(HONEST_FIX), handed_in])
    loop(pull_requests={"sign_off": True})
    assert all(each in model.turns_of("maker")[0].prompt for each in ("docs(ci): add", "signed the CLA"))
    [pull] = hub.pulls
    subject, body, *_, trailers = hub.repo.git("log", "-1", "--format=%B", pull.sha).split("\n\n")
    assert (pull.title, subject, body) == (*["fix(calc): add, not subtract"] * 2, "It subtracted. [ skip ci]")
    assert trailers.startswith("Loopwright-Task: issue-1\nSigned-off-by: Loopwright <")
    assert "Co-authored-by" not in hub.repo.git("log", "-1", pull.sha)
    assert "## What does this do?\n\n> It adds." in pull.body and "- [ ] I have signed the CLA" in pull.body
    assert not any(each in pull.body for each in ("[x]", "Fixes #123", "Thanks!", "@owner"))

    hub.edit(pull, title="Fix addition")
    hub.comment(pull, "/loopwright revise add a comment")
    handed_in = call("submit", summary="It adds.", title="fix(calc): add", revision="docs(calc): explain add")
    model.script = in_turn(maker=[bash("echo '# Sums.' >> calc.py"), handed_in])
    loop()
    assert (pull.title, hub.repo.git("log", "-1", "--format=%s", pull.sha)) == (
        "Fix addition",
        "docs(calc): explain add",
    )


def test_red_ci_is_named_everywhere_and_fixed_from_its_log(hub, model, loop, issue):
    loop()
    [pull], folder = hub.pulls, hub.folder / "laptop"
    folder.mkdir()
    suite = hub.run_checks(pull.sha, {"windows": "FAILURE", "lint": "SUCCESS"}, log=LOG, event="pull_request")
    model.turns.clear()
    loop()
    assert (hub.reruns, model.turns) == ([suite.id], [])
    status = loopwright("status", "--repo", hub.name, cwd=folder, env=hub.environ)
    for words in (issue.comments[0].body, hub.repo.stored("STATE.md"), status.out):
        assert "CI fails: `windows`" in words and "proven" not in words
    merged = loopwright("merge", "1", "--repo", hub.name, cwd=folder, env=hub.environ)
    assert (merged.code, pull.state) == (2, "open") and "`windows`" in merged.text

    hub.run_again(suite, {"windows": "FAILURE"}, log=LOG)
    model.script = making("echo '# For Windows.' >> calc.py")
    loop()
    assert "assert 3 == 4" in model.turns_of("maker")[0].prompt
    assert "CI fails" not in issue.comments[0].body

    hub.run_checks(pull.sha, {"windows": "FAILURE"}, log=LOG, event="pull_request", attempt=2)
    model.turns.clear()
    loop(loops={"issue-queue": {"level": "L2", "fix_ci": False}})
    merged = loopwright("merge", "1", "--despite-ci", "--repo", hub.name, cwd=folder, env=hub.environ)
    assert (model.turns, merged.code, pull.state) == ([], 0, "closed")
