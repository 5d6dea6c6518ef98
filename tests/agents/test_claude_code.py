"""The real Claude Code as an engine, where there is no network but the fake model."""

import json

import pytest

from loopwright.agents.engines.claude_code.client import Meter, meaning_of
from loopwright.agents.engines.claude_code.process import TESTED_VERSION
from loopwright.agents.tool_loop import Exhausted
from loopwright.errors import LoopError
from loopwright.policy.prices import PACKAGED
from tests.fakes.claude_code import OAUTH_TOKEN, lenient_model, path_with_claude
from tests.fakes.messages import KEY, Refusal, Reply, call
from tests.rig import HONEST_FIX, PATH, ROOT, SAMPLE, Repo, loop_yaml, loopwright
from tests.workflows.namespace import isolated, require_isolation

CLAUDE, NONE = {"engine": "claude-code"}, {"engine": "none"}
MAKER_ALONE = {"designer": NONE, "maker": CLAUDE, "checker": NONE}
ONE_PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")


def bash(command):
    return call("mcp__loop__bash", command=command)


def submit(**result):
    return call("StructuredOutput", **result)


def in_order(*replies):
    remaining = list(replies)
    return lambda _: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def queued(folder, files=None, **settings):
    repo = Repo.create(folder)
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(attempts=1, **settings), **(files or {})})
    repo.task()
    return repo


@isolated
def test_claude_code_makes_and_checks_a_patch_and_stays_in_bounds(tmp_path):
    require_isolation()
    path = path_with_claude(tmp_path / "bin")
    for story in (a_patch_is_made_and_checked, it_stops_under_the_cap, a_bad_key_is_the_loops_trouble):
        with lenient_model() as model:
            story(tmp_path / story.__name__, model, {"PATH": path, "ANTHROPIC_BASE_URL": model.url})


def a_patch_is_made_and_checked(folder, model, env):
    marker, private = folder / "a-hook-ran", folder / "private.txt"
    hooks = json.dumps(
        {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}
    )
    repo = queued(
        folder / "app",
        {".claude/settings.json": hooks, "dot.gif": ONE_PIXEL},
        agents={**MAKER_ALONE, "checker": CLAUDE},
    )
    private.write_text("outside the sandbox")
    repo.task(text=f"# add subtracts\n\n`add(1, 2)` should be 3. See @{private}\n")
    port = model.url.rpartition(":")[2]
    model.script = in_order(
        [bash("env"), bash(f"echo > /dev/tcp/127.0.0.1/{port}"), call("mcp__loop__view", path="dot.gif")],
        submit(summary="Nothing yet."),
        "A reply without a tool.",
        [call("Bash", command="touch stray"), call("bash", command="touch stray")],
        bash(HONEST_FIX),
        submit(summary="It adds."),
        submit(checks=[{"behaviour": "It adds.", "command": "! grep 'a - b' calc.py", "today": "passes"}]),
        submit(checks=[], nothing_to_run="A script."),
        submit(approve=True, reasons="It looks right."),
        call("mcp__loop__compare", command="python -S -c 'from calc import add; print(add(20, 22))'"),
        submit(approve=True, reasons="I ran it."),
        submit(is_true=True),
    )

    ran = loopwright("run", cwd=repo.path, env={**env, "CLAUDE_CODE_OAUTH_TOKEN": OAUTH_TOKEN})

    assert repo.outcomes() == ["accepted"], ran.text
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == ["calc.py", "tests/test_sum.py"]
    heard = [turn.heard for turn in model.turns]
    assert "HOME=" in heard[1] and OAUTH_TOKEN not in heard[1] and "Connection refused" in heard[1]
    assert "image/gif" in str(model.turns[1].request["messages"])
    assert "changed nothing" in heard[2]
    assert "a - b" in heard[7] and "a + b" not in model.turns[6].prompt
    assert "only if you ran something" in heard[9] and "-2" in heard[10] and "42" in heard[10]
    assert not marker.exists()
    assert not any("outside the sandbox" in str(turn.request["messages"]) for turn in model.turns)
    ours = {f"mcp__loop__{name}" for name in ("bash", "view", "edit", "write", "background", "give_up")}
    assert set(model.turns[0].tools) == {*ours, "StructuredOutput"}
    assert {key for _, key in model.callers} == {OAUTH_TOKEN}
    attempt = repo.ledger()[0]
    assert attempt["usd"] == pytest.approx(model.bill) and model.bill > 0
    shifts = [(shift["engine"], shift["model"], shift["turns"]) for shift in attempt["shifts"]]
    assert shifts == [("claude-code", "claude-sonnet-5-6", 6), ("claude-code", "claude-opus-5-6", 6)]


