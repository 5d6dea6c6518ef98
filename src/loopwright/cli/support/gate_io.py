"""What the gate's commands share: what they judge, and how they tell of it."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

import click

from loopwright.cli import in_actions, say
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.models.gate import GATE_FILE, Change, Gate, Refusal
from loopwright.models.load import load_gate
from loopwright.text.console import annotation
from loopwright.text.secrets import Secrets
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import run_git

_MOST_ANNOTATIONS = 10
"""The most annotations of one level that GitHub shows for a step."""
_TYPED_PATH = re.compile(r'\s*(?:"((?:[^"\\\n]|\\.)*)"|([^,\n]+))')
_GIT_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])')


def working_root() -> Path:
    here = Path.cwd()
    marked = (
        each for each in (here, *here.parents) if (each / GATE_FILE).exists() or (each / ".git").exists()
    )
    return next(marked, here)


def working_gate(given: Path | None) -> Gate:
    path = given or working_root() / GATE_FILE
    return load_gate(path.read_bytes() if path.exists() else None, str(given or GATE_FILE), say)


def committed_gate(clone: Clone, base: str) -> Gate:
    return load_gate(clone.git.read(base, GATE_FILE), warn=say)


def typed_changes(typed: str) -> list[Change]:
    """Parse `--paths`. Commas or lines separate paths, and quotes are read as git writes them."""
    root = f"{working_root().as_posix()}/"
    paths = (_unquoted(quoted) or plain.strip() for quoted, plain in _TYPED_PATH.findall(typed))
    names = [posixpath.normpath(path.replace("\\", "/")) for path in paths if path]
    if not names:
        raise LoopError("`--paths` names no path.", "List the changed files, or use `--base`.")
    for name in names:
        if name == "." or re.match(r"\.\.(/|$)|[A-Za-z]:/", name):
            raise LoopError(f"`{name}` is not a file in the repository.", "Write each path from its root.")
    return [Change(name) for name in dict.fromkeys(name.removeprefix(root).lstrip("/") for name in names)]


def _unquoted(text: str) -> str:
    return os.fsdecode(
        _GIT_ESCAPE.sub(lambda found: found[0].decode("unicode_escape").encode("latin-1"), os.fsencode(text))
    )


def branch_changes(clone: Clone, base: str, head: str) -> list[Change]:
    fork = run_git("merge-base", base, head, cwd=clone.root, answers=(0, 1)).decode().strip()
    if not fork:
        raise LoopError(
            f"{base[:7]} and {head[:7]} share no history in this clone.",
            "Fetch all of it: `git fetch --unshallow`, or `fetch-depth: 0` in a workflow.",
        )
    return changes_between(clone.git, fork, head, Secrets())


def annotate(level: str, found: Sequence[Refusal]) -> None:
    for refusal in found[:_MOST_ANNOTATIONS] if in_actions() else ():
        click.echo(annotation(level, refusal.reason, refusal.paths[0]), err=True)
