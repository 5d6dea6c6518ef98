"""What the hooks cost, against a bare interpreter's start: python -m tests.benchmarks.hooks"""

import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from tests.claude_code.conftest import Session
from tests.rig import PATH, ROOT, SAMPLE, Repo, loop_yaml, loopwright

ROUNDS, SLOW_ROUNDS = 15, 3
MOST_TIMES = 5
BARE = "A bare interpreter"
REPLY = [{"type": "text", "text": "x" * 2000}]


def cpu_ms(words, event, folder):
    """In an environment without start-up files, which would slow the bare start. Git's time counts."""
    libraries = os.pathsep.join([str(ROOT / "src"), sysconfig.get_path("purelib")])
    env = {
        "PATH": PATH,
        "PYTHONPATH": libraries,
        "HOME": str(folder),
        "CLAUDE_PROJECT_DIR": str(folder / "app"),
    }
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    argv = [folder / "venv/bin/python", *words]
    done = subprocess.run(argv, input=event.encode(), cwd=folder / "app", env=env, capture_output=True)
    assert done.returncode in (0, 2), done.stderr
    return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def a_long_session(folder):
    repo = Repo.create(folder / "app")
    files = {f"src/part{number // 50}/file{number}.py": "" for number in range(1000)}
    repo.commit({**SAMPLE, **files, "loop.yaml": loop_yaml()})
    assert loopwright("init", "--claude-code", cwd=repo.path).code == 0
    repo.task("TASK-1", "")
    session = Session(repo, folder / "transcripts")
    for _ in range(1000):
        session.spend(0.001, content=REPLY)
    return session


def main(folder):
    venv.create(folder / "venv", symlinks=True)
    session = a_long_session(folder)
    explorer, repo = session.subagent("Explore", "a1", "Look around."), session.repo
    maker, worktree = (
        session.subagent("maker", "a2", "Task: TASK-1"),
        Repo(repo.path / ".claude/worktrees/a2"),
    )
    repo.git("worktree", "add", "--quiet", str(worktree.path))
    worktree.write({"calc.py": "def add(a, b):\n    return a + b\n"})

    def hook(name, **fields):
        entry = "from loopwright.__main__ import main; main()"
        return cpu_ms(["-c", entry, "hook", name], session.event(**fields), folder)

    def tool(name, **arguments):
        return hook("pre-tool-use", tool_name=name, tool_input=arguments)

    def after(_change, milliseconds):
        """The first argument sets the case up."""
        return milliseconds

    bare = {BARE: lambda: cpu_ms(["-c", "pass"], "", folder)}
    ordinary = {
        "user-prompt-submit": lambda: after(session.spend(0.001, content=REPLY), hook("user-prompt-submit")),
        "pre-tool-use, a command": lambda: tool("Bash", command="ls"),
        "pre-tool-use, an edit": lambda: tool("Edit", file_path="calc.py"),
        "pre-tool-use, an edit to authors.py": lambda: tool("Edit", file_path="authors.py"),
        "subagent-stop": lambda: hook("subagent-stop", agent_transcript_path=str(explorer)),
        "stop": lambda: hook("stop"),
    }
    heavy = {
        "A full check, after a commit": lambda: after(
            repo.git("commit", "--allow-empty", "-mMore"), tool("Bash", command="ls")
        ),
        "stop, booking and reading the queue": lambda: after(session.spend(0.6), hook("stop")),
        "pre-tool-use, a maker's launch": lambda: after(
            repo.task(), tool("Agent", subagent_type="maker", prompt="Task: TASK-1")
        ),
        "subagent-stop, gating a maker's diff": lambda: hook(
            "subagent-stop", agent_transcript_path=str(maker), cwd=str(worktree.path)
        ),
    }
    hook("stop")
    quick, slow = medians(bare | ordinary, ROUNDS), medians(bare | heavy, SLOW_ROUNDS)
    assert "Launch the checker" in loopwright("hook", "next", cwd=repo.path).out, "no patch was taken"
    for title, times in (("In the ordinary course", quick), ("With work to do", slow)):
        print(title)
        for name, cpu in times.items():
            print(f"  {name:38} {cpu:6.0f} ms CPU {cpu / times[BARE]:6.1f} times")
    return max(quick.values()) > MOST_TIMES * quick[BARE]


def medians(cases, rounds):
    """Interleaved, so that the machine's load falls on all alike."""
    samples = [[case() for case in cases.values()] for _ in range(rounds)]
    return dict(zip(cases, map(statistics.median, zip(*samples, strict=True)), strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch).resolve()))
