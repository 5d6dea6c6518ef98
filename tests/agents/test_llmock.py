"""The model client against llmock, a server that others wrote, which breaks real connections."""

import threading
import time
from contextlib import closing

import pytest
from llmock.scenarios import Fail, Reply, StreamFault, ToolCall
from llmock.testing import LLMockServer

from loopwright.agents.engines.anthropic.client import MessagesClient
from loopwright.errors import LoopError
from loopwright.models.agents import Agent
from loopwright.policy.prices import pricing_of

NAME = "claude-sonnet-5-6"
TOOLS = [{"name": "bash", "description": "Run it.", "input_schema": {"type": "object"}}]
ONE_RESERVATION = 0.16


@pytest.fixture(scope="module")
def server():
    with LLMockServer() as started:
        yield started


@pytest.fixture
def client(server):
    server.state.scenarios.clear()
    environ = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": server.base_url("anthropic")}
    with closing(
        MessagesClient(Agent(model=NAME), pricing_of(NAME, {}), 0.5, environ, threading.Event())
    ) as model:
        yield model


def ask(server, client, fault):
    server.state.scenarios.add(fault, Reply(tool_calls=(ToolCall("bash", {"command": "ls"}),), times=None))
    return client.reply("Work.", TOOLS, [{"role": "user", "content": "The task."}], time.monotonic() + 300)


@pytest.mark.parametrize(
    ("fault", "unknown_calls"),
    [
        (Fail(529, retry_after=0, times=2), 0),
        (Fail(429, retry_after=0), 0),
        (StreamFault("disconnect", after_chunks=2), 1),
        (StreamFault("truncate", after_chunks=0), 1),
        (StreamFault("truncate", after_chunks=3, times=2), 2),
        (StreamFault("malformed", after_chunks=2), 1),
    ],
)
def test_a_fault_is_survived_and_only_a_broken_stream_is_charged(server, client, fault, unknown_calls):
    assert ask(server, client, fault).content[-1].input == {"command": "ls"}
    assert client.usd == pytest.approx(unknown_calls * ONE_RESERVATION, abs=0.01)


@pytest.mark.parametrize("fault", [Fail(529, retry_after=0, times=None), StreamFault("truncate", times=None)])
def test_a_lasting_fault_is_the_loops_trouble_and_stays_within_the_allowance(server, client, fault):
    with pytest.raises(LoopError, match="No attempt was used"):
        ask(server, client, fault)
    assert client.usd <= 0.5
