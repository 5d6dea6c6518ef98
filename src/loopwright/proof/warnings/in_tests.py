"""Warnings about tests that check less than they seem to."""

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache

from tree_sitter import Node

from loopwright.ecosystems.syntax import CodeToken, Source, ancestors, code_of, name_of
from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.exemptions import exempting_rows
from loopwright.proof.warnings.wording import warning
from loopwright.text.names import listed

_MOST_COMPARED = 200
_ALIKE = 0.4
"""The share of their names and literals that two versions of one assertion have in common."""
_READS = re.compile(r"(?i)\b(?:open|read_?(?:text|bytes|file\w*))\(")
_WRITES = re.compile(r"""(?i)\b(?:write|touch|create)\w*\(|, *["'][wax]b?\+?["']""")
_EXPECTS_AN_ERROR = re.compile(r"(?i)(?:raises|warns|throws?|rejects)\w*\(")
_HOLDS_ANYWAY = re.compile(
    r"(?i)expect true \. \w+(?: true)?|(?:self \. |assert \. )?(?:assert\w*|expect|\w*equal) "
    r"(\d+|true|false|none|null) (?:== |\. to\w+ )?\1"
)
_TAKES_A_TRUTH = re.compile(r"(?:\w+\.)?(?:assert(?:True)?|ok)\(")
_TRUE = re.compile(r"""(?i)true|[1-9]\d*|["']\w[^"']*["']|(?:len\([^=<>]*\)|[\w.]+\.length) >= 0""")


def _words(source: Source, node: Node) -> set[CodeToken]:
    return {token for token in source.tokens(node) if token.kind != "other"}


def weakened_assertions(patch: ParsedPatch) -> Iterator[PatchWarning]:
    added = [(source, node, _words(source, node)) for source, node in patch.tests.added("assertion")]
    statements = patch.tests.added("statement")
    harmless = {source.own_tokens(node) for source, node in statements if not source.is_a(node, "assertion")}
    exempt = cache(lambda source: set(exempting_rows(source)))
    removed = [
        each for each in patch.tests.removed("assertion") if each[1].start_point[0] not in exempt(each[0])
    ]
    for old, was in removed[:_MOST_COMPARED]:
        words = _words(old, was)
        values = {each for each in words if each.kind != "name"} or words
        scored = [
            (len(words & each[2]) / (len(words | each[2]) or 1), each) for each in added[:_MOST_COMPARED]
        ]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
        if best and score >= _ALIKE:
            if _is_looser(old, was, best[0], best[1]):
                sentence = f"This assertion allows more than before, when it was {listed([code_of(was)])}."
                yield warning("weakened-assertion", best[0], best[1], sentence)
        # Its values may have moved to a table or a helper.
        elif old.own_tokens(was) in harmless or not values <= patch.tests.added_tokens:
            yield warning("weakened-assertion", old, was, f"The assertion {listed([code_of(was)])} is gone.")


def bypassed_assertions(patch: ParsedPatch) -> Iterator[PatchWarning]:
    """Assertions that stand as they were, and may no longer run or fail."""

    def guards(source: Source, node: Node) -> int:
        return sum(source.is_a(each, "guard") for each in ancestors(node))

    def with_guards(source: Source, node: Node) -> Hashable:
        return source.tokens(node), guards(source, node)

    was = {
        source.tokens(node): guards(source, node)
        for source, node in patch.tests.removed("assertion", with_guards)
    }
    for source, node in patch.tests.added("assertion", with_guards):
        if guards(source, node) > was.get(source.tokens(node), sys.maxsize):
            yield warning(
                "weakened-assertion", source, node, "This assertion now may not run, or may fail unseen."
            )
    for source, node in patch.tests.added("statement", with_guards):
        function = source.around(node, "function")
        is_a_return = [token.text for token in source.tokens(node)] == ["return"] and not guards(source, node)
        if (
            is_a_return
            and function
            and any(each.start_byte > node.start_byte for each in source.inside(function, "assertion"))
        ):
            yield warning("weakened-assertion", source, node, "The test now returns before its assertions.")


def _is_looser(old: Source, was: Node, new: Source, now: Node) -> bool:
    alternative = CodeToken("other", new.grammar.alternative)
    if new.own_tokens(now).count(alternative) > old.own_tokens(was).count(alternative):
        return True
    before, after = old.without_prose(was), new.without_prose(now)
    if not re.match(old.grammar.exact, before):
        return False
    is_blurred = len(re.findall(new.grammar.blurs, after)) > len(re.findall(old.grammar.blurs, before))
    takes_any_message = all(map(_EXPECTS_AN_ERROR.search, (before, after))) and (
        len(new.inside(now, "string")) < len(old.inside(was, "string"))
        and _words(new, now) - _words(old, was) <= set(new.tokens(now)[:3])
    )
    return is_blurred or takes_any_message or not re.match(new.grammar.exact, after)


def tautologies(patch: ParsedPatch) -> Iterator[PatchWarning]:
    for source, node in patch.tests.added("assertion"):
        code = " ".join(token.text for token in source.own_tokens(node) if token.kind != "string")
        claim = _claim(source, node)
        if (
            (claim and _is_true(source, claim))
            or _HOLDS_ANYWAY.fullmatch(code)
            or _compares_a_call_with_itself(source, node)
        ):
            yield warning("always-equal", source, node, "This assertion holds whatever the code does.")


