"""What landed on a branch, from git alone."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import takewhile

from loopwright.workspace.mirror import Mirror

RELEASE_NOTES = re.compile(
    r"(?i)(?:docs?/)?(?:change_?log|changes|history|news|release[-_]?notes|releases)(?:\.(?:md|rst|txt|adoc))?"
)
NOTE_FRAGMENTS = re.compile(
    r"(?i)(?:.*/)?(?:"
    r"(?:\.changeset|\.changes|\.changelog|\.chloggen|changelog\.d|changelog|changelogs/(?:unreleased|fragments)"
    r"|changes|news\.d|newsfragments|releasenotes/notes|upcoming_changes)/(?:.+\.(?:md|rst|txt|ya?ml)|\d+\.\w+)"
    # A folder of this name may also hold articles, whose names have no type before the suffix.
    r"|news/(?:[^/]+\.[a-z]+\.(?:md|rst|txt)|\d+\.\w+))"
)
_PULL_MERGE = re.compile(r"Merge pull request #(\d+) from ")
_IS_A_REVERT = re.compile(r"(?i)^revert(?:\([^)]*\))?!?:? +")
_SQUASH = re.compile(r" \(#(\d+)\)$")


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    at: datetime
    author: str
    subject: str
    body: str
    number: int | None = None
    """Its pull request."""
    parts: tuple["Commit", ...] = ()
    """The commits that its pull request brought, if they were merged as they are."""


def commits(mirror: Mirror, head: str, most: int) -> dict[str, Commit]:
    """The latest commits, each before its parents."""
    mirror.deepen(head, most)
    fields = "--format=%H%n%P%n%ct%n%aN%n%s%n%b"
    listed = mirror.run("log", "-z", "--date-order", f"-{most}", fields, head).decode(errors="replace")
    found = {}
    for entry in filter(None, listed.split("\0")):
        sha, parents, at, author, subject, body = entry.split("\n", 5)
        found[sha] = Commit(
            sha, tuple(parents.split()), datetime.fromtimestamp(int(at), UTC), author, subject, body
        )
    return found


def first_parents(known: Mapping[str, Commit], head: str) -> Iterator[Commit]:
    commit = known.get(head)
    while commit:
        yield commit
        commit = known.get(commit.parents[0]) if commit.parents else None


def _brought(known: Mapping[str, Commit], head: str) -> dict[str, tuple[Commit, ...]]:
    """The commits that each merge brought. It goes oldest first, since a branch can be merged repeatedly."""
    line = list(first_parents(known, head))
    taken, brought = {commit.sha for commit in line}, {}
    for merge in (commit for commit in reversed(line) if commit.parents[1:]):
        side = first_parents(known, merge.parents[1])
        brought[merge.sha] = tuple(takewhile(lambda commit: commit.sha not in taken, side))
        taken.update(commit.sha for commit in brought[merge.sha])
    return brought


def changes(known: Mapping[str, Commit], head: str) -> list[Commit]:
    """One for each pull request or plain commit, newest first. A plain merge stands for its commits."""
    found, taken, tips, brought = [], set(), [head], _brought(known, head)
    while tips:
        for commit in first_parents(known, tips.pop(0)):
            if commit.sha in taken:
                break
            taken.add(commit.sha)
            is_merge, squash = len(commit.parents) > 1, _SQUASH.search(commit.subject)
            if merge := is_merge and _PULL_MERGE.match(commit.subject):
                subject, _, body = commit.body.strip().partition("\n")
                last = known.get(commit.parents[1], commit)
                titled = replace(commit, subject=subject or last.subject, body=body, author=last.author)
                found.append(replace(titled, number=int(merge[1]), parts=brought.get(commit.sha, ())))
            elif squash:
                found.append(replace(commit, subject=commit.subject[: squash.start()], number=int(squash[1])))
            elif is_merge:
                tips += commit.parents[1:]
            else:
                found.append(commit)
    order = {sha: at for at, sha in enumerate(known)}
    return sorted(found, key=lambda commit: order[commit.sha])


def without_reverted(landed: Sequence[Commit]) -> list[Commit]:
    """The changes, newest first, without each that a later one reverts, and without that revert."""
    dropped: set[str] = set()
    for at, commit in enumerate(landed):
        if commit.sha not in dropped and _IS_A_REVERT.match(commit.subject):
            earlier = (each for each in landed[at + 1 :] if each.sha not in dropped)
            if reverted := next((each for each in earlier if _reverts(commit, each)), None):
                dropped |= {commit.sha, reverted.sha}
    return [commit for commit in landed if commit.sha not in dropped]


def _reverts(revert: Commit, other: Commit) -> bool:
    """By the words of git, of GitHub or of Conventional Commits. A commit's id counts before its subject."""
    if shas := re.findall(r"(?i)reverts commit ([0-9a-f]{7,})", revert.body):
        return other.sha.startswith(tuple(shas))
    if number := re.search(r"(?m)^Reverts [\w./-]*#(\d{1,9})", revert.body):
        return other.number == int(number[1])
    return _SQUASH.sub("", _IS_A_REVERT.sub("", revert.subject).strip('"')) == other.subject


def shipped_by(mirror: Mirror, tag: str, head: str, depth: int) -> Callable[[Commit], bool]:
    """Tells whether a release on another branch holds a change of `head`, itself or as a cherry-pick."""
    mirror.deepen(tag, depth)
    lacking = set(mirror.word("rev-list", "--cherry-pick", "--right-only", f"{tag}...{head}").split())
    picked = re.findall(
        r"cherry picked from commit (\w+)", mirror.word("log", "--format=%b", f"{head}..{tag}")
    )
    lacking.difference_update(picked)
    return lambda commit: (
        commit.sha not in lacking
        or (bool(commit.parts) and not any(part.sha in lacking for part in commit.parts))
    )
