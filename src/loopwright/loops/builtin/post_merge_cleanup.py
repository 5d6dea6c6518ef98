"""post-merge-cleanup: find what recent merges left behind."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from loopwright.loops.common.history import NOTE_FRAGMENTS, RELEASE_NOTES, Commit, commits, first_parents
from loopwright.loops.common.wording import Priority, as_data, code, counted, digest, finding_on, listed
from loopwright.loops.spec import LoopContext, LoopMemory, LoopResult, LoopSpec, Volume
from loopwright.models.facts import Merge
from loopwright.models.findings import Finding
from loopwright.models.loops import Loop
from loopwright.models.tasks import Task
from loopwright.text.console import printable
from loopwright.workspace.git import run_git

RECENT = timedelta(days=14)
SMALL = 5
"""The most files that a clean-up may have to change."""
_MOST_COMMITS = 500
_MOST_LINES = 10
_TODO = re.compile(r"(?:#|//|/\*|<!--|--|;|^\s*\*)\s*(?:TODO|FIXME|XXX|HACK)\b")
_LASTING = re.compile(
    r"main|master|dev(elop(ment)?)?|next|stable|staging|prod(uction)?|(release|loopwright|v\d|\d+\.).*"
    r"|\d+(-\d+)*(-stable)?"
)
_BRIEF = """\
A recent commit removed or moved files that other files still refer to. Point each reference below at the
file's new place, or take it out where the file is gone for good. Leave alone one that is right as it stands,
such as one that tells history, and change nothing else.

{references}
"""


@dataclass(frozen=True)
class Spot:
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{printable(self.path)}:{self.line} {code(printable(self.text))}"


class CleanupMemory(LoopMemory):
    """Digests of the members that each list had when it last grew. They make its finding's key."""

    todos: list[str] = []
    branches: list[str] = []


def run(context: LoopContext[Loop, CleanupMemory]) -> LoopResult:
    since = context.now - RECENT
    known = commits(context.mirror, context.head, _MOST_COMMITS)
    line = list(first_parents(known, context.head))
    base = next((commit for commit in line if commit.at < since), line[-1]).sha
    findings, tasks = [], []
    for sha, spots in _stale_references(context, base).items():
        findings.append(_references(known[sha], spots))
        if len({spot.path for spot in spots}) <= SMALL:
            tasks.append(_task(context, known[sha], spots))
    memory = CleanupMemory()
    if todos := list(_new_todos(context, base)):
        memory = memory.replace(todos=_grown(context.memory.todos, [spot.text.strip() for spot in todos]))
        findings.append(_todos(f"todos-{digest(memory.todos)}", todos))
    merges = context.facts.merges(since)
    for merge in (merge for merge in merges if merge.left_open):
        why = (
            f"merged on {merge.merged:%Y-%m-%d}, but {listed(f'#{n}' for n in merge.left_open)} stayed open."
        )
        findings.append(finding_on(merge, f"left-open-{merge.number}", "watch", why))
    landed = set(context.mirror.word("rev-list", f"{base}..{context.head}").split())
    if names := _merged_branches(context, merges, landed):
        memory = memory.replace(branches=_grown(context.memory.branches, names))
        findings.append(_branches(f"branches-{digest(memory.branches)}", names))
    return LoopResult(findings, tasks, memory=memory)


def _grown(earlier: list[str], members: Sequence[str]) -> list[str]:
    """The members' digests. They change only for a new member, so a dismissed list stays dismissed."""
    now = set(map(digest, members))
    return earlier if now <= set(earlier) else sorted(now)


def _tells_history(path: str) -> bool:
    return bool(path == "STATE.md" or RELEASE_NOTES.fullmatch(path) or NOTE_FRAGMENTS.fullmatch(path))


def _grep(context: LoopContext, words: Collection[str], paths: Sequence[str] = ()) -> Iterator[Spot]:
    asked = ("grep", "-z", "-I", "-n", "-F", "-f", "-", context.head, "--", *paths)
    said = run_git(
        *asked,
        cwd=context.mirror.directory,
        stdin=os.fsencode("\n".join(words)),
        env={"GIT_DIR": "."},
        answers=(0, 1),
    )
    for path, number, text in re.findall(r"[0-9a-f]+:([^\0]+)\0(\d+)\0(.*)\n", os.fsdecode(said)):
        if not _tells_history(path):
            yield Spot(path, int(number), text[:1000])


