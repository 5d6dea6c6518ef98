"""changelog-drafter: draft the notes of the next release, from what has landed since the last tag."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopwright.loops.common.history import (
    NOTE_FRAGMENTS,
    RELEASE_NOTES,
    Commit,
    changes,
    commits,
    shipped_by,
    without_reverted,
)
from loopwright.loops.common.wording import Priority, as_data, counted, digest, listed
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume
from loopwright.models.findings import Finding
from loopwright.models.loops import Loop
from loopwright.models.tasks import Task

_DEPTHS = (100, 1000)
_MOST_BRANCH_RELEASES = 3
_INTERNAL = "Internal"
_GROUPS = {
    "Breaking": "",
    "Security": "security|sec",
    "Added": "feat|feature|add|added|adds|implement|introduce|support|allow|new",
    "Changed": "",
    "Deprecated": "deprecate|deprecated|deprecates",
    "Removed": "remove|removed|removes|drop|delete",
    "Fixed": "fix|fixed|fixes|bug|bugfix|hotfix|correct|prevent|repair|mend|avoid",
    "Documentation": "doc|docs|document",
    "Dependencies": "deps|bump|upgrade",
    _INTERNAL: "chore|ci|test|tests|build|style|refactor|lint|release|wip",
}
_PREFIX = re.compile(r"(?P<type>\w+)(?:\((?P<scope>[^)]*)\))?(?P<breaks>!)?: +")
_BREAKING = re.compile(r"(?m)^BREAKING[ -]CHANGES?:\s*(.*)")
_BRIEF = """\
Bring the changelog up to date with the changes below, which have landed since the last release.
{where}
Put them under its heading for unreleased changes, adding one if there is none. Write for the project's users,
make breaking changes plain, and give credit as earlier entries do. Leave out what is there already. Invent
nothing, give no version or date, and change no other file.

{entries}
"""
_FOLLOW = (
    "Follow the format of what is there exactly: headings, order, tense, links and line length. It is in:\n\n"
)
_START = "There is none yet. Start CHANGELOG.md, with a list under a heading for each group."


@dataclass(frozen=True)
class Entry:
    commit: Commit
    group: str
    text: str
    credits: tuple[str, ...]

    def __str__(self) -> str:
        source = f"#{self.commit.number}" if self.commit.number else self.commit.sha[:7]
        return f"{self.group}: {self.text} ({', '.join([source, *self.credits])})"


def entry_for(commit: Commit) -> Entry:
    """A commit's entry, grouped by its Conventional Commits type, or else by its first word."""
    prefix, breaking = _PREFIX.match(commit.subject), _BREAKING.search(commit.body)
    kind = prefix["type"].lower() if prefix else ""
    is_typed = kind == "perf" or bool(kind and _group(kind))
    rest = commit.subject[prefix.end() :] if prefix else commit.subject
    scope = (prefix["scope"] or "") if prefix else ""
    text = (f"{scope}: {rest}" if scope else rest) if is_typed else commit.subject
    word = kind if is_typed else "".join(re.findall(r"\w+", rest.lower())[:1])
    if breaking or (prefix and prefix["breaks"]) or re.match(r"(?i)\W*breaking\b", commit.subject):
        group, text = "Breaking", f"{text}: {breaking[1]}" if breaking and breaking[1] else text
    elif broken := [each.text for each in map(entry_for, commit.parts) if each.group == "Breaking"]:
        group, text = "Breaking", "; ".join(dict.fromkeys([text, *broken]))
    elif scope.startswith("deps") or re.match(r"(?i)dependabot|renovate", commit.author):
        group = "Dependencies"
    else:
        group = _group(word) or "Changed"
    names = [commit.author, *re.findall(r"(?im)^co-authored-by: *([^<\n]*[^<\s])", commit.body)]
    people = (name for name in dict.fromkeys(names) if not re.search(r"\[bot\]|^Loopwright$", name))
    return Entry(commit, group, text, tuple(people))


def _group(word: str) -> str | None:
    return next((group for group, words in _GROUPS.items() if word and word in words.split("|")), None)


class ChangelogMemory(LoopMemory):
    covered: list[str] = []
    """The commits since the last tag that a merged update has dealt with."""


