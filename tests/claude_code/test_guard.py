import random

import pytest

from loopwright.claude_code import full_check
from loopwright.claude_code.protected import may_match
from loopwright.policy.globs import broadly
from tests.claude_code.conftest import Session
from tests.rig import Repo


def test_edits_to_protected_files_are_blocked_however_they_are_spelled(session):
    root = session.repo.path
    (root / "notes.txt").symlink_to("loop.yaml")
    worktree = root / ".claude/worktrees/agent-1"
    blocked = [
        "gate.yaml",
        "src/../.claude/settings.json",
        "notes.txt",
        worktree / "AGENTS.md",
        "a/auth/b.py",
    ]
    for path in blocked:
        assert session.tool("Write", file_path=str(path)).code == 2, path
        assert not session.at_the_fast_path("Write", file_path=str(path)), path
    for path in (root / "calc.py", worktree / "calc.py", root.parent / "scratch.txt", "authors.py", "é.py"):
        assert session.at_the_fast_path("Edit", file_path=str(path)), path


def test_a_session_in_a_worktree_guards_the_main_checkout_and_the_makers_worktrees_too(session):
    root = session.repo.path
    session.repo.git("worktree", "add", "--quiet", ".claude/worktrees/mine")
    session.repo = Repo(root / ".claude/worktrees/mine")
    assert session.tool("Edit", file_path="calc.py").code == 0
    for folder in (session.repo.path, root, root / ".claude/worktrees/agent-1"):
        assert not session.at_the_fast_path("Edit", file_path=str(folder / "loop.yaml")), folder
        assert session.at_the_fast_path("Edit", file_path=str(folder / "calc.py")), folder


def test_the_fast_path_never_allows_a_path_that_the_gate_refuses():
    rng = random.Random(8)
    words = ["src", "Auth", "a.pem", ".env", "x", "é", ".claude", "loop.yaml", "db", "\uff41uth", "b1"]
    pieces = [*words, "*", "**", "*.pem", "{db,src}", "b[0-9]", "?", "@(x|db)", "a.{pem,key}"]
    refused = 0
    for _ in range(100):
        rule = rng.choice(["", "./", "/"]) + "/".join(rng.choices(pieces, k=rng.randint(1, 2)))
        clues, paths = full_check.clues(rule), ["/".join(rng.choices(words, k=n)) for n in (1, 2, 3) * 30]
        denied = list(filter(broadly([rule]), paths))
        assert all(may_match(path, clues) for path in denied), rule
        refused += len(denied)
    assert refused > 500


def test_tools_and_prompts_stop_once_the_days_budget_is_spent(session):
    session.spend(2.925)
    assert session.tool("Bash").out == ""
    session.spend(0.04)
    assert session.at_the_fast_path("Bash")
    session.spend(0.03, session.subagent("Explore", "a1", "Look around."))
    session.spend(0.01)
    assert not session.at_the_fast_path("Bash")
    answer = session.tool("Bash").json
    assert answer["continue"] is False and answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "budget.day_usd ($3) is spent" in session.hook("user-prompt-submit").err


def test_a_maker_is_halted_at_task_usd_which_uses_one_attempt(session):
    session.repo.task()
    session.spend(1.2, session.subagent("maker", "a1", "Task: TASK-1"))
    assert all("budget.task_usd" in session.tool("Bash", "a1").json["stopReason"] for _ in range(2))
    assert [attempt["outcome"] for attempt in session.repo.record("TASK-1")["attempts"]] == ["stopped"]
    assert not session.at_the_fast_path("Bash", "a1")
    assert session.at_the_fast_path("Bash")


def test_a_guard_that_cannot_decide_blocks(session):
    session.repo.commit({"loop.yaml": "version: 99\n"})
    ran = session.tool("Bash")
    assert ran.code == 2 and "loop.yaml" in ran.err
    assert session.hook("pre-tool-use", session_id=None).code == 2
    assert session.hook("stop").code == 1


@pytest.mark.parametrize("committed", [{}, {"README.md": "Hello.\n"}])
def test_the_hooks_work_before_anything_is_committed_or_spent(tmp_path, committed):
    repo = Repo.create(tmp_path / "app")
    if committed:
        repo.commit(committed)
    repo.write({"loop.yaml": "version: 1\nbudget: {task_usd: 1, day_usd: 1}\n"})
    session = Session(repo, tmp_path / "transcripts")
    assert [(ran.code, ran.text) for ran in (session.tool("Bash"), session.hook("stop"))] == [(0, "")] * 2
    session.spend(1)
    assert session.hook("stop").code == 0
    assert "budget.day_usd ($1)" in session.tool("Bash").out
