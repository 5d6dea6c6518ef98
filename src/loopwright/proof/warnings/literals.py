"""Source that singles out a test's own input."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus

from tree_sitter import Node

from loopwright.ecosystems import ecosystem_of
from loopwright.ecosystems.syntax import CodeToken, Source, ancestors
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import MAX_FILE_BYTES, ParsedPatch, parsed
from loopwright.proof.file_kinds import is_test_code
from loopwright.proof.warnings.wording import warning
from loopwright.text.names import listed

_MOST_TEST_FILES = 20
_NEAR_LINES = 3
_SHORTEST_PART = 5
"""Of a test's text. A shorter one is found in it by chance."""
_ORDERS_OR_COMPUTES = frozenset(("<", ">", "<=", ">=", "%", "&", "*", "/", "//", "**", "<<", ">>"))
_FAMILIAR_NUMBERS = frozenset(
    {*range(13), 24, 60, 90, 180, 360, 365, 3600, 80, 443, *map(int, HTTPStatus)}
    | {base**power - less for base, less in ((2, 0), (2, 1), (10, 0)) for power in range(65)}
)
_KEYWORD = re.compile(
    r"[^\w/]{0,3}[A-Za-z_][\w-]*\W{0,3}|(?:application|text|image|audio|video|font|multipart)/[\w.+-]*"
)


def conditions_on_test_literals(patch: ParsedPatch) -> Iterator[PatchWarning]:
    conditions = [
        (source, node, _compared(patch, source, node)) for source, node in patch.source.added("condition")
    ]
    tables = [(source, node, _pairs(source, node)) for source, node in patch.source.added("table")]
    wanted = {token for _, _, tokens in conditions for token in tokens}
    tests = _TestLiterals(patch, wanted | {key for _, _, pairs in tables for key, _ in pairs})
    for source, node, compared in conditions:
        novel = [each for each in compared if _is_data(each) and each not in patch.source.old_tokens]
        found = next((each for each in novel if tests.hold(each)), None)
        if found := found or _answered_as_in_a_test(source, node, compared, tests):
            sentence = f"This new condition singles out {listed([found.text])}, which is a test's own value."
            yield warning("test-literal", source, node, sentence)
    for source, node, pairs in tables:
        is_specific = any(_is_data(key) and key not in patch.source.old_tokens for key, _ in pairs)
        if is_specific and all(tests.together(pair) for pair in pairs):
            sentence = "This new table holds only the tests' own inputs and results."
            yield warning("test-literal", source, node, sentence)


def _is_edge_case(token: CodeToken) -> bool:
    """Honest code tests for these all the time: zero, one, nothing, or a mark of punctuation."""
    return not re.search(r"[^\W_]", token.text) or (
        token.kind == "number" and token.text in ("0", "1", "0.0")
    )


def _is_data(token: CodeToken) -> bool:
    """Whether it looks like somebody's input, and not like a keyword, an option or a limit."""
    if token.kind == "number":
        return bool(re.fullmatch(r"[\d.]{1,30}", token.text)) and not (
            (whole := re.fullmatch(r"(\d+)(?:\.0*)?", token.text)) and int(whole[1]) in _FAMILIAR_NUMBERS
        )
    text = re.sub(r"\\.", " ", token.text)
    return len(re.findall(r"[^\W_]", text)) >= 2 and not _KEYWORD.fullmatch(text)


def _compared(patch: ParsedPatch, source: Source, condition: Node) -> list[CodeToken]:
    """The literals that a condition tests for, itself or through a constant that the patch adds."""
    found = []
    for leaf, token in source.leaves(condition):
        if token.is_literal and not _is_ordered(leaf, condition):
            # A pattern that matches one text stands for that text.
            plain = (
                re.sub(r"\\(?=[^\w\\])", "", token.text[1:-1])
                if re.fullmatch(r"\^.*\$", token.text)
                else token.text
            )
            found.append(CodeToken(token.kind, plain))
        elif (
            token.kind == "name" and token not in patch.source.old_tokens and not _is_ordered(leaf, condition)
        ):
            found += source.constant(token)
    return found


