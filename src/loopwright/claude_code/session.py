"""What a hook is told, what it answers, and the repository that it acts on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from loopwright.claude_code import files
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.loops.config import load_config
from loopwright.models.base import StrictModel
from loopwright.models.config import CONFIG_FILE
from loopwright.models.gate import GATE_FILE
from loopwright.models.load import load_gate
from loopwright.models.state import Run
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.stages.context import Context, Rules

HookOutput = dict[str, Any]
"""What the hook prints for Claude Code."""


class HookBlocked(Exception):
    """The hook blocks, and the model hears why."""


class HookEvent(StrictModel):
    model_config = ConfigDict(extra="ignore")

    session_id: str
    transcript_path: str
    cwd: str
    agent_id: str | None = None
    agent_transcript_path: str | None = None
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    stop_hook_active: bool = False
    last_assistant_message: str | None = None
    background_tasks: list[Any] = []

    def recall(self, name: str) -> Any:
        return files.recall(self.transcript_path, name)

    def remember(self, name: str, value: object) -> None:
        files.remember(self.transcript_path, name, value)


def files_of_branches(clone: Clone, *branches: str) -> list[Path]:
    """The files of which git changes one whenever it moves one of the branches."""
    names = ("packed-refs", "reftable/tables.list", *(f"refs/heads/{branch}" for branch in branches))
    return [clone.git.directory / name for name in names]


@dataclass(frozen=True)
class SessionRepo:
    clone: Clone
    forge: LocalForge
    rules: Rules
    signatures: files.Signatures
    """The signatures of all files that the rules came from."""
    environ: Mapping[str, str]
    say: Callable[[str], None]

    @classmethod
    def around(cls, folder: str, environ: Mapping[str, str], say: Callable[[str], None]) -> "SessionRepo":
        """The repository around a folder. A configuration that is not yet committed counts as it stands."""
        clone = Clone.around(Path(environ.get("CLAUDE_PROJECT_DIR") or folder))
        try:
            branch = clone.default_branch()
        except LoopError:
            # Blocking would stop the very command that makes the first commit, or ends a rebase.
            branch = ""
        signatures = files.signatures_of(
            [
                *files_of_branches(clone, branch, "main", "master"),
                *(clone.git.directory / name for name in ("HEAD", "refs/remotes/origin/HEAD")),
                *(clone.root / name for name in (CONFIG_FILE, GATE_FILE)),
                # Another release may bring other prices and rules.
                __file__,
            ]
        )
        commit = clone.commit_of(f"refs/heads/{branch}") if branch else ""

        def text(name: str) -> bytes | None:
            committed, here = clone.git.read(commit, name) if commit else None, clone.root / name
            return here.read_bytes() if committed is None and here.is_file() else committed

        rules = Rules(commit, load_config(text(CONFIG_FILE)), load_gate(text(GATE_FILE)))
        return cls(clone, LocalForge(clone), rules, signatures, environ, say)

    def context(self, run: Run) -> Context:
        """The stages' context. The queue is limited to L2, since the subagents work outside the sandbox."""
        config = self.rules.config
        if (queue := config.loop(ISSUE_QUEUE)) and queue.level == "L3":
            config = config.replace(loops={**config.loops, ISSUE_QUEUE: queue.replace(level="L2")})
        artifacts = self.forge.runs.artifacts(run)
        return Context(
            self.forge, run, self.environ, artifacts, self.say, config=config, gate=self.rules.gate
        )

    @contextmanager
    def running(self) -> Iterator[Run]:
        with self.forge.runs.started() as run_id:
            yield Run(id=run_id)
