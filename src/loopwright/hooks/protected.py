"""The files that only a person may change, and what has become of them."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import bracex

from loopwright.documents.gate import Change, Gate
from loopwright.forge.task_files import TASKS_FOLDER
from loopwright.hooks.glance import WORKTREES, may_match
from loopwright.policy.gate import HARNESS, decide
from loopwright.workspace.git import run_git

_CHANGE_BY_THEMSELVES = (
    f"{TASKS_FOLDER}/",
    f"{WORKTREES}/",
    ".claude/settings.local.json",
    ".claude/scheduled_tasks.",
)


def clues(gate: Gate) -> list[str]:
    """For each rule, text that every path it matches must hold. A clever rule gives the empty text."""
    rules = (unicodedata.normalize("NFKC", rule).casefold() for rule in (*HARNESS, *gate.rules.denylist))
    found = set()
    for rule in rules:
        is_clever = re.search(r"[\[(\\]", rule)
        for pattern in [""] if is_clever else bracex.expand(rule.strip(), limit=0):
            pieces = (piece for piece in re.split(r"[*?/]", pattern) if piece.strip("."))
            found.add(max(pieces, key=len, default=""))
    return sorted(found)


def objection_to(gate: Gate, names: Iterable[str]) -> str | None:
    """Counting files is for a patch, not for a person's checkout."""
    decision = decide(gate, "commit", [Change(name) for name in names])
    return decision.reason if decision.trigger in ("denylist", "harness") else None


def fingerprints(root: Path, gate: Gate) -> dict[str, str]:
    """Of each file that git does not ignore and that a rule may protect."""
    listed = run_git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
    known = clues(gate)
    names = (name for name in os.fsdecode(listed).split("\0")[:-1] if may_match(name, known))
    return {name: _digest(root / name) for name in names if not name.startswith(_CHANGE_BY_THEMSELVES)}


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name, "") != after.get(name, ""))
