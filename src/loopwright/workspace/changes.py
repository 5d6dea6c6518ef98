"""What differs between two trees, as git tells it."""

import re
from dataclasses import replace

from loopwright.documents.gate import Change
from loopwright.policy.credentials import Secrets
from loopwright.workspace.git import Git

_ODD_MODES = {"120000": "a symlink", "160000": "a submodule", "100755": "executable"}


def changes_between(git: Git, old: str, new: str, secrets: Secrets | None = None) -> list[Change]:
    """With `secrets`, added lines are also searched for credentials."""
    fields = iter(git.fields("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", old, new))
    listed: list[Change] = []
    changes: list[Change] = []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, _, _, status = field[1:].split()
            old_path = next(fields) if status[0] == "R" else None
            oddity = _ODD_MODES.get(new_mode) or _ODD_MODES.get(old_mode)
            listed.append(Change(next(fields), old_path, status[0], oddity=oddity))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:
            next(fields), next(fields)
        change = listed[len(changes)]
        if added == "-":
            changes.append(replace(change, oddity=change.oddity or "binary"))
        else:
            changes.append(replace(change, lines=int(added) + int(removed)))
    if not secrets or not secrets.found_in(_added_text(git, old, new)):
        return changes
    return [
        replace(change, adds_credential=secrets.found_in(_added_text(git, old, new, *change.names)))
        for change in changes
    ]


def _added_text(git: Git, old: str, new: str, *paths: str) -> str:
    diff = git.run("diff-tree", "-r", "-p", "-M", "-U0", "--text", old, new, "--", *paths)
    return b"\n".join(re.findall(rb"(?m)^\+(.*)", diff)).decode(errors="replace")
