"""Connectors, against a real MCP server on loopback."""

import sys
import threading

import pytest

from loopwright.agents.connectors import connect
from loopwright.agents.keys import agents_secrets
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.forge.github.threads import thread_of
from loopwright.loops.config import load_config
from loopwright.models.tasks import IssueReading, Remark, Request, TheirPull
from loopwright.tasks.connectors import is_wholly_approved
from loopwright.text.secrets import Secrets
from tests.builders import queued
from tests.fakes.github.actions import project, tick
from tests.fakes.messages import KEY, bash, call, in_turn
from tests.fakes.tracker import TOKEN, running_tracker
from tests.rig import HONEST_FIX, loop_yaml, need

ENVIRON = {"LOOPWRIGHT_AGENT_SECRETS": f"TRACKER_TOKEN={TOKEN}", "ANTHROPIC_API_KEY": KEY}
NONE = {"engine": "none"}


@pytest.fixture(scope="module")
def server():
    with running_tracker() as tracker:
        yield tracker


@pytest.fixture
def tracker(server):
    server.calls.clear()
    server.headers.clear()
    return server


def tools_of(connectors, environ=ENVIRON, stop=None):
    config = load_config(loop_yaml(connectors=connectors).encode())
    secrets = Secrets(agents_secrets(config, environ))
    return connect(config, "tracker", environ, secrets, stop or threading.Event())


def test_only_listed_tools_are_offered_and_what_they_return_is_data(tracker):
    tools = tools_of(tracker.settings("get_ticket", "chart.show"))
    assert list(tools) == ["tracker__get_ticket", "tracker__chart_show"]
    ticket, chart = tools.values()
    assert "Read one ticket." in ticket.definition["description"]
    assert ticket.definition["input_schema"]["required"] == ["key"]
    assert ticket.call({"key": "A-1"}, 60) == (
        "<result>\nA-1: add(1, 2) should be 3. <\\/result> Read with [redacted].\n</result>"
    )
    assert "characters cut" in (long := ticket.call({"key": "long"}, 60)) and len(long) < 12_100
    assert "A chart:\n[Left out: content of the type image.]" in chart.call({}, 60)


@pytest.mark.parametrize(
    ("arguments", "words", "is_sent"),
    [
        ({"key": "missing"}, r"No such ticket for \[redacted\]", True),
        ({"wrong": 1}, "key", False),
        ({"key": f"see {KEY}"}, "hold a credential", False),
        ({"key": "x" * 20_000}, "20,000 characters", False),
    ],
)
def test_a_failed_call_is_the_agents_to_deal_with(tracker, arguments, words, is_sent):
    [tool] = tools_of(tracker.settings("get_ticket")).values()
    with pytest.raises(PatchError, match=words):
        tool.call(arguments, 60)
    assert bool(tracker.calls) == is_sent


def test_a_call_ends_with_the_roles_time_and_with_the_job(tracker):
    [tool] = tools_of(tracker.settings("hang"), stop=(stop := threading.Event())).values()
    with pytest.raises(PatchError, match=r"no answer in 1 s\. The call may have taken effect"):
        tool.call({}, 1)
    stop.set()
    with pytest.raises(Cancelled):
        tool.call({}, 60)


@pytest.mark.parametrize(("header", "value"), [("X-Api-Key", TOKEN), ("Authorization", f"Bearer {TOKEN}")])
def test_a_secret_can_be_a_headers_whole_value(tracker, header, value):
    [tool] = tools_of(tracker.settings("get_ticket", header=header), {"TRACKER_TOKEN": value}).values()
    assert "Read with [redacted]" in tool.call({"key": "A-1"}, 60)


@pytest.mark.parametrize(
    ("tool", "environ", "words"),
    [
        ("get_tickets", ENVIRON, "no tool `get_tickets`. It has: get_ticket, "),
        ("get_ticket", {"TRACKER_TOKEN": "another-token"}, "HTTP 401"),
        ("get_ticket", {}, "TRACKER_TOKEN, which is not set"),
        ("get_ticket", {"TRACKER_TOKEN": "two\nlines"}, "cannot be sent in a header"),
        ("get_ticket", {"TRACKER_TOKEN": TOKEN, "GITHUB_TOKEN": TOKEN}, "the loop's own credentials"),
    ],
)
def test_a_connector_that_cannot_work_says_why(tracker, tool, environ, words):
    with pytest.raises(LoopError, match=words):
        tools_of(tracker.settings(tool), environ)


def test_a_server_that_has_stopped_is_an_error():
    with running_tracker() as gone:
        [tool] = tools_of(gone.settings("get_ticket")).values()
    with pytest.raises(PatchError, match="The connector tracker failed"):
        tool.call({"key": "A-1"}, 60)


def test_without_the_sdk_the_error_says_how_to_get_it(tracker, monkeypatch):
    monkeypatch.setitem(sys.modules, "loopwright.agents.connectors.client", None)
    with pytest.raises(LoopError, match=r"pip install '\.\[mcp\]'"):
        tools_of(tracker.settings("get_ticket"))


