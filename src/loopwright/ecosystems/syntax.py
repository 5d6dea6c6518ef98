"""A source file as a syntax tree. Parsing runs none of the repository's code, and needs none of its tools."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from tree_sitter import Language, Node, Parser, Query, QueryCursor

Capture = Literal[
    "ignored", "string", "number", "statement", "function", "condition", "table", "handler", "call",
    "assertion", "decorator", "guard",
]  # fmt: skip
"""What a grammar's query finds. `ignored` is what has no effect when the code runs: comments and types.

A `condition` may also be a call that finds or replaces text.
A `guard` can keep its code from running or failing.
"""
Interface = dict[str, tuple[int, list[str]]]
"""Each public name, with its line and the parameters that callers depend on."""
ANY_BY_PLACE, ANY_BY_NAME = "*", "**"
"""Among an interface's parameters, these stand for any number of others."""
_LOGGING = re.compile(
    r"(?:\w+\.)*_?(?i:console|s?log|logger|logging|warnings|traceback)\.(?!Fatal|Panic)\w+\("
    r"|(?:print|debug|fmt\.F?[pP]rint\w*)\("
)
_LONGEST_CONSTANT = 200
_NO_COVERAGE = re.compile(r"(?i)no ?cover|(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)")
_LAYOUT = frozenset(",;()")


@dataclass(frozen=True)
class Probe:
    """A statement to watch. When it runs, the file `marker` is to be created."""

    statement: Node
    marker: str


Insertion = tuple[int, str]
"""Text to insert at a byte offset."""


@dataclass(frozen=True)
class Grammar:
    """What the warnings need to know of a language. The strings after `query` are regular expressions."""

    language: Callable[[], object]
    query: str
    interface: Callable[["Source"], Interface]
    instrument: Callable[["Source", Sequence[Probe]], Iterator[Insertion]]
    """A probe on the root stands for the loading of the file."""
    swallows: Callable[["Source", Node], bool]
    """Whether a handler drops any error."""
    needs_no_test: str
    """A statement that only declares something."""
    fails: str
    """A statement that raises or returns an error."""
    surroundings: str
    """Code that looks at the process: its variables, arguments, modules or stack."""
    asks_about_tests: str
    """Code that has no other use than to tell whether a test runs it."""
    equality_method: str
    exact: str
    """An assertion that allows only one result."""
    blurs: str
    """What lets an exact assertion pass for more results."""
    alternative: str
    """The token that gives an assertion another way to pass."""
    mock: str
    reads_code: str
    """An expression that gives a function's or a module's own text."""


@dataclass(frozen=True)
class CodeToken:
    kind: Literal["name", "string", "number", "other"]
    text: str
    """A string's has no quotes."""

    @property
    def is_literal(self) -> bool:
        return self.kind in ("string", "number")


@cache
def _compiled(grammar: Grammar) -> tuple[Language, Query]:
    language = Language(grammar.language())
    return language, Query(language, grammar.query)


def code_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def is_logging(code: str) -> bool:
    return bool(_LOGGING.match(code))


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def name_of(function: Node) -> str:
    """A function's own name, or that of the variable or property which it is given to."""
    places = ((function, "name"), *((function.parent, field) for field in ("name", "key", "left")))
    found = (node.child_by_field_name(field) for node, field in places if node)
    return code_of(next(filter(None, found), None)).rpartition(".")[2]


