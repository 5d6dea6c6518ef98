"""What differs between two trees, as git tells it."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from loopwright.models.gate import Change
from loopwright.text.secrets import Secrets
from loopwright.workspace.git import Git, GitError

_SYMLINK = "120000"
_SPECIAL_MODES = {_SYMLINK: "a symlink", "160000": "a submodule", "100755": "executable"}
_LONGEST_CHAIN = 40
"""The most symlinks that are followed in a row, as in Linux."""
_ADDED_LINE = re.compile(rb"\n\+(.*)")


def changes_between(git: Git, old: str, new: str, secrets: Secrets | None = None) -> list[Change]:
    """The changed files. With `secrets`, it also finds added credentials and symlinks to each file."""
    # With no index, a checked-out .gitattributes cannot call a binary text, nor .gitmodules hide a change.
    asked = ("diff-tree", "-r", "-z", "-M", "-l1000", "--ignore-submodules=none", "--raw", "--numstat")
    with_patch = ("-p", "-U0", "--text", "--no-indent-heuristic") if secrets else ()
    output = git.run(*asked, *with_patch, old, new, env={"GIT_INDEX_FILE": "no-such-index"})
    listing, _, patch = output.partition(b"\0\0")
    changes = list(_listed(listing))
    if not secrets:
        return changes
    links = _links_by_target(git, old)
    # Git shows a change of type as a deletion and then a creation.
    parts = [change for change in changes for _ in range(2 if change.status == "T" else 1)]
    added = _added_texts(patch)
    if len(parts) != len(added):
        raise GitError("diff-tree", "its patch and its list of files disagree")
    leaking = {change.path for change, text in zip(parts, added, strict=True) if secrets.found_in(text)}
    leaking |= {change.path for change in changes if change.status in "AR" and secrets.found_in(change.path)}
    return [
        replace(change, adds_credential=change.path in leaking, aliases=aliases)
        if (aliases := _aliases(change, links)) or change.path in leaking
        else change
        for change in changes
    ]


def _listed(listing: bytes) -> Iterator[Change]:
    """Parse git's listing, which has every file's modes and names, and then every file's counts."""
    fields = iter([*os.fsdecode(listing).split("\0"), ""])
    listed = []
    while (field := next(fields)).startswith(":"):
        old_mode, new_mode, _, _, status = field[1:].split()
        old_path = next(fields) if status[0] == "R" else None
        listed.append(
            (next(fields), old_path, status[0], _SPECIAL_MODES.get(new_mode) or _SPECIAL_MODES.get(old_mode))
        )
    for path, old_path, status, special_kind in listed:
        added, removed, _ = field.split("\t", 2)
        if old_path:
            next(fields), next(fields)
        if added == "-":
            yield Change(path, old_path, status, 0, special_kind or "binary")
        else:
            yield Change(path, old_path, status, int(added) + int(removed), special_kind)
        field = next(fields)


def _added_texts(patch: bytes) -> list[str]:
    """The added lines of each file. Content cannot pass for a header, since git prefixes every line."""
    files = (b"\n" + patch).split(b"\ndiff --git ")[1:]
    added = (b"\n".join(_ADDED_LINE.findall(file.partition(b"\n@@")[2])) for file in files)
    # Without its NULs, a token in UTF-16 reads as any other.
    return [os.fsdecode(text + b"\n" + text.replace(b"\0", b"") if b"\0" in text else text) for text in added]


def _links_by_target(git: Git, tree: str) -> dict[str, list[str]]:
    entries = [entry for entry in git.fields("ls-tree", "-r", "-z", tree) if entry.startswith(_SYMLINK)]
    if not entries:
        return {}
    blobs = "".join(f"{entry.split()[2]}\n" for entry in entries)
    contents, at = git.run("cat-file", "--batch=%(objectsize)", stdin=blobs.encode()), 0
    targets = {}
    for entry in entries:
        start = contents.index(b"\n", at) + 1
        end = start + int(contents[at:start])
        link, at = entry.partition("\t")[2], end + 1
        targets[link] = posixpath.normpath(
            posixpath.join(posixpath.dirname(link), os.fsdecode(contents[start:end]))
        )
    links: dict[str, list[str]] = {}
    for link in targets:
        for target in _chain(link, targets):
            links.setdefault(target, []).append(link)
    return links


def _chain(path: str, targets: Mapping[str, str]) -> Iterator[str]:
    """Each path that opening a link passes through."""
    for _ in range(_LONGEST_CHAIN):
        if not (link := next((part for part in _folders_and_self(path) if part in targets), None)):
            return
        path = targets[link] + path.removeprefix(link)
        yield path


def _folders_and_self(path: str) -> Iterator[str]:
    return (path[: slash.start()] for slash in re.finditer("/", f"{path}/"))


def _aliases(change: Change, links: Mapping[str, list[str]]) -> tuple[str, ...]:
    if not links:
        return ()
    return tuple(
        link + name.removeprefix(target)
        for name in change.names
        for target in _folders_and_self(name)
        for link in links.get(target, ())
    )
