"""Each call is booked once, to its own day, and soon enough for other sessions to see it."""

import json
from datetime import timedelta

import pytest

from tests.claude_code.conftest import Session


def booked(session):
    return [entry["usd"] for entry in session.repo.ledger()]


def test_two_sessions_share_the_budget_in_the_middle_of_their_turns(session):
    other = Session(session.repo, session.transcript.parent, "session-2")
    other.tool("Bash")
    session.spend(2.9)
    assert session.tool("Bash").out == ""
    other.spend(0.11)
    assert other.tool("Bash").json["continue"] is False
    # No Stop follows a halt.
    assert booked(session) == [2.9, 0.11]


def test_a_resumed_session_is_not_charged_today_for_earlier_days(session):
    today = session.now
    session.now -= timedelta(days=1)
    session.spend(4)
    session.now = today
    session.spend(0.2)
    assert session.hook("user-prompt-submit").code == 0
    spend = session.repo.state()["spend"]
    assert [spend[day]["claude-code"]["usd"] for day in sorted(spend)] == [4, 0.2]


def test_a_transcript_that_is_cut_or_torn_loses_no_spend(session):
    session.spend(1)
    session.hook("stop")
    session.transcript.write_text('{"type": "assistant", "message": {"usage": {"out\n')
    session.spend(0.5)
    session.spend(0.01, content=[{"type": "text", "text": "x" * 1000}])
    assert not session.at_the_fast_path("Bash")
    (session.transcript.with_suffix("") / "loopwright-turn.json").write_text("")
    assert session.hook("stop").code == 0
    assert booked(session) == [1, 0.51]


def test_spend_is_booked_once_however_often_a_hook_runs(session):
    hour = {"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    session.spend(0.1, **hour)
    session.spend(0, model="<synthetic>")
    reply = {"id": "msg_0", "model": "claude-sonnet-5-6", "usage": {"output_tokens": 9000}}
    copied = {
        "type": "assistant",
        "message": reply,
        "sessionId": "session-1",
        "requestSessionId": "session-0",
    }
    session.transcript.write_text(f"{json.dumps(copied)}\n{session.transcript.read_text()}")
    session.hook("session-end")
    session.spend(0.25, model="claude-opus-5-6")
    with session.transcript.open("a") as transcript:
        transcript.write('{"type": "assistant", "message": {"usage": {"out')
    session.hook("session-end")
    session.hook("session-end")
    assert [entry["usd"] for entry in session.repo.ledger()] == [0.5, 0.5]
    assert [day["claude-code"]["usd"] for day in session.repo.state()["spend"].values()] == [1]


@pytest.mark.parametrize(("minutes_idle", "usd"), [(1, 0.01 + 0.01), (30, 0.25 + 0.01)])
def test_a_compaction_is_charged_once_for_the_context_and_its_summary(session, minutes_idle, usd):
    session.now = session.now.replace(hour=0, minute=0)
    session.spend(0, cache_read_input_tokens=100_000)
    session.hook("session-end")
    session.now += timedelta(minutes=minutes_idle)
    session.compact("x" * 3000)
    session.hook("session-end")
    session.spend(0.5)
    session.hook("session-end")
    assert booked(session) == pytest.approx([0.01, usd, 0.5])


def test_a_context_is_charged_to_one_compaction_and_as_uncached_if_its_age_is_unknown(session):
    reply = {"id": "msg_0", "model": "claude-sonnet-5-6", "usage": {"cache_read_input_tokens": 100_000}}
    session.transcript.parent.mkdir(exist_ok=True)
    session.transcript.write_text(json.dumps({"type": "assistant", "message": reply}) + "\n")
    session.compact("x" * 3000)
    session.compact("y" * 3000)
    session.hook("session-end")
    assert sum(booked(session)) == pytest.approx(0.01 + 0.25 + 0.01)


def test_a_summary_that_a_fork_starts_with_costs_it_nothing(session):
    session.compact("x" * 3000)
    for _ in range(2):
        session.spend(0.5)
        session.hook("session-end")
    assert booked(session) == [0.5, 0.5]


def test_killed_sessions_are_booked_by_the_next_one(session):
    allowed = 0
    for number in range(25):
        killed = Session(session.repo, session.transcript.parent, f"killed-{number}")
        if killed.hook("user-prompt-submit").code:
            break
        killed.spend(0.14)
        allowed += 1
    assert (allowed, sum(booked(session))) == (22, pytest.approx(22 * 0.14))


def test_an_unpriced_model_costs_the_highest_known_price_and_is_told_of_once(session):
    session.spend(0.01, model="claude-unknown-9")
    ran = session.tool("Bash")
    assert ran.code == 0 and "no price for claude-unknown-9" in ran.json["systemMessage"]
    assert session.at_the_fast_path("Bash")
    assert (session.hook("session-end").out, booked(session)) == ("", [0.05])