class Source:
    def __init__(self, path: str, content: bytes, grammar: Grammar) -> None:
        self.path, self.content, self.grammar = path, content, grammar
        language, query = _compiled(grammar)
        # Queries need valid UTF-8. Each other byte becomes one `?`, so that no offset moves.
        valid = content.decode(errors="surrogateescape").encode(errors="replace")
        self.root = Parser(language).parse(valid).root_node
        self._captures = {
            name: sorted(set(nodes), key=lambda node: (node.start_byte, -node.end_byte))
            for name, nodes in QueryCursor(query).captures(self.root).items()
        }
        self._last_statements: dict[Node, Node | None] = {}
        self._sets = {name: set(nodes) for name, nodes in self._captures.items()}

    def is_deeper_than(self, levels: int) -> bool:
        nodes = [self.root]
        for _ in range(levels):
            nodes = [child for node in nodes for child in node.named_children]
        return bool(nodes)

    @cached_property
    def uncovered_rows(self) -> set[int]:
        """The lines on which a comment tells a coverage tool to look away, and those that follow them."""
        rows = (row for row, line in enumerate(self.lines) if _NO_COVERAGE.search(line))
        return {row + step for row in rows for step in (0, 1)}

    @cached_property
    def lines(self) -> list[str]:
        return self.content.decode(errors="replace").split("\n")

    def nodes(self, capture: Capture) -> list[Node]:
        return self._captures.get(capture, [])

    def is_a(self, node: Node, capture: Capture) -> bool:
        return node in self._sets.get(capture, ())

    def inside(self, node: Node, capture: Capture) -> list[Node]:
        nodes = self.nodes(capture)
        first, last = (
            bisect_left(nodes, at, key=lambda each: each.start_byte)
            for at in (node.start_byte, node.end_byte)
        )
        within = (each for each in nodes[first:last] if each.end_byte <= node.end_byte)
        # A statement and its only expression cover the same bytes.
        return [each for each in within if each.byte_range != node.byte_range or node in ancestors(each)]

    def last_statement(self, block: Node) -> Node | None:
        if block not in self._last_statements:
            own = (each for each in reversed(block.named_children) if self.is_a(each, "statement"))
            self._last_statements[block] = next(filter(self.leaves, own), None)
        return self._last_statements[block]

    @cached_property
    def assignments(self) -> dict[CodeToken, Node]:
        """The first statement that gives each name a value."""
        found: dict[CodeToken, Node] = {}
        starts, leaves = self._leaves
        for statement in self.nodes("statement"):
            first = bisect_left(starts, statement.start_byte)
            head = [token for _, token in leaves[first : first + 4]]
            name = next((token for token in head[:3] if token.kind == "name"), None)
            if name and {token.text for token in head} & {"=", ":="}:
                found.setdefault(name, statement)
        return found

    def constant(self, name: CodeToken) -> list[CodeToken]:
        """The literals that a name stands for, if it is given little else."""
        statement = self.assignments.get(name)
        tokens = self.tokens(statement) if statement else ()
        is_constant = len(tokens) <= _LONGEST_CONSTANT and sum(token.kind == "name" for token in tokens) <= 2
        return [token for token in tokens if token.is_literal] if is_constant else []

    def around(self, node: Node, capture: Capture) -> Node | None:
        return next((each for each in ancestors(node) if self.is_a(each, capture)), None)

    def leaves(self, node: Node) -> list[tuple[Node, CodeToken]]:
        starts, leaves = self._leaves
        return leaves[bisect_left(starts, node.start_byte) : bisect_left(starts, node.end_byte)]

    def tokens(self, node: Node) -> tuple[CodeToken, ...]:
        """The same for any layout, quotes, comments and types."""
        return tuple(token for _, token in self.leaves(node))

    def without_logging(self, node: Node) -> list[tuple[Node, CodeToken]]:
        calls = (each for each in (node, *self.inside(node, "call")) if is_logging(code_of(each)))
        logged = {leaf for call in calls for leaf, _ in self.leaves(call)}
        return [each for each in self.leaves(node) if each[0] not in logged]

    def without_prose(self, node: Node) -> str:
        """The code, with comments blanked and strings emptied, so that no word in them is taken for code."""
        code = bytearray(node.text or b"")
        for each in (*self.inside(node, "string"), *self.inside(node, "ignored")):
            length, start = each.end_byte - each.start_byte, each.start_byte - node.start_byte
            code[start : start + length] = (b" " if self.is_a(each, "ignored") else b'"') * length
        return code.decode(errors="replace")

    def own_tokens(self, statement: Node) -> tuple[CodeToken, ...]:
        """A statement's tokens, without those of the statements inside it."""
        end = self._own_end(statement)
        return tuple(token for leaf, token in self.leaves(statement) if leaf.start_byte < end)

    def own_code(self, statement: Node) -> str:
        return self.content[statement.start_byte : self._own_end(statement)].decode(errors="replace")

    def _own_end(self, statement: Node) -> int:
        inner = self.inside(statement, "statement")
        return inner[0].start_byte if inner else statement.end_byte

    @cached_property
    def _leaves(self) -> tuple[list[int], list[tuple[Node, CodeToken]]]:
        leaves, stack = [], [self.root]
        while stack:
            node = stack.pop()
            if self.is_a(node, "ignored"):
                continue
            if self.is_a(node, "string"):
                leaves.append((node, CodeToken("string", _unquoted(code_of(node)))))
            elif self.is_a(node, "number"):
                leaves.append((node, CodeToken("number", code_of(node).replace("_", ""))))
            elif node.child_count:
                stack += reversed(node.children)
            elif (text := code_of(node).strip()) and text not in _LAYOUT:
                leaves.append((node, CodeToken("name" if "identifier" in node.type else "other", text)))
        return [node.start_byte for node, _ in leaves], leaves


def _unquoted(literal: str) -> str:
    found = re.fullmatch(r"""(?s)[A-Za-z]{0,2}("{3}|'{3}|["'`/])(.*)\1[a-z]*""", literal)
    return found[2] if found else literal
