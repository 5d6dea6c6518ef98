"""The model client, against servers that stall or break the protocol."""

import json
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest

from loopwright.agents.engines.anthropic.client import MessagesClient
from loopwright.agents.tool_loop import Exhausted
from loopwright.errors import Cancelled, LoopError
from loopwright.models.agents import Agent
from loopwright.policy.prices import pricing_of
from tests.fakes.loopback import QuietHandler, serving

NAME = "claude-sonnet-5-6"
ONE_RESERVATION = pytest.approx(0.16, abs=0.01)


@contextmanager
def model_of(chunks, stop):
    """It can pay for one call."""

    class Handler(QuietHandler):
        def do_POST(self):
            self.body()
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for chunk in chunks():
                    self.wfile.write(chunk.encode())

    with serving(Handler) as url:
        environ = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url}
        with closing(MessagesClient(Agent(model=NAME), pricing_of(NAME, {}), 0.17, environ, stop)) as model:
            yield model


def ask(model, seconds=300):
    return model.reply("Work.", [], [{"role": "user", "content": "The task."}], time.monotonic() + seconds)


@pytest.mark.parametrize(("seconds", "ending"), [(300, Cancelled), (0.3, Exhausted)])
def test_a_stream_of_pings_does_not_hold_off_a_cancellation_or_the_deadline(seconds, ending):
    stop, left = threading.Event(), threading.Event()

    def pings():
        if ending is Cancelled:
            stop.set()
        for _ in range(200):
            yield "event: ping\ndata: {}\n\n"
            if left.wait(0.05):
                return
        yield 'event: error\ndata: {"error": {"message": "Nobody left."}}\n\n'

    with model_of(pings, stop) as model:
        with pytest.raises(ending):
            ask(model, seconds)
        left.set()
    assert model.usd == ONE_RESERVATION


def test_a_reply_that_rambles_past_the_deadline_is_kept_as_far_as_it_came():
    left = threading.Event()

    def rambling():
        for event in (
            {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 1}}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        ):
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
        delta = {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": "And so "},
        }
        while not left.wait(0.02):
            yield f"event: content_block_delta\ndata: {json.dumps(delta)}\n\n"

    with model_of(rambling, threading.Event()) as model:
        with pytest.raises(Exhausted, match="in the middle of a reply") as ended:
            ask(model, 2)
        left.set()
    assert ended.value.unfinished.content[0].text.startswith("And so ")
    assert model.usd == ONE_RESERVATION


def test_no_call_is_paid_for_after_the_deadline():
    with model_of(list, threading.Event()) as model, pytest.raises(Exhausted, match="time"):
        ask(model, -1)
    assert model.usd == 0


def test_events_without_their_fields_are_named_as_malformed():
    events = [
        'event: message_start\ndata: {"type": "message_start", "message": {"content": []}}\n\n',
        'event: message_delta\ndata: {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}\n\n',
    ]
    with model_of(lambda: events, threading.Event()) as model, pytest.raises(LoopError, match="malformed"):
        ask(model)
    assert model.usd == ONE_RESERVATION
