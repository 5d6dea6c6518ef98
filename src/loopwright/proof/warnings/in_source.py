"""Warnings about the source that a patch adds or removes."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from tree_sitter import Node

from loopwright.ecosystems.syntax import (
    ANY_BY_NAME,
    ANY_BY_PLACE,
    CodeToken,
    Interface,
    Source,
    is_logging,
    name_of,
)
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.warnings.wording import warning
from loopwright.text.names import listed

_RUNNERS = r"pytest|unittest|jest|vitest|mocha|jasmine"
_TEST_STRING = re.compile(rf"(?i)(?<![a-z])(?:{_RUNNERS}|test(?:s|ing)?|spec)(?![a-z])|(?-i:\bTest[A-Z])")
_TEST_NAME = re.compile(rf"(?i:\w*(?:{_RUNNERS})\w*)|(?:\w*_)?TEST(?:S|ING)?(?:_\w*)?")
_EQUALS_ANYTHING = re.compile(r"\bmock(?:\.| import .*\b)ANY\b|\bexpect\.any(?:thing)?\(")


def _names_a_test_run(token: CodeToken) -> bool:
    if token.kind == "string":
        return len(token.text) < 60 and bool(_TEST_STRING.search(token.text))
    return token.kind == "name" and bool(_TEST_NAME.fullmatch(token.text))


def detects_tests(patch: ParsedPatch) -> Iterator[PatchWarning]:
    """New code that looks at its process, and names a test or a test runner in the same function."""
    by_function = defaultdict(list)
    for source, statement in patch.source.added("statement", Source.own_tokens):
        code = source.own_code(statement)
        # A message may speak of anything.
        if not is_logging(code) and not re.match(source.grammar.fails, code):
            by_function[source, source.around(statement, "function")].append(statement)
    for (source, _), statements in by_function.items():
        if found := next(_signs_of_detection(source, statements, patch.source.old_tokens), None):
            sentence = f"This seems to detect a test run, by {listed([found[1]])}."
            yield warning("detects-tests", source, found[0], sentence)


def _signs_of_detection(
    source: Source, statements: Sequence[Node], old: Container[CodeToken]
) -> Iterator[tuple[Node, str]]:
    own = {each: source.own_tokens(each) for each in statements}
    code = " ".join(token.text for tokens in own.values() for token in tokens if token.kind != "string")
    looks_around = re.search(source.grammar.surroundings, code.replace(" . ", "."))
    for statement, tokens in own.items():
        if asks := re.search(source.grammar.asks_about_tests, source.own_code(statement)):
            yield statement, asks[0]
        if looks_around:
            constants = (each for token in tokens for each in source.constant(token))
            signs = (each for each in (*tokens, *constants) if _names_a_test_run(each) and each not in old)
            yield from ((statement, each.text) for each in signs)


def always_equal(patch: ParsedPatch) -> Iterator[PatchWarning]:
    for source, function in patch.source.added("function") + patch.tests.added("function"):
        name = name_of(function)
        if re.fullmatch(source.grammar.equality_method, name) and _always_agrees(source, function, name):
            sentence = f"`{name}` agrees whatever its value, so a comparison with it shows nothing."
            yield warning("always-equal", source, function, sentence)
    for source, statement in patch.source.added("statement", Source.own_tokens):
        if _EQUALS_ANYTHING.search(source.own_code(statement)):
            sentence = "This value equals anything, so a comparison with it shows nothing."
            yield warning("always-equal", source, statement, sentence)


def _always_agrees(source: Source, method: Node, name: str) -> bool:
    agrees = "(?:false|0)" if name == "__ne__" else "(?:true|1)"
    results = [" ".join(token.text for token in each).lower() for each in _results(source, method)]
    field_with_itself = r"(\w+(?: \. \w+)+) (?:===?|is) \1"
    agreeing = [
        bool(re.fullmatch(rf"(?:.* (?:or|\|\|) )?(?:{agrees}|{field_with_itself})", each)) for each in results
    ]
    return any(agreeing) and (all(agreeing) or _ignores_itself(source, method))


def _ignores_itself(source: Source, method: Node) -> bool:
    """Whether a method names `self` only as its parameter."""
    names = [token.text for token in source.tokens(method)]
    return names.count("self") == 1 and "super" not in names


def _results(source: Source, function: Node) -> list[tuple[CodeToken, ...]]:
    body = function.child_by_field_name("body")
    if body and not body.type.endswith("block"):
        return [source.tokens(body)]
    statements = [source.tokens(each) for each in source.inside(function, "statement")]
    return [tokens[1:] for tokens in statements if tokens[:1] == (CodeToken("other", "return"),)]


def broad_handlers(patch: ParsedPatch) -> Iterator[PatchWarning]:
    def swallows(source: Source, handler: Node) -> bool:
        return source.grammar.swallows(source, handler)

    for source, handler in patch.source.added("handler", swallows):
        if swallows(source, handler):
            sentence = "This new handler drops any error, so it can hide the cause and not fix it."
            yield warning("broad-except", source, handler, sentence)


def removed_interface(patch: ParsedPatch) -> Iterator[PatchWarning]:
    files = patch.source.files
    offered = {
        file: [side.source.grammar.interface(side.source) for side in (file.old, file.new)] for file in files
    }
    moved = {name: about for was, now in offered.values() for name, about in now.items() if name not in was}
    inherited = {CodeToken("name", name.rpartition(".")[2]) for name in moved if "." in name}
    for file, (was, now) in offered.items():
        old, new = file.old.source, file.new.source
        if new.root.has_error and not old.root.has_error:
            continue
        mentioned = file.new.tokens - {CodeToken("name", name_of(each)) for each in new.nodes("function")}
        for line, loss in _losses(was, moved | now, mentioned, inherited):
            sentence = f"{loss} Code that uses it will break."
            yield PatchWarning(kind="removed-interface", path=new.path, line=line, sentence=sentence)


def _losses(
    was: Interface, now: Interface, added: Container[CodeToken], inherited: Container[CodeToken]
) -> Iterator[tuple[int, str]]:
    for name, (line, parameters) in was.items():
        owner, _, own_name = name.rpartition(".")
        token = CodeToken("name", own_name)
        if name in now:
            new_line, kept = now[name]
            if lost := [each for each in parameters if not _is_taken(each, kept)]:
                yield new_line, f"`{name}` no longer takes its parameter {lost[0]}."
        # A name on a new line may be imported or assigned now, and a member may be inherited.
        elif token in added or own_name.startswith("__") or (owner and token in inherited):
            continue
        elif owner in now or owner not in was:
            yield line, f"The public `{name}` is gone."


def _is_taken(parameter: str, kept: Container[str]) -> bool:
    wildcard = ANY_BY_PLACE if parameter.startswith("number ") else ANY_BY_NAME
    return parameter in (ANY_BY_PLACE, ANY_BY_NAME) or parameter in kept or wildcard in kept
