"""The `anthropic` engine, against the strict fake."""

import random
import re
import threading

import pytest

from loopwright.agents.assignment import Assignment, EngineContext
from loopwright.agents.engines import run_assignment
from loopwright.models.agents import Agent
from loopwright.models.config import Config
from loopwright.models.replies import Summary
from loopwright.workspace.git import Git
from loopwright.workspace.preparation import prepared
from tests.fakes.messages import Refusal, Reply, bash, call, garbled, in_turn
from tests.rig import PATH, SAMPLE

SUBMIT = call("submit", summary="Done.")


@pytest.fixture
def checkout(repo):
    base = repo.commit({**SAMPLE, "dos.txt": b"one\r\ntwo\r\n"})
    with prepared(
        Git(repo.path / ".git"), base, Config(version=1), {"PATH": PATH}, threading.Event()
    ) as made:
        yield made


@pytest.fixture
def maker(checkout, model):
    def maker(*replies, usd=2.0, url=None, headroom=0.0, **settings):
        if replies:
            model.script = in_turn(maker=replies)
        agent = Agent(model="claude-sonnet-5-6", **settings)
        environ = {**model.environ, "ANTHROPIC_BASE_URL": url or model.url}
        place = EngineContext(checkout, Config(version=1), environ, lambda _: None, lambda _: None)
        return run_assignment(
            Assignment("maker", agent, "Instructions. " * 200, "The task.", Summary, usd, headroom=headroom),
            place,
        )

    return maker


def test_the_spend_is_the_providers_own_bill_and_later_turns_read_the_cache(maker, model):
    worked = maker(bash("ls"), bash("cat calc.py"), SUBMIT, effort="low")
    assert worked.result == Summary(summary="Done.")
    assert worked.shift.usd == pytest.approx(model.bill)
    assert worked.shift.tokens.cache_read > worked.shift.tokens.cache_write > 0
    assert model.turns[0].request["output_config"] == {"effort": "low"}


def test_the_bill_never_passes_the_allowance(maker, model):
    rng = random.Random(1)
    for _ in range(8):
        allowance, model.bill = rng.uniform(0.005, 0.5), 0
        model.script = lambda turn: Reply(
            [call("unknown", noise="語" * rng.randrange(9000), turn=turn.number)],
            output_tokens=rng.choice([50, 10**6]),
            cut=rng.random() < 0.15,
        )
        worked = maker(usd=allowance)
        assert model.bill <= worked.shift.usd + 1e-7 <= allowance + 2e-7
        assert worked.result.outcome in ("stopped", "trouble")


@pytest.mark.parametrize(
    ("usd", "headroom"), [(0.56, 0.28), (0.6, 0)], ids=["designer and blind checks", "review and reporter"]
)
def test_any_role_can_use_what_it_is_told_and_is_warned_before_it_is_stopped(maker, model, usd, headroom):
    model.script = lambda turn: Reply([bash(f"seq {turn.number + 10}000 {turn.number + 11}000")], None, 300)
    assert maker(usd=usd, headroom=headroom).result.code == "out-of-money"
    told = float(re.search(r"You have \$([\d.]+),", model.turns[0].prompt)[1])
    assert 0.85 * told < model.bill <= usd
    assert sum("left. Finish" in turn.heard for turn in model.turns) == 2


def test_an_image_that_the_api_refuses_does_not_end_the_work(maker, model, checkout):
    (checkout.root / "cut.jpg").write_bytes(b"\xff\xd8\xff\xe0")
    replies = iter([[call("view", path="cut.jpg"), bash("echo too")], Refusal(400, "Bad image."), SUBMIT])
    model.script = lambda _: next(replies)
    assert maker().result == Summary(summary="Done.")
    assert model.turns[-1].heard == "The image cannot be shown: Bad image\ntoo"


def test_a_cut_stream_runs_nothing_and_is_charged_as_reserved(maker, model, checkout):
    replies = iter([Reply([bash("touch ran")], cut=True), SUBMIT])
    model.script = lambda _: next(replies)
    worked = maker()
    assert worked.result.summary == "Done."
    assert worked.shift.usd > model.bill + 0.1
    assert not (checkout.root / "ran").exists()


def test_a_passing_refusal_is_retried_for_free(maker, model):
    replies = iter([Refusal(529), Refusal(500), Refusal(429), SUBMIT])
    model.script = lambda _: next(replies)
    assert maker().shift.usd == pytest.approx(model.bill)


