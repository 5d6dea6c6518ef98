"""The files that a patch changes, parsed on both sides, and what in them is new."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from tree_sitter import Node

from loopwright.ecosystems import ecosystem_of, from_all
from loopwright.ecosystems.syntax import Capture, CodeToken, Source, ancestors, name_of
from loopwright.models.gate import Change
from loopwright.policy.globs import exactly
from loopwright.workspace.git import Git

MAX_FILES = 200
MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 200
"""Of the syntax tree. Finding a node's parent takes time in proportion to it."""
_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
is_auxiliary = exactly(
    (
        "{doc,docs,example,examples,scripts,tools,demo,bench,benchmark,benchmarks,fuzz,fuzzer,profiler}/**",
        "**/{vendor,_vendor,third_party,migrations}/**",
        "**/*.bench.*",
        *from_all(lambda each: each.untested),
    )
)
Key = Callable[[Source, Node], Hashable]


def line_changes(git: Git, old: str, new: str, *paths: str, context: int = 0) -> list[tuple[slice, slice]]:
    """Each hunk's lines in the old and the new file, counted from 0. A renamed file has two paths."""
    options = ("-r", "-p", "-M", "-U0", f"--inter-hunk-context={context}")
    diff = git.run("diff-tree", *options, old, new, "--", *paths)
    return [(_lines(*found[:2]), _lines(*found[2:])) for found in _HEADER.findall(diff)]


def _lines(start: bytes, count: bytes) -> slice:
    length = int(count or 1)
    first = int(start) - bool(length)
    return slice(first, first + length)


def parsed(git: Git, tree: str, path: str) -> Source | None:
    """None for a file of another language, or one too large. An absent file is empty."""
    if not (grammar := ecosystem_of(path).grammar(path)):
        return None
    content = git.read(tree, path) or b""
    source = Source(path, content, grammar) if len(content) <= MAX_FILE_BYTES else None
    return source if source and not source.is_deeper_than(MAX_DEPTH) else None


@dataclass(frozen=True)
class Side:
    """One version of a changed file."""

    source: Source
    rows: frozenset[int]
    """The lines that only this version has, counted from 0."""

    def touched(self, capture: Capture) -> list[Node]:
        return [
            node
            for node in self.source.nodes(capture)
            if not self.rows.isdisjoint(range(node.start_point[0], node.end_point[0] + 1))
            if self.source.leaves(node)
        ]

    @cached_property
    def tokens(self) -> set[CodeToken]:
        """Those on the changed lines."""
        leaves = self.source.leaves(self.source.root)
        return {token for node, token in leaves if node.start_point[0] in self.rows}


@dataclass(frozen=True)
class ChangedFile:
    old: Side
    new: Side


class ChangedCode:
    """Several changed files. What moves from one to another is neither new nor removed."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self.files = files

    def added(self, capture: Capture, key: Key = Source.tokens) -> list[tuple[Source, Node]]:
        return list(_only_in((f.new for f in self.files), (f.old for f in self.files), capture, key))

    def removed(self, capture: Capture, key: Key = Source.tokens) -> list[tuple[Source, Node]]:
        return list(_only_in((f.old for f in self.files), (f.new for f in self.files), capture, key))

    @cached_property
    def added_tokens(self) -> set[CodeToken]:
        return {token for file in self.files for token in file.new.tokens}

    @cached_property
    def old_tokens(self) -> set[CodeToken]:
        """All that the files held before."""
        return {token for file in self.files for token in file.old.source.tokens(file.old.source.root)}

    @cached_property
    def changed_functions(self) -> set[str]:
        return {name_of(node) for _, node in self.added("function")} - {""}


def _only_in(
    sides: Iterable[Side], others: Iterable[Side], capture: Capture, key: Key
) -> Iterator[tuple[Source, Node]]:
    known = Counter(key(side.source, node) for side in others for node in side.touched(capture))
    for side in sides:
        for node in side.touched(capture):
            known[same := key(side.source, node)] -= 1
            if known[same] < 0:
                yield side.source, node


class ParsedPatch:
    def __init__(
        self, git: Git, base: str, head: str, changes: Sequence[Change], is_test: Callable[[str], bool]
    ) -> None:
        self.git, self.base, self.head, self.is_test = git, base, head, is_test
        wanted = [
            change
            for change in changes
            if ecosystem_of(change.path).grammar(change.path) and change.special_kind in (None, "executable")
            if is_test(change.path) or not is_auxiliary(change.path)
        ]
        files = {change.path: self._parse(change) for change in wanted[:MAX_FILES]}
        self.unread = [change.path for change in wanted if not files.get(change.path)]
        """Files of a known language that are too many or too large."""
        self.source = ChangedCode([file for path, file in files.items() if file and not is_test(path)])
        self.tests = ChangedCode([file for path, file in files.items() if file and is_test(path)])

    def _parse(self, change: Change) -> ChangedFile | None:
        old = parsed(self.git, self.base, change.old_path or change.path)
        new = parsed(self.git, self.head, change.path)
        if not old or not new:
            return None
        hunks = line_changes(self.git, self.base, self.head, *change.names)
        was, now = (
            frozenset(row for hunk in hunks for row in range(hunk[at].start, hunk[at].stop)) for at in (0, 1)
        )
        return ChangedFile(Side(old, was), Side(new, now))

    def files_with(self, tree: str, texts: Iterable[str]) -> list[str]:
        """The files of a tree that hold any of the texts."""
        return self.git.grep(tree, [text for text in texts if text and text.isprintable()])

    @cached_property
    def edited_titles(self) -> set[str]:
        """The name or title of each test function with a changed statement."""
        titles = set()
        edits = (change("statement", Source.own_tokens) for change in (self.tests.added, self.tests.removed))
        for source, statement in chain(*edits):
            functions = (each for each in ancestors(statement) if source.is_a(each, "function"))
            titles.add(next(filter(None, (_title(source, each) for each in functions)), ""))
        return titles - {""}

    @cached_property
    def tests_use_new_names(self) -> bool:
        """Whether the tests use a name that the patch brings into the source, which makes it a feature."""
        shared = (self.source.added_tokens & self.tests.added_tokens) - self.source.old_tokens
        names = sorted(token.text for token in shared - self.tests.old_tokens if token.kind == "name")
        return any(not self.files_with(self.base, [name]) for name in names[:20])


def _title(source: Source, function: Node) -> str:
    """A function's name, or the text that it is passed along with."""
    first = source.leaves(function.parent or function)[:1]
    return name_of(function) or "".join(token.text for _, token in first if token.kind == "string")
