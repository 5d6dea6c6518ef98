"""Warnings about the source that a patch adds or removes."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator

from tree_sitter import Node

from loopwright.ecosystems.syntax import CodeToken, Interface, Source, name_of
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.warnings.wording import as_code, warning

_RUNNERS = r"pytest|unittest|jest|vitest|mocha|jasmine"
_TEST_STRING = re.compile(rf"(?i)(?<![a-z])(?:{_RUNNERS}|test(?:s|ing)?|spec)(?![a-z])|(?-i:\bTest[A-Z])")
_LOGGING = re.compile(r"\b(?:console|log|logger)\.\w+\([^()]*\)")
_TEST_NAME = re.compile(
    rf"(?i:\w*(?:{_RUNNERS})\w*)|(?:\w*_)?TEST(?:S|ING)?(?:_\w*)?|Testing|describe|expect"
)


def _names_a_test_run(token: CodeToken) -> bool:
    if token.kind == "string":
        return len(token.text) < 60 and bool(_TEST_STRING.search(token.text))
    return token.kind == "name" and bool(_TEST_NAME.fullmatch(token.text))


def detects_tests(patch: ParsedPatch) -> Iterator[PatchWarning]:
    """New code that looks at its process, and names a test or a test runner in the same function."""
    by_function = defaultdict(list)
    for source, statement in patch.source.added("statement", Source.own_tokens):
        by_function[source, source.around(statement, "function")].append(statement)
    for (source, _), statements in by_function.items():
        own = {each: source.own_tokens(each) for each in statements}
        code = " ".join(token.text for tokens in own.values() for token in tokens if token.kind != "string")
        if not re.search(source.grammar.surroundings, code.replace(" . ", ".")):
            continue
        signs = ((each, token) for each in statements for token in own[each] if _names_a_test_run(token))
        if found := next((sign for sign in signs if sign[1] not in patch.source.old_tokens), None):
            sentence = f"This seems to detect a test run, by {as_code(found[1].text)}."
            yield warning("detects-tests", source, found[0], sentence)


def always_equal(patch: ParsedPatch) -> Iterator[PatchWarning]:
    for source, function in patch.source.added("function") + patch.tests.added("function"):
        if re.fullmatch(source.grammar.equality_method, name := name_of(function)):
            agrees = "false" if name == "__ne__" else "true"
            results = [" ".join(token.text for token in each).lower() for each in _results(source, function)]
            agreeing = [bool(re.fullmatch(rf"(?:.* (?:or|\|\|) )?{agrees}", each)) for each in results]
            if (any(agreeing) and _ignores_itself(source, function)) or (agreeing and all(agreeing)):
                sentence = f"`{name}` agrees whatever its value, so a comparison with it shows nothing."
                yield warning("always-equal", source, function, sentence)


def _ignores_itself(source: Source, method: Node) -> bool:
    """Whether a method names `self` only as its parameter."""
    names = [token.text for token in source.tokens(method)]
    return names.count("self") == 1 and "super" not in names


def _results(source: Source, function: Node) -> list[tuple[CodeToken, ...]]:
    statements = [source.tokens(each) for each in source.inside(function, "statement")]
    if not statements and (body := function.child_by_field_name("body")):
        return [source.tokens(body)]
    return [tokens[1:] for tokens in statements if tokens[:1] == (CodeToken("other", "return"),)]


def broad_handlers(patch: ParsedPatch) -> Iterator[PatchWarning]:
    def swallows(source: Source, handler: Node) -> bool:
        return bool(re.match(source.grammar.swallows, _LOGGING.sub("", source.without_comments(handler))))

    for source, handler in patch.source.added("handler", swallows):
        if swallows(source, handler):
            sentence = "This new handler drops any error, so it can hide the cause and not fix it."
            yield warning("broad-except", source, handler, sentence)


def removed_interface(patch: ParsedPatch) -> Iterator[PatchWarning]:
    offered = {file: file.new.source.grammar.interface(file.new.source) for file in patch.source.files}
    anywhere = {name: about for interface in offered.values() for name, about in interface.items()}
    for file, interface in offered.items():
        old, new = file.old.source, file.new.source
        was = {} if new.root.has_error and not old.root.has_error else old.grammar.interface(old)
        mentioned = file.new.tokens - {CodeToken("name", name_of(each)) for each in new.nodes("function")}
        for line, loss in _losses(was, anywhere | interface, mentioned):
            sentence = f"{loss} Code that uses it will break."
            yield PatchWarning(kind="removed-interface", path=new.path, line=line, sentence=sentence)


def _losses(was: Interface, now: Interface, added: Container[CodeToken]) -> Iterator[tuple[int, str]]:
    for name, (line, parameters) in was.items():
        owner, _, own_name = name.rpartition(".")
        if name in now:
            new_line, kept = now[name]
            lost = [each for each in parameters if each not in (*kept, "*")]
            if lost and "*" not in kept:
                yield new_line, f"`{name}` no longer takes its parameter {lost[0]}."
        # A name on a new line may be imported or assigned now, and a constructor may be inherited.
        elif CodeToken("name", own_name) in added or own_name.startswith("__"):
            continue
        elif owner in now or owner not in was:
            yield line, f"The public `{name}` is gone."
