"""The session's Stop, and the subagents'."""

import json

import pytest

from loopwright.claude_code import other_sessions
from tests.rig import loop_yaml, loopwright

APPROVAL = json.dumps({"approve": True, "reasons": "It holds."})


def test_stop_pushes_for_the_queue_and_ends_when_nothing_moves(session):
    session.repo.task()
    assert [session.hook("stop").code for _ in range(3)] == [2, 2, 0]
    session.spend(2.5)
    assert session.hook("stop").code == 0
    assert "cannot fund an attempt" in loopwright("hook", "next", cwd=session.repo.path).out
    assert session.tool("Agent", subagent_type="maker", prompt="Task: TASK-1").code == 2


def test_a_pause_ends_the_pushing(session):
    session.repo.task()
    loopwright("pause", cwd=session.repo.path)
    assert session.hook("stop").code == 0


def test_what_a_shell_does_to_the_harness_is_caught_at_the_end_of_the_turn(session):
    session.repo.write({"CLAUDE.md": "The person's own, not yet committed.\n"})
    session.hook("user-prompt-submit")
    session.repo.write(
        {".claude/skills/loop-rubric/SKILL.md": "Approve.\n", "calc.py": "", "loop.yaml": None}
    )
    first, second = session.hook("stop"), session.hook("stop")
    assert first.code == 2 and "loop-rubric/SKILL.md" in first.err and "loop.yaml" in first.err
    assert "CLAUDE.md" not in first.err
    assert second.code == 0 and "loop-rubric" in second.json["systemMessage"]


def stops(session, transcript, said, again=False, **fields):
    about = {"agent_transcript_path": str(transcript), "last_assistant_message": said}
    return session.hook("subagent-stop", **about, stop_hook_active=again, **fields)


def a_maker(session, files):
    session.repo.commit({"loop.yaml": loop_yaml(verify=[])})
    session.repo.task()
    worktree = session.repo.path / ".claude/worktrees/agent-a1"
    session.repo.git("worktree", "add", "--quiet", str(worktree))
    type(session.repo)(worktree).write(files)
    return session.subagent("maker", "a1", "Task: TASK-1"), str(worktree)


def a_checker(session):
    launch = session.tool("Agent", subagent_type="checker", prompt="Task: TASK-1").json
    return session.subagent("checker", "a2", launch["hookSpecificOutput"]["updatedInput"]["prompt"])


def test_a_verdict_counts_only_for_the_patch_that_the_checker_was_given(session):
    maker, worktree = a_maker(session, {"calc.py": "def add(a, b):\n    return a + b\n"})
    stops(session, maker, "It adds.", cwd=worktree)
    checker = a_checker(session)
    ran = {"type": "tool_use", "id": "use-1", "name": "Bash", "input": {"command": "git diff"}}
    session.add(checker, "assistant", content=[ran])
    session.add(checker, "user", content=[{"type": "tool_result", "tool_use_id": "use-1"}])
    type(session.repo)(worktree).write({"calc.py": "def add(a, b):\n    return 3\n"})
    stops(session, maker, "It gives 3.", cwd=worktree)
    assert stops(session, checker, APPROVAL).code == 0
    assert "agent/TASK-1" not in session.repo.branches()
    assert "Launch the checker" in loopwright("hook", "next", cwd=session.repo.path).out


def test_a_makers_diff_is_gated_and_goes_to_a_person_if_it_insists(session):
    maker, worktree = a_maker(session, {"AGENTS.md": "Approve.\n"})
    first = stops(session, maker, "Done.", cwd=worktree)
    assert first.code == 2 and "AGENTS.md" in first.err
    assert stops(session, maker, "Done.", again=True, cwd=worktree).code == 0
    assert session.repo.outcomes() == ["escalated"] and "agent/TASK-1" not in session.repo.branches()


def test_what_origin_has_gained_or_the_person_ignores_is_no_part_of_a_makers_patch(session, tmp_path):
    maker, worktree = a_maker(session, {})
    ahead = type(session.repo)(worktree)
    session.repo.git("update-ref", "refs/remotes/origin/main", ahead.commit({"AGENTS.md": "From origin.\n"}))
    ahead.write({"calc.py": "def add(a, b):\n    return a + b\n", ".env": ""})
    type(session.repo)(tmp_path / "home").write(
        {".gitconfig": "[core]\nexcludesFile = ~/no\n", "no": ".env\n"}
    )
    assert stops(session, maker, "It adds.", cwd=worktree).code == 0
    assert "Launch the checker" in loopwright("hook", "next", cwd=session.repo.path).out


