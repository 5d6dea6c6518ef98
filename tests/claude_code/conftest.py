import io
import json
import sys
from datetime import UTC, datetime
from unittest import mock

import pytest

from loopwright.claude_code.fast_path import is_enough
from tests.rig import SAMPLE, Ran, loop_yaml, loopwright


class Session:
    """Events and transcripts in the shapes that test_inside_claude_code.py gets from the real program."""

    def __init__(self, repo, folder, name="session-1"):
        self.repo = repo
        self.transcript = folder / f"{name}.jsonl"
        self.now = datetime.now(UTC)
        self._replies = 0

    def event(self, **fields):
        about = {"session_id": self.transcript.stem, "transcript_path": str(self.transcript)}
        return json.dumps({**about, "cwd": str(self.repo.path), **fields})

    def takes_the_fast_path(self, name, **fields):
        return is_enough(name, self.event(**fields).encode())

    def hook(self, name, **fields):
        if self.takes_the_fast_path(name, **fields):
            return Ran(0, "", "")
        with mock.patch.object(sys, "stdin", io.StringIO(self.event(**fields))):
            env = {"CLAUDE_PROJECT_DIR": str(self.repo.path)}
            return loopwright("hook", name, cwd=self.repo.path, env=env)

    def tool(self, name, agent_id=None, **arguments):
        return self.hook("pre-tool-use", tool_name=name, tool_input=arguments, agent_id=agent_id)

    def at_the_fast_path(self, name, agent_id=None, **arguments):
        return self.takes_the_fast_path(
            "pre-tool-use", tool_name=name, tool_input=arguments, agent_id=agent_id
        )

    def add(self, path, kind, **message):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(
                json.dumps({"type": kind, "message": message, "timestamp": self.now.isoformat()}) + "\n"
            )

    def spend(self, usd, path=None, model="claude-sonnet-5-6", content=(), **usage):
        """A reply has a line for each block, and only the last counts its output."""
        self._replies += 1
        for output in (round(usd * 10), round(usd * 100_000)):
            reply = {"id": f"msg_{self._replies}", "model": model, "content": list(content)}
            self.add(path or self.transcript, "assistant", **reply, usage={"output_tokens": output, **usage})

    def compact(self, summary):
        entry = {"type": "user", "message": {"content": summary}, "isCompactSummary": True}
        self.transcript.parent.mkdir(exist_ok=True)
        with self.transcript.open("a") as file:
            print(json.dumps(entry | {"uuid": summary[:9], "timestamp": self.now.isoformat()}), file=file)

    def subagent(self, kind, name, prompt):
        path = self.transcript.with_suffix("") / "subagents" / f"agent-{name}.jsonl"
        self.add(path, "user", content=prompt)
        path.with_suffix(".meta.json").write_text(json.dumps({"agentType": kind}))
        return path


@pytest.fixture
def session(repo, tmp_path):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(budget={"task_usd": 1, "day_usd": 3})})
    return Session(repo, tmp_path / "transcripts")
