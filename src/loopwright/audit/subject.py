"""The repository under audit. Each part is read when a check first asks for it."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from loopwright.audit.findings import Unchecked
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.protocol import Forge
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.gate import GATE_FILE, Gate
from loopwright.models.load import load_gate
from loopwright.policy.schedule.callers import WORKFLOWS, Caller, caller_in
from loopwright.workspace.git import Git

if TYPE_CHECKING:
    from loopwright.forge.github.settings import Settings

Files = Mapping[str, bytes]
"""loop.yaml, gate.yaml and the workflows, by path."""

MISNAMED = {"loop.yml": CONFIG_FILE, "gate.yml": GATE_FILE}


def _is_setting(path: str) -> bool:
    is_workflow = path.startswith(WORKFLOWS) and path.count("/") == 2 and path.endswith((".yml", ".yaml"))
    return is_workflow or path in (*MISNAMED, *MISNAMED.values())


def committed_files(git: Git, commit: str) -> Files:
    paths = filter(_is_setting, git.names(commit, WORKFLOWS, *MISNAMED, *MISNAMED.values()))
    return {path: content for path in paths if (content := git.read(commit, path)) is not None}


def working_files(clone: Clone) -> Files:
    root = clone.root
    found = (*root.glob("*.y*ml"), *Path(root, WORKFLOWS).glob("*"))
    named = {os.path.relpath(path, root): path for path in found if path.is_file()}
    return {name: path.read_bytes() for name, path in named.items() if _is_setting(name)}


def ours(files: Files) -> dict[str, bytes]:
    """Only Loopwright's own files, with line endings as git keeps them."""
    return {
        path: content.replace(b"\r\n", b"\n")
        for path, content in sorted(files.items())
        if not path.startswith(WORKFLOWS) or "loopwright" in path.lower() or b"loopwright" in content.lower()
    }


def is_set_up(files: Files) -> bool:
    return CONFIG_FILE in files or caller_in(ours(files).items()) is not None


def differing(one: Files, other: Files) -> list[str]:
    return sorted({path for path, _ in ours(one).items() ^ ours(other).items()})


@dataclass(frozen=True)
class Subject:
    forge: Forge
    branch: str
    commit: str
    files: Files
    uncommitted: list[str]
    """Those of `files` that the default branch does not have like this."""
    github: "Settings | LoopError"
    """The forge on GitHub, or why it cannot be asked."""
    environ: Mapping[str, str]
    now: datetime
    quick: bool
    say: Callable[[str], None]

    @cached_property
    def paths(self) -> list[str]:
        return self.forge.mirror.names(self.commit)

    @cached_property
    def workflows(self) -> dict[str, bytes]:
        return {path: content for path, content in ours(self.files).items() if path.startswith(WORKFLOWS)}

    @cached_property
    def caller(self) -> Caller | None:
        return caller_in(self.workflows.items())

    @cached_property
    def config(self) -> Config:
        if CONFIG_FILE in self.files or (self.caller and "loop.yml" not in self.files):
            with suppress(LoopError):
                return load_config(self.files.get(CONFIG_FILE))
        raise Unchecked(f"There is no valid {CONFIG_FILE}.")

    @cached_property
    def gate(self) -> Gate:
        """The gate. The packaged default counts only where there is a loop to use it."""
        if GATE_FILE in self.files or ("gate.yml" not in self.files and self.config):
            with suppress(LoopError):
                return load_gate(self.files.get(GATE_FILE))
        raise Unchecked(f"There is no valid {GATE_FILE}.")

    @property
    def settings(self) -> "Settings":
        if isinstance(self.github, LoopError):
            raise self.github
        return self.github

    @property
    def is_for_the_terminal(self) -> bool:
        """Its loops run when a person starts them, and need nothing of Actions."""
        return isinstance(self.github, LoopError) and not self.workflows

    @property
    def is_local(self) -> bool:
        """It is set up, and nothing in its set-up is about GitHub."""
        with suppress(Unchecked):
            return self.is_for_the_terminal and not self.config.repo
        return False
