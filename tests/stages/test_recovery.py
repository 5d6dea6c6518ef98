"""Runs that end early, and a repository that moves under them."""

import pytest

from loopwright.forge.github import comments
from loopwright.forge.github.forge import GitHubForge
from tests.simulation.stories import diligent, set_up
from tests.simulation.world import START, hang_up, new_world


@pytest.fixture
def world():
    with new_world() as made:
        yield made


def until_settle(world):
    run = world.start()
    while run.jobs[0][0] != "settle":
        world.play(run)
    return run


def statuses(world):
    return [record["status"] for record in world.hub.repo.state()["tasks"].values()]


def test_a_cancelled_run_publishes_nothing_and_loses_no_work(world):
    set_up(world, tasks=2, checker=False)
    run = world.start()
    for _ in ("plan", "make", "make", "check"):
        world.play(run)
    world.cancel(run)
    world.finish(run)
    assert (world.hub.repo.outcomes(), world.hub.pulls) == (["accepted", "cancelled"], [])
    world.finish(world.start())
    assert (statuses(world), len(world.model.turns)) == (["review"] * 2, 2)


@pytest.mark.slow
def test_a_conflict_with_the_moved_base_is_an_outcome_of_its_own_and_stops_no_other_task(world):
    set_up(world, tasks=2, checker=False)
    run, base = until_settle(world), world.hub.tip("main")
    world.hub.commit({"note-1": "A person's own note.\n"})
    world.finish(run)
    assert (world.hub.repo.outcomes(), statuses(world)) == (["conflicted", "accepted"], ["queued", "review"])
    assert world.hub.repo.git("rev-parse", "agent/issue-2^") == base
    assert "+note-1" in world.hub.repo.stored("patches/issue-1.patch")


def test_a_branch_that_a_person_pushes_meanwhile_is_left_alone_and_the_patch_is_kept(world):
    set_up(world, tasks=1, checker=False)
    run = until_settle(world)
    theirs = world.hub.commit({"theirs": ""}, "agent/issue-1")
    world.finish(run)
    assert (world.hub.tip("agent/issue-1"), statuses(world), world.hub.pulls) == (theirs, ["blocked"], [])
    assert "+note-1" in world.hub.repo.stored("patches/issue-1.patch")
    assert "git apply" in world.hub.issues[0].comments[0].body


@pytest.mark.slow
def test_results_that_cannot_be_fetched_stop_no_other_task_and_are_given_up_after_a_day(world):
    set_up(world, tasks=1, checker=False)
    world.end(until_settle(world))
    world.hub.fail(r"GET actions/runs/\d+/artifacts", 422, times=99)
    world.hub.open_issue("Write note-2", labels=["agent:queued"])
    world.finish(world.start())
    assert statuses(world) == ["working", "review"]
    assert any("red: GitHub refused" in line for line in world.story)
    world.now = START.replace(month=2, day=2)
    world.finish(world.start())
    assert (world.hub.repo.outcomes(), statuses(world)) == (["accepted", "lost", "accepted"], ["review"] * 2)


def test_a_plan_that_cannot_record_its_labels_still_hands_out_its_claims(world):
    def at(point):
        if (point.stage, point.write, point.nth) == ("plan", "push state", 2):
            hang_up()

    set_up(world, tasks=1, checker=False)
    world.at = at
    world.finish(world.start())
    assert world.hub.repo.outcomes() == ["accepted"]


@pytest.mark.slow
def test_two_runs_that_publish_the_same_file_at_once_are_noted_on_both_pull_requests(world):
    set_up(world, tasks=1, checker=False)
    world.model.script = lambda turn: diligent(turn, path="shared")
    first = until_settle(world)
    world.hub.open_issue("Write note-2", labels=["agent:queued"])
    second = until_settle(world)
    world.at = lambda point: point.write == "POST pulls" and world.finish(second)
    world.finish(first)
    world.finish(world.start())
    notes = [[comment.body for comment in pull.comments] for pull in world.hub.pulls]
    assert [len(each) for each in notes] == [1, 1]
    assert all("shared" in each[0] for each in notes)


def test_an_account_too_long_for_github_is_cut_with_a_notice_in_the_one_comment(hub, tmp_path):
    issue = hub.open_issue("Title")
    api = GitHubForge(hub.name, hub.environ, tmp_path / "forge").api
    for account in ("Short.", "Long. " * 20_000):
        comments.note(api, issue.number, "turn", account)
    [comment] = issue.comments
    assert "characters cut]" in comment.body