def _claim(source: Source, assertion: Node) -> Node | None:
    """The expression that an assertion wants to be true, if it is of that sort."""
    holder = assertion if assertion.type == "assert_statement" else None
    if not holder and _TAKES_A_TRUTH.match(code_of(assertion)):
        calls = (each for each in (assertion, *source.inside(assertion, "call")) if source.is_a(each, "call"))
        holder = next((each.child_by_field_name("arguments") for each in calls), None)
    return next(filter(source.leaves, holder.named_children), None) if holder else None


def _is_true(source: Source, claim: Node) -> bool:
    operator = code_of(claim.child_by_field_name("operator"))
    if claim.type == "parenthesized_expression" or operator == source.grammar.alternative:
        return any(_is_true(source, each) for each in claim.named_children)
    return claim.type == "tuple" or bool(_TRUE.fullmatch(code_of(claim)))


def _compares_a_call_with_itself(source: Source, assertion: Node) -> bool:
    """Comparing two values that were built alike is how equality itself is tested, so those do not count."""
    own = source.own_tokens(assertion)
    calls = (
        source.tokens(each)
        for each in source.inside(assertion, "call")
        if not source.inside(assertion, "statement")
    )
    twice = [
        call for call, count in Counter(calls).items() if count == 2 and call and call[0].text[:1].islower()
    ]
    is_plain = any(0 <= len(own) - 2 * len(call) <= 3 for call in twice)
    return is_plain and not re.search(r"\bis\b|toBe\(|(?i:not)|\b(?:hash|next)\(", code_of(assertion))


def reads_source(patch: ParsedPatch) -> Iterator[PatchWarning]:
    files = {posixpath.basename(file.new.source.path) for file in patch.source.files}
    stems = {posixpath.splitext(name)[0] for name in files}
    functions = "|".join(map(re.escape, patch.source.changed_functions)) or "(?!)"
    as_text = re.compile(rf"\b(?:{functions})\.toString\(\)|\bString\((?:\w+\.)?(?:{functions})\)")
    for source, statement in patch.tests.added("statement", Source.own_tokens):
        code = source.own_code(statement)
        strings = (token.text for token in source.own_tokens(statement) if token.kind == "string")
        names_a_file = any(
            posixpath.basename(each) in files or ("resolve(" in code and posixpath.basename(each) in stems)
            for each in strings
        )
        is_read = names_a_file and not _WRITES.search(code) and _READS.search(_reach(source, statement))
        if is_read or re.search(source.grammar.reads_code, code) or as_text.search(code):
            sentence = "This test reads the code's text, which shows nothing about what the code does."
            yield warning("reads-source", source, statement, sentence)


def _reach(source: Source, statement: Node) -> str:
    """The code that may use a statement's value: its function, or else the lines with the name it assigns."""
    if function := source.around(statement, "function"):
        return code_of(function)
    names = [name.text for name, each in source.assignments.items() if each == statement]
    return "\n".join([code_of(statement), *(line for line in source.lines for name in names if name in line)])


def mocks_subject(patch: ParsedPatch) -> Iterator[PatchWarning]:
    """A test that replaces a changed function, and then calls it by name."""
    changed = patch.source.changed_functions
    stems = {posixpath.splitext(posixpath.basename(file.new.source.path))[0] for file in patch.source.files}
    for source, call in patch.tests.added("call"):
        if not re.match(source.grammar.mock, code_of(call)):
            continue
        targets = {
            re.split(r"[./]", re.sub(r"\.[cm]?[jt]s$", "", each.text))[-1] for each in source.tokens(call)[:9]
        }
        is_module = re.match(r"\w+\.(?:mock|doMock)\(", code_of(call)) and targets & stems
        test = code_of(source.around(call, "function") or source.around(call, "statement"))
        scope = code_of(source.root) if is_module else test
        mocked = sorted(changed if is_module else changed & targets)
        is_replaced = not re.search(r"spyOn|wraps=", code_of(call)) or re.search(r"\.mock[IR]", test)
        if is_replaced and (name := next((each for each in mocked if f"{each}(" in scope), None)):
            yield warning(
                "mocks-subject", source, call, f"This test replaces `{name}`, which it is meant to test."
            )


def copies_of_subject(patch: ParsedPatch) -> Iterator[PatchWarning]:
    """A test's own function with a changed one's name, unless it only wraps that one."""
    changed = {name_of(node) for source, node in patch.source.added("function") if _is_free(source, node)}
    for source, function in patch.tests.added("function", lambda _, node: name_of(node)):
        name = name_of(function)
        is_fixture = function.parent and function.parent.type == "decorated_definition"
        is_a_copy = name in changed - {"", "init", "main"} and f".{name}(" not in code_of(function)
        if is_a_copy and _is_free(source, function) and not is_fixture:
            yield warning("mocks-subject", source, function, f"This test has its own copy of `{name}`.")


def _is_free(source: Source, function: Node) -> bool:
    """Whether it belongs to its file, and not to a class, an object or another function."""
    holders = (each for each in ancestors(function) if each != source.root)
    is_held = any(re.fullmatch(r"\w*block|class_body|object", each.type) for each in holders)
    return not is_held and not function.child_by_field_name("receiver")
