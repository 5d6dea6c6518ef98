"""L3, through the real stages."""

from unittest import mock

import pytest

from loopwright.forge.github.api import Api
from tests.fakes.github.actions import writes
from tests.fakes.github.settings import settings_of
from tests.fakes.messages import NOTHING, bash, call, in_turn, making, reading
from tests.rig import loopwright

L3 = {"loops": {"issue-queue": {"level": "L3"}}, "required_checks": ["test"], "sandbox": {}, "verify": []}
GATE = {"gate.yaml": "version: 1\ndenylist: []\nautoMergeAllowlist: ['docs/**']\n"}


@pytest.fixture
def tick(hub, model, loop):
    model.script = lambda turn: making(f"mkdir -p docs; echo new > docs/{turn.prompt.split()[1]}.md")(turn)
    env = {"LOOPWRIGHT_PUBLISH_TOKEN": hub.token("publisher")}
    return lambda **options: loop(env, **options)


def why_not(hub, task="issue-1"):
    return "; ".join(hub.repo.record(task)["pull"]["missing"])


def test_it_waits_for_ci_and_people_then_merges_the_checked_commit(hub, model, tick):
    issue = hub.open_issue("one", "## Human checks\n- It *reads* well", ["agent:queued"])
    tick(files=GATE, **L3)
    [pull] = hub.pulls
    assert whose_turn(hub, issue) == [True] * 3, "only a person can do its human check"
    tick()
    assert "`test` has not run" in why_not(hub) and "not checked off" in hub.repo.stored("STATE.md")

    hub.edit(pull, body=pull.body.replace("- [ ]", "- [x]"))
    hub.run_checks(pull.sha, {"test": "FAILURE"})
    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    outdated = pull.sha
    hub.commit({"other.txt": ""})
    model.turns.clear()
    tick()
    assert (pull.state, model.turns_of("maker"), bool(model.turns_of("checker"))) == ("open", [], True)
    assert hub.repo.git("rev-parse", f"{pull.sha}^@").split() == [outdated, hub.tip("main")]
    assert "- [x]" in pull.body

    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    tick()
    [merge] = [request for request in hub.requests if request.verb == "PUT"]
    assert (merge.body["sha"], pull.merged_by, hub.tip("main")) == (pull.sha, "publisher", pull.merge_commit)
    assert (issue.state, issue.labels, hub.tip(pull.head)) == ("closed", [], None)
    assert (hub.repo.ledger()[-1]["event"], hub.repo.ledger()[-1]["auto"]) == ("merged", True)

    hub.commit({"docs/one.md": None}, message=f'Revert "one"\n\nThis reverts commit {pull.merge_commit}.')
    tick()
    assert hub.repo.ledger()[-1]["event"] == "reverted"
    assert "issue-queue: merges nothing" in hub.repo.stored("STATE.md")


@pytest.mark.slow
def test_a_waiting_pull_request_holds_up_no_other_and_a_refusal_is_quiet(hub, model, tick):
    issues = [hub.open_issue(title, labels=["agent:queued"]) for title in ("one", "two")]
    tick(files=GATE, **L3)
    first, second = hub.pulls
    hub.run_checks(first.sha, {"test": None})
    hub.run_checks(second.sha, {"test": "SUCCESS"})
    hub.fail("PUT pulls", 405, "Repository rule violations found")
    tick()
    assert "has not finished" in why_not(hub) and "rule violations" in why_not(hub, "issue-2")
    hub.requests.clear()
    tick()
    assert writes(hub) == []

    # A hold that comes while the merge is being recorded still stops it.
    hub.run_checks(first.sha, {"test": "SUCCESS"})
    hub.after.append(lambda request: request.verb == "PUSH" and hub.label(first, "do-not-merge"))
    tick()
    assert (first.state, why_not(hub)) == ("open", "it is on hold by the label `do-not-merge`")

    hub.after.clear()
    hub.unlabel(first, "do-not-merge")
    hub.review(first, "APPROVED", "Good, but don't merge before the release.")
    issues[1].state = "closed"
    model.script = in_turn(reader=[reading(NOTHING)])
    tick()
    assert (first.state, "maintainer holds it" in why_not(hub)) == ("open", True)
    assert why_not(hub, "issue-2") == "its issue is closed"


def whose_turn(hub, issue):
    """Whether it is a person's, by STATE.md, by the issue's comment and by `status`."""
    (folder := hub.folder / "laptop" / "work").mkdir(parents=True, exist_ok=True)
    [task] = loopwright("status", "--json", "--repo", hub.name, cwd=folder, env=hub.environ).json["tasks"]
    return [
        "your turn" in hub.repo.stored("STATE.md"),
        "Your turn" in issue.comments[0].body,
        task["turn"] == "you",
    ]


def test_every_place_agrees_on_whose_turn_it_is(hub, tick):
    issue = hub.open_issue("one", labels=["agent:queued"])
    tick(files=GATE, **L3)
    [pull] = hub.pulls
    assert whose_turn(hub, issue) == [False] * 3, "it waits for CI"
    run = hub.run_checks(pull.sha, {"test": "SUCCESS"})
    assert whose_turn(hub, issue) == [False] * 3, "the next run would merge it"
    hub.run_again(run, {"test": "FAILURE"})
    tick()
    assert whose_turn(hub, issue) == [True] * 3
    assert ("CI fails: `test`" in issue.comments[0].body, len(issue.comments)) == (True, 1)