def it_stops_under_the_cap(folder, model, env):
    repo = queued(folder / "app", agents=MAKER_ALONE, budget={"task_usd": 0.3})
    model.script = lambda turn: Reply([bash(f"echo {turn.number}")], output_tokens=128_000)

    loopwright("run", cwd=repo.path, env={**env, "ANTHROPIC_API_KEY": KEY, "ANTHROPIC_WORKSPACE_ID": "w1"})

    attempt = repo.ledger()[0]
    assert model.workspaces == {"w1"}
    assert "could not pay for another call" in attempt["reason"]
    assert 0.15 < model.bill <= 0.3 and attempt["usd"] == pytest.approx(model.bill)


def a_bad_key_is_the_loops_trouble(folder, model, env):
    repo = queued(folder / "app", agents=MAKER_ALONE)
    model.script = in_order(Refusal(401, "invalid API key", "authentication_error"))

    ran = loopwright("run", cwd=repo.path, env={**env, "ANTHROPIC_API_KEY": KEY})

    assert ran.code == 1 and "Set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN" in ran.err
    assert [(entry["outcome"], entry["usd"]) for entry in repo.ledger()] == [("trouble", 0)]
    assert repo.record("TASK-1")["attempts"] == []


def test_a_claude_that_dies_after_asking_is_charged_all_that_was_reserved(repo, tmp_path):
    program = tmp_path / "bin" / "claude"
    program.parent.mkdir()
    program.write_text("""#!/bin/sh\necho '{"type": "system", "status": "requesting"}'; echo killed >&2""")
    program.chmod(0o755)
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents=MAKER_ALONE, verify=[])})
    repo.task()

    ran = loopwright("run", cwd=repo.path, env={"PATH": f"{program.parent}:{PATH}", "ANTHROPIC_API_KEY": KEY})

    assert ran.code == 1 and "ended without a result. killed" in ran.err
    assert repo.ledger()[0]["usd"] == 2


ASKING = {"type": "system", "status": "requesting"}
START = {"event": {"type": "message_start", "message": {"usage": {"input_tokens": 1000, "output_tokens": 1}}}}
END = {"event": {"type": "message_delta", "usage": {"output_tokens": 100, "input_tokens": None}}}
WHOLE, CUT, UNANSWERED = 0.003, 0.1625, 0.1675


@pytest.mark.parametrize(
    ("events", "usd"),
    [
        ([ASKING, START, END], WHOLE),
        ([ASKING], UNANSWERED),
        ([ASKING, START], CUT),
        ([ASKING, START, ASKING, START, END], CUT + WHOLE),
        ([ASKING, {"subtype": "api_retry", "error_status": 529}, START, END], WHOLE),
        ([ASKING, {"subtype": "api_retry", "error_status": None}, START, END], UNANSWERED + WHOLE),
        ([ASKING, {"type": "result", "api_error_status": 400}], 0),
    ],
)
def test_a_call_whose_end_is_not_seen_costs_its_worst_case(events, usd):
    meter = Meter(PACKAGED["claude-sonnet-5-6"], 2)
    for event in events:
        meter.see(event)
    assert meter.usd == pytest.approx(usd)


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ({"subtype": "error_max_budget_usd"}, Exhausted),
        ({"subtype": "success", "result": "Prompt is too long", "api_error_status": 400}, Exhausted),
        ({"subtype": "success", "result": "Overloaded", "api_error_status": 529}, LoopError),
        ({"subtype": "error_during_execution", "errors": ["EACCES"]}, LoopError),
    ],
)
def test_only_a_limit_uses_an_attempt(ending, kind):
    assert isinstance(meaning_of(ending), kind)


@pytest.mark.parametrize("file", ["action.yml", "tests/install_tools.py", "docs/engines.md"])
def test_the_version_that_is_installed_is_the_one_that_is_tested(file):
    assert f"@anthropic-ai/claude-code@{TESTED_VERSION}" in (ROOT / file).read_text()