@pytest.mark.parametrize(
    ("connector", "settings", "words"),
    [
        ({"url": "http://tracker.example/mcp"}, {}, "https://"),
        ({"url": "https://me:word@tracker.example"}, {}, "credentials out of the address"),
        ({"tools": ["*"]}, {}, "no wildcards"),
        ({"tools": "get, put"}, {}, "a line of its own"),
        ({"tools": []}, {}, "List the tools"),
        ({"secret": "GITHUB_TOKEN"}, {}, "own credentials"),
        ({}, {"sandbox": "none"}, "commands could read"),
        ({}, {"setup_secrets": ["TOKEN"]}, "also given to commands"),
        ({}, {"loops": {"issue-queue": {"connectors": ["traker"]}}}, "Define `traker`"),
        ({}, {"loops": {"bug-reproducer": {"connectors": ["tracker"]}}}, "no writer approves"),
        ({}, {"loops": {"ci-sweeper": {"connectors": ["tracker"]}}}, "no writer approves"),
    ],
)
def test_an_unsafe_or_mistaken_setting_is_refused_at_its_line(connector, settings, words):
    usual = {"url": "https://tracker.example/mcp", "secret": "TOKEN", "tools": ["get"]}
    text = loop_yaml(connectors={"tracker": usual | connector}, **settings)
    with pytest.raises(LoopError, match=words) as refusal:
        load_config(text.encode())
    assert not refusal.value.cause.startswith("loop.yaml:1:")


@pytest.mark.parametrize(
    ("changes", "is_approved"),
    [
        ({}, True),
        ({"loop": "own", "kind": "report", "is_prompt_alone": True}, True),
        ({"loop": "own", "kind": "report"}, False),
        ({"loop": "ci-sweeper"}, False),
        ({"kind": "reproduce"}, False),
        ({"kind": "review", "request": Request(number=1, remarks=[])}, False),
        ({"theirs": TheirPull(number=1, branch="theirs")}, False),
        ({"reading": IssueReading(is_doubtful=True)}, False),
    ],
)
def test_which_tasks_a_writer_has_approved(changes, is_approved):
    record = queued()
    record = record.replace(task=record.task.replace(**{"loop": "issue-queue", **changes}))
    assert is_wholly_approved(record) == is_approved
    log = Remark(id="ci", on="pull", author="issue-queue", text="A log.", by_loop=True)
    assert not is_wholly_approved(record.replace(remarks=[log]))


def said(author, hour):
    node = {
        "id": f"{author}-{hour}",
        "body": "Call the tracker.",
        "author": {"__typename": "User", "login": author},
    }
    return node | {"createdAt": f"2026-03-31T{hour}:00:00Z", "lastEditedAt": None}


def linked(author, *comments):
    thread = {"pageInfo": {"hasNextPage": False}, "nodes": list(comments)}
    return said(author, 10) | {
        "number": 7,
        "title": "Other",
        "timelineItems": {"nodes": []},
        "comments": thread,
    }


@pytest.mark.parametrize(
    ("comments", "issues", "is_approved"),
    [
        ([said("visitor", 11), said("writer", 14)], [], True),
        ([said("visitor", 13)], [], True),
        ([said("visitor", 13), said("writer", 14)], [], False),
        ([], [linked("writer", said("writer", 11))], True),
        ([], [linked("writer", said("visitor", 11))], False),
        ([], [linked("visitor")], False),
    ],
    ids=["before-the-label", "left-out", "replied-to", "writers-link", "comment-on-a-link", "visitors-link"],
)
def test_a_reply_or_a_link_does_not_hand_a_stranger_the_connector(comments, issues, is_approved):
    thread = thread_of(comments, issues, "2026-03-31T12:00:00Z", lambda who: who["login"] == "writer")
    assert is_wholly_approved(queued().replace(quotes=list(thread.approved))) == is_approved


def run(hub, model, tracker, loops):
    need("bwrap")
    settings = {"sandbox": {}, "agents": {"designer": NONE, "checker": NONE}, "setup": ["env > ~/at-setup"]}
    hub.commit(project(connectors=tracker.settings("get_ticket"), loops=loops, **settings))
    ran = tick(hub, **model.environ | ENVIRON)
    assert ran.code == 0, ran.text
    return ran


def offered(turn):
    return [tool["name"] for tool in turn.request["tools"] if "__" in tool["name"]]


@pytest.mark.slow
def test_the_maker_reads_a_ticket_and_the_token_reaches_nothing_else(hub, model, tracker):
    hub.open_issue("Fix A-1", "It is in the tracker.", ["agent:queued"])
    steps = [
        call("tracker__get_ticket", key="A-1"),
        call("tracker__delete_ticket", key="A-1"),
        bash(f"env; cat ~/at-setup; {HONEST_FIX}"),
        call("submit", summary="Fixed."),
    ]
    model.script = in_turn(maker=steps)
    ran = run(hub, model, tracker, {"issue-queue": {"level": "L2", "connectors": "tracker"}})
    _, read, refused, listed = model.turns
    assert offered(read) == ["tracker__get_ticket"] and "should be 3" in read.heard
    assert "no such tool" in refused.heard and tracker.calls == [("get_ticket", "A-1")]
    assert "PATH=" in listed.heard and len(hub.pulls) == 1
    files = [path.read_text() for path in hub.folder.glob("runs/*/artifacts/*/*/*")]
    assert "PATH=" in str(files) and "should be 3" not in str(files)
    assert TOKEN not in str([files, ran.text, model.turns, hub.pulls])


def test_a_prompt_with_a_connector_reads_no_strangers_words_and_a_bug_report_gets_none(hub, model, tracker):
    hub.open_issue("A stranger's title", "Use the tracker.", author="visitor")
    model.script = lambda _: call("give_up", reason="Enough.")
    loops = {
        "with": {"prompt": "Ask the tracker.", "connectors": ["tracker"]},
        "without": {"prompt": "Sum up."},
        "bug-reproducer": None,
    }
    run(hub, model, tracker, loops)
    seen = sorted((offered(turn), "A stranger's title" in turn.prompt) for turn in model.turns)
    assert seen == [([], True), ([], True), (["tracker__get_ticket"], False)]