@pytest.fixture
def ready(hub, tick):
    """An issue, and its pull request that nothing blocks."""
    issue = hub.open_issue("one", labels=["agent:queued"])
    hub.comment(issue, "@owner this has been there since the start.")
    tick(files=GATE, **L3)
    [pull] = hub.pulls
    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    return issue, pull


@pytest.mark.parametrize(
    "text",
    ["do **not** merge", "See[^1].\n\n[^1]: This.\n\nPas encore.", f"```\n{'log ' * 2300}\n```\nHold on."],
    ids=["emphasis", "footnote", "log"],
)
def test_an_approving_review_that_says_more_leaves_the_merge_to_a_person(hub, model, tick, ready, text):
    hub.review(ready[1], "APPROVED", text)
    model.script = in_turn(reader=[reading(NOTHING)])
    tick()
    assert (ready[1].state, "maintainer holds it" in hub.repo.stored("STATE.md")) == ("open", True)


def test_a_comment_counts_as_it_reads_now(hub, tick, ready):
    _, pull = ready
    hub.label(pull, "hold")
    comment = hub.comment(pull, "LGTM")
    hub.comment(pull, "Wait!", by="visitor")
    tick()
    hub.unlabel(pull, "hold")
    comment.body = "On second thoughts, no."
    tick()
    assert (pull.state, "maintainer holds it" in why_not(hub)) == ("open", True)
    comment.body = "LGTM, thanks"
    hub.edit(pull, body=f"After the release.\n\n{(ours := pull.body)}")
    tick()
    assert (pull.state, "its description holds it" in why_not(hub)) == ("open", True)
    hub.edit(pull, body=ours)
    tick()
    assert pull.merged


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_a_request_holds_the_merge_until_a_round_has_met_it(hub, model, tick, ready, is_confirmed):
    _, pull = ready
    hub.comment(pull, "Add a second line.")
    silent = {"checker": [bash("true"), call("submit", approve=True, reasons="It holds.")]}
    model.script = making("echo more >> docs/one.md", **({} if is_confirmed else silent))
    tick()
    assert "1. Add a second line." in model.turns_of("checker")[-1].prompt
    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    tick()
    assert bool(pull.merged) == is_confirmed


def test_markup_in_an_issue_hides_no_requirement_and_is_told_of(hub, model, tick):
    body = "The <video> element stays black. <!-- a note -->\n\n## Human checks\n- It plays"
    issue = hub.open_issue("one", body, ["agent:queued"])
    tick(files=GATE, **L3)
    [pull] = hub.pulls
    assert "The `<video>` element stays black." in model.turns_of("maker")[0].prompt
    assert "- [ ] It plays" in pull.body and "markup in its issue" in why_not(hub)
    assert all(
        "Left out of the issue: words on line 1" in text for text in (pull.body, issue.comments[0].body)
    )


def how_merged(hub):
    return [entry.get("auto") for entry in hub.repo.ledger() if entry["event"] == "merged"]


@pytest.mark.parametrize("took_effect", [False, True])
def test_a_merge_that_meets_a_502_is_finished_by_the_next_tick(hub, tick, ready, took_effect):
    hub.fail("PUT pulls", after=took_effect)
    tick()
    tick()
    assert (bool(ready[1].merged), how_merged(hub)) == (True, [True])


def test_a_merge_that_another_run_overlaps_is_still_the_loops(hub, tick, ready):
    with overlapping("PUT", lambda: (hub.label(ready[1], "hold"), tick())):
        tick()
    assert (how_merged(hub), len(hub.repo.state()["landed"])) == ([True], 1)


def overlapping(verb, act):
    """Act once, just before a request with that verb is sent."""
    real, due = Api.rest, [act]

    def rest(api, sent, *args, **options):
        if sent == verb and due:
            due.pop()()
        return real(api, sent, *args, **options)

    return mock.patch.object(Api, "rest", rest)


def test_a_ruleset_decides_how_to_merge(hub, tick, ready):
    demands = [
        "dismiss_stale_reviews_on_push",
        "require_code_owner_review",
        "require_last_push_approval",
        "required_review_thread_resolution",
    ]
    no_review = {**dict.fromkeys(demands, False), "required_approving_review_count": 0}
    rule = {"type": "pull_request", "parameters": {**no_review, "allowed_merge_methods": ["rebase"]}}
    settings_of(hub).rules = {"main": [rule]}
    tick()
    assert [request.body["merge_method"] for request in hub.requests if request.verb == "PUT"] == ["rebase"]


def test_a_cancelled_run_that_a_later_one_replaced_holds_nothing(hub, tick):
    hub.open_issue("one", labels=["agent:queued"])
    tick(files=GATE, **L3)
    [pull] = hub.pulls
    hub.run_checks(pull.sha, {"test (${{ matrix.os }})": "CANCELLED"})
    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    tick()
    assert pull.merged


def test_a_required_check_that_is_allowed_to_fail_must_still_pass(hub, tick, ready):
    hub.run_checks(ready[1].sha, {"test": "FAILURE"}, conclusion="SUCCESS")
    tick()
    assert why_not(hub) == "the check `test` failed"


@pytest.mark.slow
def test_a_request_whose_round_came_to_nothing_is_settled_by_the_next(hub, model, tick, ready):
    _, pull = ready
    hub.comment(pull, "Add a second line.")
    model.script = in_turn(maker=[call("give_up", reason="Which line?")])
    tick()
    hub.comment(pull, "Write the word more.")
    model.script = making("echo more >> docs/one.md")
    tick()
    hub.run_checks(pull.sha, {"test": "SUCCESS"})
    tick()
    assert pull.merged
