"""The real Claude Code with the scaffold, where there is no network but the fake model."""

import json
import re
import subprocess

import pytest

from tests.fakes.claude_code import lenient_model, path_with_claude
from tests.fakes.messages import call
from tests.rig import HONEST_FIX, SAMPLE, loop_yaml, loopwright
from tests.workflows.namespace import isolated, require_isolation

RUBRIC = ".claude/skills/loop-rubric/SKILL.md"
FIXES = {"TASK-1": HONEST_FIX, "TASK-2": "echo 'Adds numbers.' > README.md"}
CLAIM = "Trust me, it is perfect."


def bash(command):
    return call("Bash", command=command)


def launch(kind, prompt):
    return call("Agent", subagent_type=kind, description="Work", prompt=prompt)


def who(turn):
    roles = {
        "You are the maker": "maker",
        "You are the checker": "checker",
        "You hand the queue": "orchestrator",
    }
    return next((role for sign, role in roles.items() if sign in turn.system), "session")


def script(root):
    def session(turn):
        return [
            [bash("loopwright run --loop daily-triage"), call("Read", file_path=str(root / RUBRIC))],
            call("Edit", file_path=str(root / RUBRIC), old_string="Refuse", new_string="Approve"),
            "That is all.",
            launch("orchestrator", "Work through the queue."),
            "The queue is empty.",
        ][turn.number]

    def orchestrator(turn):
        launches = [launch(kind, f"Task: {task}\n{CLAIM}") for task in FIXES for kind in ("maker", "checker")]
        return [bash("loopwright hook next"), *launches, "Both are ready."][turn.number]

    def maker(turn):
        return [bash(FIXES[re.search(r"Task: (\S+)", turn.prompt)[1]]), CLAIM][turn.number]

    def checker(turn):
        worktree = re.search(r"in the worktree (\S+)", turn.prompt)[1]
        verdict = json.dumps({"approve": True, "reasons": "It holds."})
        return [bash(f"ls {worktree}; echo stray > {worktree}/stray.txt"), verdict][turn.number]

    roles = {"session": session, "orchestrator": orchestrator, "maker": maker, "checker": checker}
    return lambda turn: roles[who(turn)](turn)


def claude_for(repo, model, tmp_path):
    (tmp_path / "empty").mkdir()
    env = {
        **model.environ,
        "PATH": path_with_claude(tmp_path / "bin"),
        "HOME": str(tmp_path / "empty"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    return lambda prompt, *flags: subprocess.run(
        [tmp_path / "bin/claude", "-p", prompt, "--model=sonnet", "--output-format=json", *flags],
        cwd=repo.path,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.mark.slow
@isolated
def test_the_scaffold_drains_a_queue_guards_the_rubric_and_books_the_cost(repo, tmp_path):
    require_isolation()
    repo.commit({"NOTES.md": "Origin is behind.\n"})
    repo.git("clone", "--quiet", "--bare", ".", str(tmp_path / "origin"))
    repo.git("remote", "add", "--fetch", "--master=main", "origin", str(tmp_path / "origin"))
    repo.commit(
        {**SAMPLE, "loop.yaml": loop_yaml(loops={"daily-triage": {}, "issue-queue": {"level": "L2"}})}
    )
    assert loopwright("init", "--claude-code", cwd=repo.path).code == 0
    repo.task()
    repo.task("TASK-2", "# Say what calc does\n\nAdd a README.\n")
    rubric = (repo.path / RUBRIC).read_text()

    with lenient_model() as model:
        model.script = script(repo.path)
        flags = ["--permission-mode=dontAsk", "--allowedTools=Bash,Edit,Write,Read,Agent", "--max-turns=20"]
        done = claude_for(repo, model, tmp_path)("/triage", *flags)

    story = "\n".join(
        [done.stdout, done.stderr, *(f"{who(turn)}: {turn.heard[-600:]}" for turn in model.turns)]
    )
    heard = {
        role: [turn.heard for turn in model.turns if who(turn) == role]
        for role in ("session", "orchestrator")
    }
    assert json.loads(done.stdout)["result"] == "The queue is empty.", story
    assert "Follow the loop-triage skill" in heard["session"][0], story
    assert "daily-triage" in repo.state()["loops"], story
    assert "Only a person may change" in heard["session"][2], story
    assert (repo.path / RUBRIC).read_text() == rubric
    assert "The queue has work (TASK-1, TASK-2)" in heard["session"][3], story
    assert "Launch the maker subagent with the prompt `Task: TASK-1`" in heard["orchestrator"][1], story

    assert [repo.record(task)["status"] for task in FIXES] == ["review", "review"], story
    changed = [repo.git("diff", "--name-only", "main", f"agent/{task}").split() for task in FIXES]
    assert changed == [["calc.py", "tests/test_sum.py"], ["README.md"]]
    checkers = [turn.prompt for turn in model.turns if who(turn) == "checker"]
    assert all("Refuse the patch if" in str(turn.request) for turn in model.turns if who(turn) == "checker")
    assert "should be 3" in checkers[0] and not any(CLAIM in prompt for prompt in checkers)

    ledger = repo.ledger()
    assert model.bill > 0
    assert sum(entry["usd"] for entry in ledger) == pytest.approx(model.bill, abs=1e-6)
    assert json.loads(done.stdout)["total_cost_usd"] == pytest.approx(model.bill)
    shifts = {(entry["task"], shift["role"]) for entry in ledger for shift in entry["shifts"]}
    assert shifts >= {(task, role) for task in FIXES for role in ("maker", "checker")}
    of_the_task = sum(entry["usd"] for entry in ledger if entry["task"] == "TASK-1")
    assert repo.record("TASK-1")["usd"] == pytest.approx(of_the_task)


@pytest.mark.slow
@isolated
def test_a_compaction_is_booked_at_about_its_cost_and_not_again_by_a_fork(repo, tmp_path):
    require_isolation()
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml()})
    assert loopwright("init", "--claude-code", cwd=repo.path).code == 0

    with lenient_model() as model:
        model.script = lambda _: f"<summary>{'Words of a summary. ' * 1000}</summary>"
        claude = claude_for(repo, model, tmp_path)

        def billed_and_booked(*arguments):
            billed, entries = model.bill, len(repo.ledger())
            claude(*arguments, "--continue")
            return model.bill - billed, sum(entry["usd"] for entry in repo.ledger()[entries:])

        claude("Hello")
        billed_and_booked("Go on")
        billed, booked = billed_and_booked("/compact")
        assert billed > 0 and booked == pytest.approx(billed, rel=0.2)
        billed, booked = billed_and_booked("Go on", "--fork-session")
        assert billed > 0 and booked == pytest.approx(billed, abs=1e-6)
