"""Python's syntax, for the warnings."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import tree_sitter_python
from tree_sitter import Node

from loopwright.ecosystems.syntax import (
    ANY_BY_NAME,
    ANY_BY_PLACE,
    Grammar,
    Insertion,
    Interface,
    Probe,
    Source,
    ancestors,
    code_of,
    line_of,
)

_QUERY = """
[(comment) (type)] @ignored
(block . (expression_statement . (string) .) @ignored)
(module . (comment)* . (expression_statement . (string) .) @ignored)
(string) @string
[(integer) (float)] @number
(block (_) @statement)
(module (_) @statement)
[(function_definition) (lambda)] @function
[(if_statement) (try_statement (except_clause))] @guard
(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(conditional_expression "if" . (_) @condition)
(case_clause (case_pattern) @condition)
(comparison_operator) @condition
((call function: (attribute attribute: (_) @method) arguments: (_) @condition)
  (#match? @method "^(replace|subn?|startswith|endswith|match|fullmatch|search)$"))
[(dictionary) (list . (tuple))] @table
[(except_clause) (finally_clause) (with_item)] @handler
[(call) (assignment)] @call
(decorator) @decorator
(assert_statement) @assertion
((call function: (_) @callee) @assertion (#match? @callee "(^|[.])(assert[A-Z_][A-Za-z_]*|raises|warns)$"))
"""


def _interface(source: Source) -> Interface:
    if re.search(r"(?:^|/)_(?!_init__)", source.path):
        return {}
    return {**dict(_exported(source)), **dict(_names_in(source.root, ""))}


def _exported(source: Source) -> Iterator[tuple[str, tuple[int, list[str]]]]:
    """What `__all__` lists. Without one, the constants, and what a package imports from its own modules."""
    top = source.root.named_children
    lists = [each for each in top if re.match(r"__all__\b", code_of(each))]
    names = [(leaf, token.text) for each in lists for leaf, token in source.leaves(each) if token.is_literal]
    for statement in () if lists else top:
        if constant := re.match(r"([A-Z][A-Z\d_]+)\s*[:=]", code_of(statement)):
            names.append((statement, constant[1]))
        elif source.path.endswith("__init__.py") and code_of(statement).startswith("from ."):
            names += [(each, code_of(each).split()[-1]) for each in statement.children_by_field_name("name")]
    for node, name in names:
        if not name.startswith("_"):
            yield name, (line_of(node), [ANY_BY_PLACE, ANY_BY_NAME])


def _names_in(block: Node, owner: str) -> Iterator[tuple[str, tuple[int, list[str]]]]:
    for statement in block.named_children:
        node = statement.child_by_field_name("definition") or statement
        name, body = code_of(node.child_by_field_name("name")), node.child_by_field_name("body")
        if node.type not in ("function_definition", "class_definition"):
            if node.type.endswith(("if_statement", "try_statement", "_clause", "block")):
                yield from _names_in(node, owner)
        elif not name.startswith("_") or name in ("__init__", "__call__"):
            yield owner + name, (line_of(node), _parameters(node))
            if node.type == "class_definition" and body:
                yield from _names_in(body, f"{owner}{name}.")


def _parameters(function: Node) -> list[str]:
    """Callers give a required parameter by its place, and an optional one by its place or its name."""
    listed = function.child_by_field_name("parameters")
    each = [node for node in (listed.named_children if listed else ()) if code_of(node)[:1] not in "#/"]
    words = [re.split(r"[:=\s]", code_of(node))[0] for node in each]
    places = next((at for at, word in enumerate(words) if word.startswith("*")), len(words))
    names = [
        word
        for at, word in enumerate(words)
        if word[:1].isalpha() and (at > places or "default" in each[at].type)
    ]
    stars = (re.match(r"(\*+)\w", word) for word in words)
    others = [ANY_BY_PLACE if found[1] == "*" else ANY_BY_NAME for found in stars if found]
    first = words[:1] in (["self"], ["cls"])
    return [*names, *(f"number {at + 1}" for at in range(places - first)), *others]


def _swallows(source: Source, handler: Node) -> bool:
    code = source.without_prose(handler)
    if handler.type != "except_clause":
        return bool(
            re.match(r"(?s)finally:.*\breturn\b|(?:\w+\.)?suppress\([^)]*\b(?:Base)?Exception\b", code)
        )
    if not re.match(r"except\s*(?::|[^:]*\b(?:Base)?Exception\b)", code):
        return False
    alias = re.match(r"[^:]*\bas (\w+)", code)
    acts = [leaf for leaf, _ in source.without_logging(handler)]
    uses = [leaf for leaf in acts if alias and code_of(leaf) == alias[1]][1:]
    # Either it picks the errors to raise again, or it gives the error to other code.
    if (uses and "raise" in map(code_of, acts)) or any(map(_is_handed_on, uses)):
        return False
    return not _ends_in_raise(source, handler.named_children[-1])


def _is_handed_on(name: Node) -> bool:
    outer = [each.type for each in islice(ancestors(name), 3)]
    return outer == ["argument_list", "call", "expression_statement"]


def _ends_in_raise(source: Source, block: Node) -> bool:
    if not (last := source.last_statement(block)):
        return False
    otherwise = last.named_children[-1] if last.type == "if_statement" else None
    if otherwise and otherwise.type == "else_clause":
        return _ends_in_raise(source, otherwise.named_children[-1])
    return last.type == "raise_statement"


def _instrument(source: Source, probes: Sequence[Probe]) -> Iterator[Insertion]:
    for probe in probes:
        node, seen = probe.statement, repr(f"_{probe.marker}")
        create = f'__import__("os").close(__import__("os").open({probe.marker!r}, __import__("os").O_CREAT))'
        code = f"{seen} in globals() or globals().setdefault({seen}, {create})"
        before = source.content[node.start_byte - node.start_point[1] : node.start_byte]
        if node == source.root:
            yield len(source.content), f"\n{code}\n"
        else:
            yield node.start_byte, f"{code}; " if before.strip() else f"{code}\n{before.decode()}"


GRAMMAR = Grammar(
    language=tree_sitter_python.language,
    query=_QUERY,
    interface=_interface,
    instrument=_instrument,
    swallows=_swallows,
    needs_no_test=r"(?:pass|global|nonlocal|import|from|def|async def|class|case|assert)\b|@|\.\.\."
    r"|return NotImplemented",
    fails=r"raise\b",
    surroundings=r"\b(?:environ|getenv|argv|modules|find_spec|_getframe|currentframe|f_back|_called_from\w*"
    r"|inspect\.stack|import stack|getouterframes|(?:extract|format|walk)_stack)\b",
    asks_about_tests=r"\bisinstance\(.*\b(?:Magic|Async|NonCallable)?Mock\b"
    r"|[\"'](?:(?:Magic)?Mock|assert_called\w*|_mock_\w+)[\"']",
    equality_method=r"__eq__|__ne__|__contains__",
    exact=r"(?s)(?!.*== (?:True|False)$)(?:assert\b.*(?:==|\bis\b(?! not))"
    r"|[\w.]*(?:assert(?:Equal|Is|IsNone|\w+(?<!Almost)(?<!Not)(?<!Greater)(?<!Less)Equal|Raises\w*|_\w+_with)"
    r"|assert(?!.*(?:not|almost|approx))_\w*equal|raises|warns)\()",
    blurs=r"\b(?:approx|ANY|Exception|len|type|bool)\b|[rR]aises\w*\(\s*\(",
    alternative="or",
    mock=r"(?:\w+\.)*(?:patch(?:\.object)?|setattr)\(|\w+\.[\w.]+ = (?:lambda|[\w.]*Mock\()",
    reads_code=r"\bgetsource(?:lines)?\(|\.__code__\b|\bget_instructions\(|(?:open|Path)\(\w[\w.]*\.__file__\)"
    r"(?!\.parent|\.resolve|\.with_)",
)
