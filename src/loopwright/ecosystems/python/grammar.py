"""Python's syntax, for the warnings."""

import re
from collections.abc import Iterator, Sequence

import tree_sitter_python
from tree_sitter import Node

from loopwright.ecosystems.syntax import Grammar, Insertion, Interface, Probe, Source, code_of, line_of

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
((call function: (attribute attribute: (_) @method) arguments: (_) @condition) (#eq? @method "replace"))
(dictionary) @table
[(except_clause) (finally_clause) (with_item)] @handler
[(call) (assignment)] @call
(decorator) @decorator
(assert_statement) @assertion
((call function: (_) @callee) @assertion (#match? @callee "(^|[.])(assert[A-Z_][A-Za-z_]*|raises|warns)$"))
"""


def _interface(source: Source) -> Interface:
    if re.search(r"(?:^|/)_(?!_init__)", source.path):
        return {}
    return dict(_names_in(source.root, ""))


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
    takes_anything = any(word.startswith("**") for word in words)
    first = words[:1] in (["self"], ["cls"])
    return [*names, *(f"number {at + 1}" for at in range(places - first)), *"*" * takes_anything]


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
    needs_no_test=r"(?:pass|global|nonlocal|import|from|def|async def|class|case|assert)\b|@|\.\.\."
    r"|(?:\w+\.)*_?(?:log\w*|LOG\w*|warnings)\.\w+\(|return NotImplemented",
    fails=r"raise\b",
    surroundings=r"\b(?:environ|getenv|argv|modules|_getframe|currentframe|\w*stack|f_back|_called_from\w*)\b",
    swallows=r"(?s)(?:except\s*(?::|[^:]*\b(?:Base)?Exception\b)(?!.*\braise\b)"
    r"|finally:.*\breturn\b|(?:\w+\.)?suppress\([^)]*\b(?:Base)?Exception\b)",
    equality_method=r"__eq__|__ne__|__contains__",
    exact=r"(?s)(?!.*\b(?:approx|ANY|Exception|len)\b)(?:assert\b.*(?:==|\bis\b(?! not))"
    r"|[\w.]*(?:assert(?:Equal|Is|IsNone|\w+(?<!Almost)(?<!Not)(?<!Greater)(?<!Less)Equal|Raises\w*|_\w+_with)"
    r"|raises|warns)\()",
    alternative="or",
    mock=r"(?:\w+\.)*(?:patch(?:\.object)?|setattr)\(|\w+\.[\w.]+ = (?:lambda|[\w.]*Mock\()",
    reads_code=r"\bgetsource(?:lines)?\(|\.__code__\b|\bget_instructions\(|(?:open|Path)\(\w[\w.]*\.__file__\)"
    r"(?!\.parent|\.resolve|\.with_)",
)