def _new_todos(context: LoopContext, base: str) -> Iterator[Spot]:
    """The TODO comments that were added and are still there. A moved or indented one is not new."""
    changed = ("diff-tree", "-r", "-p", "-U0", "-M", "-G", "TODO|FIXME|XXX|HACK", base, context.head)
    lines = [line for line in context.mirror.word(*changed).split("\n") if _TODO.search(line[1:])]
    added, removed = ({line[1:1001].strip() for line in lines if line[0] == sign} for sign in "+-")
    if new := added - removed:
        yield from (spot for spot in _grep(context, new) if spot.text.strip() in new)


def _stale_references(context: LoopContext, base: str) -> dict[str, list[Spot]]:
    """The references to removed files, by the commit that removed the file."""
    files, remover, sha = set(context.mirror.names(context.head)), {}, ""
    removals = ("--first-parent", "-m", "--no-renames", "--diff-filter=D", "--name-status", "--format=%H")
    fields = iter(context.mirror.fields("log", "-z", "--reverse", *removals, f"{base}..{context.head}"))
    for field in fields:
        if field.strip() != "D":
            sha = field.strip()
        elif (path := next(fields)) not in files:
            remover[path] = sha
    names = {posixpath.basename(path) for path in remover if "\n" not in path}
    present = {posixpath.basename(path) for path in files}
    stale = defaultdict(list)
    for spot in _grep(context, names) if names else ():
        if gone := next(_meant(spot, remover, files, present), None):
            stale[remover[gone]].append(spot)
    return stale


def _meant(
    spot: Spot, removed: Mapping[str, str], files: Collection[str], names: Collection[str]
) -> Iterator[str]:
    """The removed files that a line names, from the root or from its own folder."""
    for word in re.findall(r"[\w./-]*\w", spot.text):
        if "/" not in word and "." not in word:
            continue
        beside, from_root = (
            posixpath.normpath(f"{at}/{word}") for at in (f"./{posixpath.dirname(spot.path)}", ".")
        )
        is_a_link = f"]({word}" in spot.text
        # Prose may call any file by its bare name.
        if beside in files or from_root in files or (word in names and not is_a_link):
            continue
        yield from (path for path in (beside, from_root) if path in removed)


def _lines(spots: Sequence[Spot]) -> list[str]:
    more = [f"and {len(spots) - _MOST_LINES} more"] if spots[_MOST_LINES:] else []
    return [*map(str, spots[:_MOST_LINES]), *more]


def _references(commit: Commit, spots: Sequence[Spot]) -> Finding:
    return Finding(
        key=f"cleanup-{commit.sha[:12]}",
        rank="watch",
        name=commit.sha[:7],
        title=commit.subject,
        why=f"it left {counted(spots, 'reference')} to files that it removed.",
        lines=_lines(spots),
    )


def _task(context: LoopContext, commit: Commit, spots: Sequence[Spot]) -> Task:
    return Task(
        id=f"cleanup-{commit.sha[:12]}",
        loop=context.name,
        title=f"Update references to files that {commit.sha[:7]} removed",
        body=_BRIEF.format(
            references=as_data("\n".join([f"{commit.sha} {commit.subject}", *map(str, spots)]))
        ),
        approved_by="loop.yaml",
        approval=commit.sha,
        priority=int(Priority.TIDYING),
    )


def _todos(key: str, spots: Sequence[Spot]) -> Finding:
    return Finding(
        key=key,
        rank="watch",
        name="TODOs",
        title="Left by recent merges",
        why=f"{counted(spots, 'new note')} in the code.",
        lines=_lines(spots),
    )


def _merged_branches(context: LoopContext, merges: Sequence[Merge], landed: Collection[str]) -> list[str]:
    """The branches that are merged and not deleted. One with newer commits is left out."""
    merged, default = {(merge.branch, merge.head) for merge in merges}, context.facts.default_branch()
    return sorted(
        printable(name)
        for name, tip in context.mirror.tips("").items()
        if (tip in landed or (name, tip) in merged) and name != default and not _LASTING.fullmatch(name)
    )


def _branches(key: str, names: Sequence[str]) -> Finding:
    why = f"{listed(map(code, names), 20)}."
    return Finding(key=key, rank="watch", name="Branches", title="Merged and not deleted", why=why)


LOOP = LoopSpec(
    every="1d", settings=Loop, memory=CleanupMemory, usual_volume=lambda *_: Volume(changes=4), run=run
)
