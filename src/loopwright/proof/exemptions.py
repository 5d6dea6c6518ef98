"""Lift, in the base's tests, the marks of known failures that a patch removes. That makes tests stricter."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from loopwright.ecosystems.regions import lines_of
from loopwright.ecosystems.syntax import Source, code_of
from loopwright.proof.changed_files import line_changes, parsed
from loopwright.workspace.git import Git

_KNOWN_FAILURE = re.compile(r"(?i)xfail|expected.?(?:to.?)?fail|known.?(?:fail|bug|broken|issue)")
_MODIFIER = re.compile(r"(?<=\w)\.(?:fails|failing)(?=[(.])")


def with_exemptions_lifted(git: Git, base: str, head: str, path: str) -> str | None:
    """The base's version of a test file, with only such changes of the patch. None if it has none."""
    if not (old := parsed(git, base, path)):
        return None
    before = lines_of(old.content.decode(errors="surrogateescape"))
    after = lines_of((git.read(head, path) or b"").decode(errors="surrogateescape"))
    exempting, lifted = set(exempting_rows(old)), list(before)
    for was, now in reversed(line_changes(git, base, head, path) if after else []):
        rows = [row for row in range(was.start, was.stop) if before[row].strip()]
        is_removal = not "".join(after[now]).strip() and exempting.issuperset(rows)
        if is_removal or [_MODIFIER.sub("", line) for line in before[was]] == after[now]:
            lifted[was] = after[now]
    return "".join(lifted) if lifted != before else None


def exempting_rows(source: Source) -> Iterator[int]:
    """The lines of each decorator, list or branch whose first line or comment names a known failure."""
    for node in (*source.nodes("decorator"), *source.nodes("statement")):
        if source.is_a(node, "ignored") or source.is_a(node, "function") or source.inside(node, "function"):
            continue
        # A test that expects an error is often described in the same words.
        if _asserts(source, node):
            continue
        first = node.start_point[0]
        while first and re.match(r"\s*(?:#|//)", source.lines[first - 1]):
            first -= 1
        heading = [*source.lines[first : node.start_point[0]], code_of(node).partition("\n")[0]]
        if any(map(_KNOWN_FAILURE.search, heading)):
            yield from range(first, node.end_point[0] + 1)


def _asserts(source: Source, node: Node) -> bool:
    """A branch does not count, since the cases that took it go on to the usual assertions."""
    if source.is_a(node, "assertion") or source.around(node, "assertion"):
        return True
    return bool(source.inside(node, "assertion")) and not source.is_a(node, "guard")