def test_a_call_cut_at_the_output_limit_is_not_run(maker, model, checkout):
    maker(Reply([bash("touch ran")], stop_reason="max_tokens"), SUBMIT)
    assert "nothing was run" in model.turns[1].heard
    assert not (checkout.root / "ran").exists()


@pytest.mark.parametrize(
    ("mistake", "answer"),
    [
        (call("bash"), "`command` is missing"),
        (call("bash", command=["ls"]), "should be text"),
        (garbled("bash", '{"command": "rm -r te'), "`command` is missing"),
        (Reply([bash("ls")], "end_turn"), "did not end as a tool call does"),
        (["\n\n", bash("echo heard")], "heard"),
        (call("grep", pattern="x"), "no such tool"),
        (call("submit", summary=""), "Give it a value"),
        (call("edit", path="calc.py", old="a", new="c"), "occurs 3 times"),
        (call("edit", path="absent.py", old="a", new="c"), "No such file"),
        (call("write", path="../x", content=""), "outside the working tree"),
        (bash("echo \0"), "NUL"),
    ],
)
def test_a_mistake_is_answered_and_work_goes_on(maker, model, mistake, answer):
    assert maker(mistake, SUBMIT).result.summary == "Done."
    assert answer in model.turns[1].heard


def test_a_reply_that_calls_every_tool_in_turn_ends_at_its_first_result(maker, model):
    """As a very small model does."""
    mistakes = [bash("add"), call("edit", path="path/to/file.txt", old="a", new="a")]
    worked = maker([*mistakes, SUBMIT, call("give_up", reason="No."), call("submit", summary="Again.")])
    assert (worked.result, len(model.turns)) == (Summary(summary="Done."), 1)


@pytest.mark.parametrize(
    ("replies", "outcome", "reason"),
    [
        (["All done!"], "stopped", "used no tool"),
        ([bash("ls")], "stopped", "repeated the same `bash` call"),
        ([bash(f"echo {n}") for n in range(6)], "stopped", "all of its 6 turns"),
        ([Reply(["No."], stop_reason="refusal")], "gave-up", "declined"),
        ([Refusal(400, "prompt is too long")], "stopped", "context"),
        ([Refusal(400, "request (9001 tokens) exceeds the available context size")], "stopped", "context"),
        ([Refusal(400, "Unknown effort.")], "trouble", "Unknown effort"),
        ([bash("ls"), Refusal(400, "Unreadable.")], "stopped", "refused by the model API (400): Unreadable."),
        (
            [Reply(["No."], "refusal", stop_details={"type": "refusal", "category": "cyber"})],
            "gave-up",
            "cyber",
        ),
        ([Reply([], "max_tokens")], "stopped", "the last was cut at the output limit"),
        ([garbled("bash", "{'command': ls}")], "trouble", "malformed"),
        ([call("give_up", reason="It contradicts a test.")], "gave-up", "contradicts"),
    ],
)
def test_every_way_of_not_finishing_has_its_outcome(maker, replies, outcome, reason):
    stop = maker(*replies, max_turns=6).result
    assert stop.outcome == outcome
    assert reason in stop.reason


def test_an_edit_keeps_a_files_line_endings(maker, checkout):
    maker(call("edit", path="dos.txt", old="one\ntwo", new="1\n2"), SUBMIT)
    assert (checkout.root / "dos.txt").read_bytes() == b"1\r\n2\r\n"


def test_long_output_is_cut_in_the_middle(maker, model):
    maker(bash("seq 200000; exit 3"), SUBMIT)
    heard = model.turns[1].heard
    assert len(heard) < 13_000
    assert heard.startswith("1\n2\n")
    assert "200000\n[The whole output is in $TMPDIR/" in heard and heard.endswith("[exited 3]")


def test_only_silence_or_failure_needs_an_exit_code(maker, model):
    maker([bash("echo fine"), bash("true"), bash("echo bad; false")], SUBMIT)
    assert model.turns[1].heard == "fine\n[exited 0]\nbad\n[exited 1]"


def test_lengths_are_kept_out_of_the_tools_and_still_hold(maker, model):
    maker(call("submit", summary="x" * 9000), SUBMIT)
    assert "Length" not in str(model.turns[0].request["tools"])
    assert "Keep it to 8000 characters" in model.turns[1].heard


def test_a_gateway_that_reports_no_usage_is_charged_as_reserved(maker, model):
    charge = model._charge
    model._charge = lambda *call: ((billed := charge(*call))[0], dict.fromkeys(billed[1], 0))
    worked = maker(*(Reply([bash(f"echo {n}")], output_tokens=10**6) for n in range(9)), usd=0.4)
    assert model.bill <= worked.shift.usd <= 0.4