def run(context: LoopContext[Loop, ChangelogMemory]) -> LoopResult:
    tag, landed = _unreleased(context)
    files = context.mirror.names(context.head)
    notes = [path for path in files if RELEASE_NOTES.fullmatch(path)]
    places = notes + sorted({path.rpartition("/")[0] for path in files if NOTE_FRAGMENTS.fullmatch(path)})
    entries = [entry_for(commit) for commit in landed if not _is_bookkeeping(commit)]
    shown = [entry for entry in entries if entry.group != _INTERNAL]
    if not shown:
        return LoopResult()
    task_id = f"changelog-{digest(tag)}"
    finding = _finding(task_id, tag, shown, len(entries) - len(shown))
    covered = _covered(context, shown)
    memory = ChangelogMemory(covered=covered)
    # One pull request at a time, and none until the next release after one that was closed.
    pulls = {key: record.pull.state for key, record in context.tasks.items() if record.pull}
    if not context.may_act or "open" in pulls.values() or pulls.get(task_id) == "closed":
        return LoopResult([finding], still_wanted=[task_id], memory=memory)
    recorded = {*covered, *_touching(context, places)}
    unrecorded = [entry for entry in shown if entry.commit.sha not in recorded]
    written = "\n".join(
        (context.mirror.read(context.head, path) or b"").decode(errors="replace") for path in notes
    )
    numbers = set(map(int, re.findall(r"(?:#|/pull/|:pr:`)(\d{1,9})\b", written)))
    missing = [entry for entry in unrecorded if entry.commit.number not in numbers]
    if not missing:
        return LoopResult([finding], memory=memory)
    body = _BRIEF.format(
        where=_FOLLOW + as_data("\n".join(places)) + "\n" if places else _START,
        entries=as_data("\n".join(map(str, _grouped(missing))), 60_000),
    )
    task = Task(
        id=task_id,
        loop=context.name,
        title="Update the changelog",
        body=body,
        approved_by="loop.yaml",
        # Not a digest of what is missing, which a person's entry changes.
        approval=unrecorded[0].commit.sha,
        priority=int(Priority.TIDYING),
    )
    return LoopResult([finding], [task], memory=memory)


def _covered(context: LoopContext[Loop, ChangelogMemory], entries: Sequence[Entry]) -> list[str]:
    """The commits that a merged update was asked about. The changelog need not name them, or tell of all."""
    earlier = set(context.memory.covered)
    merged = (record for record in context.ended.values() if record.pull and record.pull.state == "merged")
    asked = "".join(record.task.body for record in merged)
    return [each.commit.sha for each in entries if each.commit.sha in earlier or f"| {each}\n" in asked]


def _unreleased(context: LoopContext) -> tuple[str | None, list[Commit]]:
    """The last release's tag, and the changes that no release has. A tag without a number marks none."""
    tags = {commit: name for name, commit in sorted(context.facts.tags().items()) if re.search(r"\d", name)}
    last, landed = _since_a_tag(context, tags)
    # A release may be tagged on a branch that is never merged back.
    later = (sha for sha, name in tags.items() if not last or _is_later(name, last))
    for sha in sorted(later, key=lambda sha: _version(tags[sha]))[-_MOST_BRANCH_RELEASES:]:
        last, is_shipped = tags[sha], shipped_by(context.mirror, sha, context.head, _DEPTHS[-1])
        landed = [commit for commit in landed if not is_shipped(commit)]
    return last, without_reverted(landed)


def _version(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", tag)]


def _is_later(tag: str, than: str) -> bool:
    """Only within one series: a repository may tag several packages."""
    return re.split(r"\d", tag)[0] == re.split(r"\d", than)[0] and _version(tag) > _version(than)


def _since_a_tag(context: LoopContext, tags: Mapping[str, str]) -> tuple[str | None, list[Commit]]:
    """The latest tag in the default branch's history, and the changes since."""
    for depth in _DEPTHS:
        known = commits(context.mirror, context.head, depth)
        if released := next((sha for sha in known if sha in tags), None):
            wanted = set(context.mirror.word("rev-list", f"{released}..{context.head}").split())
            return tags[released], changes({sha: known[sha] for sha in known if sha in wanted}, context.head)
        if len(known) < depth:
            break
    return None, changes(known, context.head)


def _is_bookkeeping(commit: Commit) -> bool:
    return bool(re.match(r"(?i)update (STATE\.md|(the )?changelog)\b", commit.subject))


def _touching(context: LoopContext, places: Sequence[str]) -> set[str]:
    """The commits that wrote their own entry."""
    ways = ("--first-parent", "--no-merges") if places else ()
    asked = (("rev-list", f"-{_DEPTHS[-1]}", way, context.head, "--", *places) for way in ways)
    return {sha for arguments in asked for sha in context.mirror.word(*arguments).split()}


def _grouped(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: list(_GROUPS).index(entry.group))


def _finding(key: str, tag: str | None, entries: Sequence[Entry], internal: int) -> Finding:
    breaking = sum(entry.group == "Breaking" for entry in entries)
    people = listed(sorted(name for entry in entries for name in entry.credits), 30)
    return Finding(
        key=key,
        rank="watch",
        name="Changelog",
        title=f"Draft since {tag}" if tag else "Draft, with no release tag in sight",
        why=f"{counted(entries, 'change')}, {breaking} breaking, and {internal} internal left out.",
        lines=[*([f"Thanks to {people}"] if people else []), *map(str, _grouped(entries))],
    )


LOOP = LoopSpec(
    every="1d", settings=Loop, memory=ChangelogMemory, usual_volume=lambda *_: Volume(changes=4), run=run
)
