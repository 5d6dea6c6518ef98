"""The parts of a file that judge the rest of it, and how to swap them between two versions."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

_RUST_LITERAL = re.compile(
    r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|\bb?r(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.[^'\n]{0,8}|[^'\\])'"""
)
_RUST_TEST = re.compile(r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test\b|(?:\w+::)*(?:test|rstest|test_case)\b)")
_RUST_ITEM = re.compile(
    r"\s*(?:pub(?:\([^)]*\))? +)?(?:(?:const|async|unsafe|extern) +)*"
    r"((?:fn|struct|enum|trait|mod|type|const|static|macro_rules!) +\w+|impl\b[^{]*)"
)


@dataclass(frozen=True)
class Region:
    key: str
    """The same in every version of the file."""
    start: int
    end: int
    kind: Literal["free", "nested", "doc"] = "free"
    """A free region can stand at the file's end. A doc belongs to its item, and may be empty."""


def swapped(source: str, in_source: Iterable[Region], other_text: str, in_other: Iterable[Region]) -> str:
    """`source`, with the regions of `judge` in place of its own."""
    theirs, pieces, at = keyed(in_other), [], 0
    for key, region in keyed(in_source).items():
        own, other = source[region.start : region.end], theirs.pop(key, None)
        text = other_text[other.start : other.end] if other else ""
        if region.kind == "doc" and not (other and re.search(r">>> |```|~~~", own + text)):
            text = own
        pieces += [source[at : region.start], text, "\n" if text[-1:].strip() and own[-1:] == "\n" else ""]
        at = region.end
    whole = "".join([*pieces, source[at:]])
    for region in (region for region in theirs.values() if region.kind == "free"):
        whole += ("\n" if whole[-1:].strip() else "") + other_text[region.start : region.end]
    return whole


def keyed(regions: Iterable[Region]) -> dict[tuple[str, int], Region]:
    """In the file's order, without those that lie inside another."""
    seen: Counter[str] = Counter()
    found, at = {}, 0
    for region in sorted(regions, key=lambda region: (region.start, -region.end)):
        if region.start >= at:
            seen[region.key] += 1
            found[region.key, seen[region.key]], at = region, region.end
    return found


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def python_tree(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def in_python(text: str) -> list[Region] | None:
    """Docstrings. None if there may be doctests that cannot be found."""
    if not (tree := python_tree(text)) or "\r" in text.replace("\r\n", ""):
        return None if ">>> " in text else []
    return list(_docstrings(tree, "", [0, *accumulate(map(len, lines_of(text)))]))


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, name: str, starts: list[int]
) -> Iterator[Region]:
    if node.body and node.body[0].lineno > getattr(node, "lineno", 0):
        first = node.body[0]
        line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
        last = first.end_lineno if ast.get_docstring(node) is not None else None
        yield Region(name, starts[line - 1], starts[last or line - 1], "doc")
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings(child, f"{name}.{child.name}", starts)


def in_rust(text: str) -> list[Region]:
    """Items that are compiled only for tests, and doc comments."""
    code = _RUST_LITERAL.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    if "#![cfg(test)]" in code:
        return [Region("", 0, len(text))]
    regions, at = [], 0
    while found := _RUST_TEST.search(code, at):
        at = _item_end(code, found.start())
        line = code.rfind("\n", 0, found.start()) + 1
        is_alone = not code[line : found.start()].strip()
        start = _with_preamble(text, line) if is_alone else found.start()
        heading = re.split(r"[{;=]", re.sub(r"#\[.*?\]", "", code[found.start() : at]), maxsplit=1)[0]
        rest_of_line = re.compile(r"[ \r]*\n|").match(code, at)
        at = rest_of_line.end() if rest_of_line else at
        regions.append(
            Region(" ".join(heading.split()), start, at, "free" if line == found.start() else "nested")
        )
    return [*regions, *_doc_comments(text)]


def _item_end(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[(\[{}\]);]").finditer(code, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0:
            return mark.start()
        if depth == 0 and mark[0] in "};":
            return mark.end() + (mark[0] == "}" and code.startswith(";", mark.end()))
    return len(code)


def _with_preamble(text: str, start: int) -> int:
    """Back over the item's other attributes, its comments and the blank lines above."""
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not re.fullmatch(r"#\[.*\]|//(?!!).*|", text[above:start].strip()):
            break
        start = above
    return start


def _doc_comments(text: str) -> Iterator[Region]:
    if inner := re.search(r"(?m)(?:^//!.*\n)+", text):
        yield Region("//!", *inner.span(), "doc")
    at, doc, owner = 0, None, ""
    for line in lines_of(text):
        words = line.lstrip()
        if words.startswith("///"):
            doc = (doc[0] if doc else at, at + len(line))
        elif words.startswith("#["):
            doc = doc or (at, at)
        else:
            if item := _RUST_ITEM.match(line):
                owner = item[1].strip() if words == line else owner
                yield Region(f"{owner}/{item[1].strip()}", *(doc or (at, at)), "doc")
            elif doc and doc[0] < doc[1]:
                yield Region(f"{owner}/{words.strip()}", *doc, "doc")
            doc = None
        at += len(line)