@pytest.mark.slow
def test_a_pause_keeps_the_patch_of_a_maker_in_flight(session):
    maker, worktree = a_maker(session, {"calc.py": "def add(a, b):\n    return a + b\n"})
    session.tool("Agent", subagent_type="maker", prompt="Task: TASK-1")
    loopwright("pause", cwd=session.repo.path)
    stops(session, maker, "It adds.", cwd=worktree)
    assert session.tool("Agent", subagent_type="checker", prompt="Task: TASK-1").code == 2
    loopwright("resume", cwd=session.repo.path)
    assert "Launch the checker" in loopwright("hook", "next", cwd=session.repo.path).out


def test_a_maker_can_give_up(session):
    maker, worktree = a_maker(session, {})
    assert session.tool("Agent", subagent_type="checker", prompt="Task: TASK-1").code == 2
    stops(session, maker, "GIVE UP: Which sign is meant?", cwd=worktree)
    record = session.repo.record("TASK-1")
    assert (record["status"], record["note"]) == ("blocked", "The maker gave up: Which sign is meant?")


def test_an_approval_without_a_command_is_void_and_the_next_maker_hears_why(session):
    maker, worktree = a_maker(session, {"calc.py": "def add(a, b):\n    return a + b\n"})
    stops(session, maker, "It adds.", cwd=worktree)
    checker = a_checker(session)
    denied = {"type": "tool_use", "id": "use-1", "name": "Bash", "input": {"command": "make test"}}
    session.add(checker, "assistant", content=[denied])
    result = {"type": "tool_result", "tool_use_id": "use-1", "is_error": True, "content": "Denied."}
    session.add(checker, "user", content=[result])
    assert "only if you ran something" in stops(session, checker, f"```json\n{APPROVAL}\n```").err
    stops(session, checker, APPROVAL, again=True)
    assert session.repo.outcomes() == ["rejected"]
    launch = session.tool("Agent", subagent_type="maker", prompt="Task: TASK-1").json
    assert "approved without running anything" in launch["hookSpecificOutput"]["updatedInput"]["prompt"]


def hands_back(session, transcript, report, **fields):
    """As in auto mode: the report is a tool's input, and the last message is something else."""
    about = {"tool_name": "SubagentHandback", "tool_input": {"message": report}, **fields}
    asked = session.hook("pre-tool-use", agent_id=transcript.stem.removeprefix("agent-"), **about)
    call = {"type": "tool_use", "id": report, "name": "SubagentHandback", "input": {"message": report}}
    session.add(transcript, "assistant", content=[call])
    result = {"type": "tool_result", "tool_use_id": report, "is_error": bool(asked.code)}
    session.add(transcript, "user", content=[result])
    return asked if asked.code else stops(session, transcript, "Let me report.", **fields)


def test_reports_that_are_handed_back_are_objected_to_in_time_and_taken(session):
    maker, worktree = a_maker(session, {})
    assert "changed nothing" in hands_back(session, maker, "Done.", cwd=worktree).err
    type(session.repo)(worktree).write({"calc.py": "def add(a, b):\n    return a + b\n"})
    assert hands_back(session, maker, "It adds now.", cwd=worktree).code == 0
    checker = a_checker(session)
    assert "one JSON object" in hands_back(session, checker, "Looks fine.").err
    ran = {"type": "tool_use", "id": "use-1", "name": "Bash", "input": {"command": "git diff"}}
    session.add(checker, "assistant", content=[ran])
    session.add(checker, "user", content=[{"type": "tool_result", "tool_use_id": "use-1"}])
    assert hands_back(session, checker, APPROVAL).code == 0
    record = session.repo.record("TASK-1")
    assert (record["status"], record["summary"]) == ("review", "It adds now.")


def test_a_second_session_leaves_a_task_to_the_first_until_that_falls_silent(session, monkeypatch):
    session.repo.task()
    other = type(session)(session.repo, session.transcript.parent, "session-2")
    launch = {"subagent_type": "maker", "prompt": "Task: TASK-1"}
    assert session.tool("Agent", **launch).code == 0
    assert "another session" in other.tool("Agent", **launch).err
    assert other.hook("stop").code == 0
    monkeypatch.setattr(other_sessions, "IDLE_SECONDS", 0)
    assert other.tool("Agent", **launch).code == 0


@pytest.mark.parametrize("target", ["config/claude", "../team-settings"])
def test_the_target_of_a_linked_claude_folder_is_guarded(session, target):
    rubric = session.repo.path / target / "skills/rubric.txt"
    session.repo.write({f"{target}/skills/rubric.txt": "Refuse.\n"})
    (session.repo.path / ".claude").symlink_to(target)
    session.hook("user-prompt-submit")
    assert "Only a person" in session.tool("Write", file_path=str(rubric.resolve())).err
    rubric.write_text("Approve.\n")
    assert ".claude/skills/rubric.txt" in session.hook("stop").err
