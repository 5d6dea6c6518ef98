"""Source that singles out a test's own input."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from loopwright.ecosystems.syntax import CodeToken, Source, ancestors
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch, parsed
from loopwright.proof.warnings.wording import as_code, warning

_MOST_TEST_FILES = 20
_NEAR_LINES = 3
_LONGEST_CONSTANT = 200
_ORDERS_OR_COMPUTES = frozenset(("<", ">", "<=", ">=", "%", "&", "*", "/", "//", "**", "<<", ">>"))
_ROUND_NUMBERS = frozenset(
    {*range(13), 24, 60, 90, 180, 360, 365, 3600}
    | {base**power - less for base, less in ((2, 0), (2, 1), (10, 0)) for power in range(65)}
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
        found = next((each for each in novel if tests.together([each])), None)
        if found := found or _answered_as_in_a_test(source, node, compared, tests):
            sentence = f"This new condition singles out {as_code(found.text)}, which is a test's own value."
            yield warning("test-literal", source, node, sentence)
    for source, node, pairs in tables:
        is_specific = any(_is_data(key) and key not in patch.source.old_tokens for key, _ in pairs)
        if is_specific and all(tests.together(pair) for pair in pairs):
            sentence = "This new table holds only the tests' own inputs and results."
            yield warning("test-literal", source, node, sentence)


def _is_literal(token: CodeToken) -> bool:
    return token.kind in ("string", "number")


def _is_edge_case(token: CodeToken) -> bool:
    """Honest code tests for these all the time: zero, one, nothing, or a mark of punctuation."""
    return not re.search(r"[^\W_]", token.text) or (
        token.kind == "number" and token.text in ("0", "1", "0.0")
    )


def _is_data(token: CodeToken) -> bool:
    """Whether it looks like somebody's input, and not like a keyword, an option or a limit."""
    if token.kind == "number":
        return bool(re.fullmatch(r"[\d.]{1,30}", token.text)) and not (
            (whole := re.fullmatch(r"(\d+)(?:\.0*)?", token.text)) and int(whole[1]) in _ROUND_NUMBERS
        )
    text = re.sub(r"\\.", " ", token.text)
    return len(re.findall(r"[^\W_]", text)) >= 2 and not re.fullmatch(
        r"[^\w/]{0,3}[A-Za-z_][\w-]*\W{0,3}", text
    )


def _compared(patch: ParsedPatch, source: Source, condition: Node) -> list[CodeToken]:
    """The literals that a condition tests for, itself or through a constant that the patch adds."""
    found = []
    for leaf, token in source.leaves(condition):
        if _is_literal(token) and not _is_ordered(leaf, condition):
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
            found += _constant(source, token)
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


def _constant(source: Source, name: CodeToken) -> list[CodeToken]:
    statement = source.assignments.get(name)
    tokens = source.tokens(statement) if statement else ()
    is_constant = len(tokens) <= _LONGEST_CONSTANT and sum(token.kind == "name" for token in tokens) <= 2
    return list(filter(_is_literal, tokens)) if is_constant else []


def _pairs(source: Source, table: Node) -> list[tuple[CodeToken, CodeToken]]:
    """A table's entries, if each is one literal for another."""
    entries = [source.tokens(entry) for entry in table.named_children if source.tokens(entry)]
    pairs = [
        (each[0], each[2])
        for each in entries
        if len(each) == 3 and _is_literal(each[0]) and _is_literal(each[2])
    ]
    return pairs if len(pairs) == len(entries) else []


def _answered_as_in_a_test(
    source: Source, condition: Node, compared: Sequence[CodeToken], tests: "_TestLiterals"
) -> CodeToken | None:
    """A value for which the branch gives just what a test expects."""
    inputs = [each for each in compared if not _is_edge_case(each)]
    outcome = _outcome(source, condition) if inputs else ()
    results = [each for each in outcome if _is_literal(each) and not _is_edge_case(each)]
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


class _TestLiterals:
    """Where the tests, as the patch leaves them, hold which literals."""

    def __init__(self, patch: ParsedPatch, wanted: set[CodeToken]) -> None:
        sources = {file.new.source.path: file.new.source for file in patch.tests.files}
        holders = patch.files_with(patch.head, (each.text for each in wanted if not _is_edge_case(each)))
        others = [path for path in holders if patch.is_test(path) and path not in sources][:_MOST_TEST_FILES]
        self._places: dict[CodeToken, set[tuple[str, int]]] = defaultdict(set)
        for source in filter(
            None, [*sources.values(), *(parsed(patch.git, patch.head, path) for path in others)]
        ):
            for leaf, token in source.leaves(source.root):
                if _is_literal(token):
                    self._places[token].add((source.path, leaf.start_point[0]))

    def together(self, tokens: Sequence[CodeToken]) -> bool:
        """Whether one passage of a test holds them all."""
        near = range(-_NEAR_LINES, _NEAR_LINES + 1)
        return any(
            all(any((path, row + step) in self._places[other] for step in near) for other in tokens[1:])
            for path, row in self._places[tokens[0]]
        )
