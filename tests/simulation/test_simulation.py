"""The quick set, and proof that the simulation notices a missing guard."""

import random
from dataclasses import replace

import pytest

from loopwright.forge.github import comments
from loopwright.models.state import Spent
from loopwright.policy import budget
from loopwright.stages import job
from loopwright.tasks import backoff, booking, consent
from tests.simulation import conversation
from tests.simulation.promises import Violation, require_promises
from tests.simulation.stories import BUDGET, calm, endless, recover_and_judge, set_up, storm
from tests.simulation.world import Point, new_world


@pytest.mark.parametrize("seed", range(2))
def test_a_storm_breaks_no_promise(seed):
    storm(seed)


def test_a_tick_that_dies_after_opening_its_pull_request_is_finished_without_paying_again():
    world = calm(Point("settle", "POST pulls", "after"))
    assert (len(world.hub.pulls), len(world.bills)) == (1, 1)


def test_without_reservations_overlapping_ticks_pass_the_cap(monkeypatch):
    monkeypatch.setattr(budget, "reserved", lambda *_: Spent())
    with new_world() as world:
        set_up(world, tasks=4, checker=False)
        world.model.script = endless
        world.finish(world.start())
        with pytest.raises(Violation, match="day_usd is passed"):
            require_promises(world, BUDGET)


def test_without_the_claims_attempt_a_re_run_job_spends_off_the_books(monkeypatch):
    monkeypatch.setattr(job, "live_claim", lambda record, *_: record.claim)
    with new_world() as world:
        set_up(world, tasks=1, checker=False)
        world.play(run := world.start())
        world.play(run)
        world.end(run)
        world.rerun(run, from_the_start=False)
        with pytest.raises(Violation, match="the ledger misses spend"):
            recover_and_judge(world)


def test_without_charging_a_lost_job_the_ledger_misses_its_bill(monkeypatch):
    charge = booking.charge
    monkeypatch.setattr(booking, "charge", lambda claim, found: charge(claim.replace(usd=0.0), found))
    with pytest.raises(Violation, match="the ledger misses spend"):
        calm(Point("make", "model call", "after"))


def test_without_looking_for_its_comment_a_tick_posts_a_second(monkeypatch):
    find_target = comments.find_target
    monkeypatch.setattr(comments, "find_target", lambda *asked: replace(find_target(*asked), ours=None))
    with pytest.raises(Violation, match="2 comments"):
        calm(Point("settle", "POST comments", "after"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_nothing_merges_without_consent(seed):
    conversation.conversation(seed)


@pytest.mark.slow
def test_without_reading_comments_again_an_edited_approval_is_merged_over(monkeypatch):
    monkeypatch.setattr(consent, "is_plain_approval", lambda _: True)
    with new_world() as world:
        conversation.set_up(world, tasks=1)
        world.finish(world.start())
        people = conversation.People(world, random.Random(0))
        people.approve(*world.hub.pulls)
        world.finish(world.start())
        people.take_back(*world.hub.pulls)
        with pytest.raises(Violation, match="merged over a hold"):
            conversation.recover_and_judge(world, people)


@pytest.mark.slow
def test_without_backing_off_every_tick_meets_the_error(monkeypatch):
    monkeypatch.setattr(backoff, "obstacle", lambda *_: None)
    with new_world() as world:
        conversation.set_up(world, tasks=1)
        assert "6 runs met the same error" in next(conversation.lasting_trouble(world))