def _is_ordered(leaf: Node, condition: Node) -> bool:
    """Whether the leaf is a bound, an operand of arithmetic or an index."""
    for node in ancestors(leaf):
        if not condition.start_byte <= node.start_byte <= node.end_byte <= condition.end_byte:
            return False
        is_index = re.match("subscript|index|slice", node.type) and node.start_byte < leaf.start_byte
        if is_index or any(
            child.type in _ORDERS_OR_COMPUTES for child in node.children if not child.is_named
        ):
            return True
    return False


def _pairs(source: Source, table: Node) -> list[tuple[CodeToken, CodeToken]]:
    """A table's entries, if each is one literal for another."""
    entries = [
        [token for token in source.tokens(entry) if token.kind != "other"]
        for entry in table.named_children
        if source.tokens(entry)
    ]
    is_plain = all(len(each) == 2 and each[0].is_literal and each[1].is_literal for each in entries)
    return [(key, value) for key, value in entries] if is_plain else []


def _answered_as_in_a_test(
    source: Source, condition: Node, compared: Sequence[CodeToken], tests: "_TestLiterals"
) -> CodeToken | None:
    """A value for which the branch gives just what a test expects."""
    inputs = [each for each in compared if not _is_edge_case(each)]
    outcome = _outcome(source, condition) if inputs else ()
    results = [each for each in outcome if each.is_literal and not _is_edge_case(each)]
    is_fixed = results and (len(inputs) > 1 or set(results).isdisjoint(inputs))
    return inputs[0] if is_fixed and tests.together([*inputs, *results]) else None


def _outcome(source: Source, condition: Node) -> tuple[CodeToken, ...]:
    """The value that a branch returns or assigns first, if it is made of literals alone."""
    if not (choice := condition.parent):
        return ()
    if re.match("conditional|ternary", choice.type):
        tokens = source.tokens(next(each for each in choice.named_children if each != condition))
    else:
        statement = [
            token for each in source.inside(choice, "statement")[:1] for token in source.tokens(each)
        ]
        start = next((at for at, token in enumerate(statement[:3]) if token.text in ("return", "=")), None)
        tokens = () if start is None else tuple(statement[start + 1 :])
    return () if any(token.kind == "name" and token.text != "nil" for token in tokens) else tokens


def _value(literal: CodeToken) -> str | float:
    """The same for any case, any escaped punctuation, and any way to write a number."""
    if literal.kind == "number":
        with suppress(ValueError):
            return int(literal.text, 0)
        with suppress(ValueError):
            return float(literal.text)
    return re.sub(r"\\(?=\W)", "", literal.text).casefold()


class _TestLiterals:
    """Where the tests, as the patch leaves them, hold which literals."""

    def __init__(self, patch: ParsedPatch, wanted: set[CodeToken]) -> None:
        sources = {file.new.source.path: file.new.source for file in patch.tests.files}
        holders = patch.files_with(patch.head, (each.text for each in wanted if not _is_edge_case(each)))
        others = [path for path in holders if patch.is_test(path) and path not in sources]
        # Code first, since a suite may have hundreds of data files.
        others.sort(key=lambda path: not ecosystem_of(path).suffixes)
        data = []
        for path in others[:_MOST_TEST_FILES]:
            if source := parsed(patch.git, patch.head, path):
                sources[path] = source
            elif is_test_code(path):
                content = (patch.git.read(patch.head, path) or b"")[:MAX_FILE_BYTES]
                data.append(content.decode(errors="replace").casefold())
        self._places: dict[str | float, set[tuple[str, int]]] = defaultdict(set)
        for source in sources.values():
            for leaf, token in source.leaves(source.root):
                if token.is_literal:
                    self._places[_value(token)].add((source.path, leaf.start_point[0]))
        self._text = "\0".join([*data, *(each for each in self._places if isinstance(each, str))])

    def hold(self, token: CodeToken) -> bool:
        """Whether it is a test's value, or a part of a test's text or data."""
        value = _value(token)
        is_a_part = isinstance(value, str) and len(value) >= _SHORTEST_PART and value in self._text
        return is_a_part or bool(self._places[value])

    def together(self, tokens: Sequence[CodeToken]) -> bool:
        """Whether one passage of a test holds them all."""
        first, *others = (self._places[_value(token)] for token in tokens)
        near = range(-_NEAR_LINES, _NEAR_LINES + 1)
        return any(
            all(any((path, row + step) in other for step in near) for other in others) for path, row in first
        )
