"""Go's syntax, for the warnings."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence

import tree_sitter_go
from tree_sitter import Node

from loopwright.ecosystems.syntax import (
    ANY_BY_PLACE,
    Grammar,
    Insertion,
    Interface,
    Probe,
    Source,
    code_of,
    line_of,
)

_QUERY = """
(comment) @ignored
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
[(int_literal) (float_literal)] @number
(statement_list (_) @statement)
(source_file (_) @statement)
[(function_declaration) (method_declaration) (func_literal)] @function
(if_statement condition: (_) @condition)
(expression_case value: (_) @condition)
(binary_expression operator: ["==" "!="]) @condition
((call_expression function: (_) @callee arguments: (_) @condition)
  (#match? @callee "^strings[.](.*Replace|Contains$|Has...fix|EqualFold)"))
(if_statement) @guard
(composite_literal type: (map_type) body: (_) @table)
[(defer_statement) (if_statement)] @handler
[(call_expression) (assignment_statement)] @call
((if_statement consequence: (block (statement_list . (expression_statement) @first))) @assertion
  (#match? @first "^[a-z]+[.](Error|Fatal|Fail)"))
((expression_statement) @assertion (#match? @assertion "^(assert|require)"))
"""
_HELPER = """
var {name}Seen loopwrightsync.Map

func {name}(marker string) bool {{
	if _, seen := {name}Seen.LoadOrStore(marker, true); !seen {{
		if file, err := loopwrightos.Create(marker); err == nil {{
			file.Close()
		}}
	}}
	return true
}}
"""


def _interface(source: Source) -> Interface:
    if re.search(r"(?:^|/)internal/", source.path) or re.search(rb"(?m)^package main\b", source.content):
        return {}
    found: Interface = {}
    for node in _declarations(source.root):
        receiver = re.findall(r"(\w+)(?:\[.*\])?\s*\)$", code_of(node.child_by_field_name("receiver")))
        for name in node.children_by_field_name("name"):
            if all(part[:1].isupper() for part in (*receiver, code_of(name))):
                found[".".join([*receiver, code_of(name)])] = line_of(node), _parameters(node)
                found |= _members(code_of(name), node)
    return found


def _members(owner: str, declaration: Node) -> Interface:
    """The exported fields of a struct, or methods of an interface."""
    kind = declaration.child_by_field_name("type")
    if not kind or kind.type not in ("struct_type", "interface_type"):
        return {}
    holder = kind.named_children[-1] if kind.type == "struct_type" else kind
    return {
        f"{owner}.{code_of(name)}": (line_of(member), _parameters(member))
        for member in holder.named_children
        for name in member.children_by_field_name("name")
        if code_of(name)[:1].isupper()
    }


def _declarations(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.child_by_field_name("name"):
            yield child
        elif child.type.endswith(("_declaration", "_spec_list")) and child.type != "import_declaration":
            yield from _declarations(child)


def _parameters(function: Node) -> list[str]:
    listed = function.child_by_field_name("parameters")
    groups = [each for each in (listed.named_children if listed else ()) if each.type != "comment"]
    count = sum(len(each.children_by_field_name("name")) or 1 for each in groups)
    places = [f"number {at}" for at in range(1, count + 1)]
    return [*places, ANY_BY_PLACE] if groups and groups[-1].type.startswith("variadic") else places


def _swallows(source: Source, handler: Node) -> bool:
    if not (branch := handler.child_by_field_name("consequence")):
        return _drops_a_panic(source, handler)
    error = re.fullmatch(
        r"(e|err\w*|\w+Err(?:or)?) != nil", code_of(handler.child_by_field_name("condition"))
    )
    if not error:
        return False
    words = [token.text for _, token in source.without_logging(branch)][1:-1]
    returns_nil = words[:1] == ["return"] and words[-1] == "nil" and error[1] not in words
    return returns_nil or words == [error[1], "=", "nil"]


def _drops_a_panic(source: Source, deferred: Node) -> bool:
    code = " ".join(token.text for _, token in source.without_logging(deferred) if not token.is_literal)
    if not (recovers := re.search(r"(?:(\w+) :?= )?\brecover\b", code)):
        return False
    is_used = recovers[1] and re.search(rf"\b{recovers[1]}\b(?! [!=:]?=)", code)
    return not is_used and not re.search(r"\bpanic\b|(?:\berr|Err)\w* = ", code)


def _instrument(source: Source, probes: Sequence[Probe]) -> Iterator[Insertion]:
    name = f"loopwrightProbe{zlib.crc32(source.path.encode(errors='replace'))}"
    package = next((each for each in source.root.named_children if each.type == "package_clause"), None)
    if not package:
        return
    yield package.end_byte, '; import loopwrightos "os"; import loopwrightsync "sync"'
    yield len(source.content), _HELPER.format(name=name)
    for probe in probes:
        call = f"{name}({json.dumps(probe.marker)})"
        if probe.statement == source.root:
            yield len(source.content), f"\nvar _ = {call}\n"
        else:
            yield probe.statement.start_byte, f"{call}; "


GRAMMAR = Grammar(
    language=tree_sitter_go.language,
    query=_QUERY,
    interface=_interface,
    instrument=_instrument,
    swallows=_swallows,
    needs_no_test=r"(?:type|const|break|continue|fallthrough)\b|log\.(?:Fatal|Panic)|var [^=]*$",
    fails=r"(?s)panic\(|return\b.*(?:\b[eE]rr(?:[A-Z]\w*)?$|\berrors\.New\(|Errorf\(|Error\{)",
    surroundings=r"\b(?:os\.(?:Args|Getenv|LookupEnv|Environ|Executable)"
    r"|flag\.(?:CommandLine\.)?Lookup|runtime\.(?:Caller\w*|Stack)|debug\.(?:Stack|ReadBuildInfo))",
    asks_about_tests=r"\btesting\.(?:Testing|Short|Verbose)\(",
    equality_method=r"Equals?|Is",
    exact=r"(?s)(?:if [^\n]*(?:!= (?!nil)|![\w.]*Equal\w*\()"
    r"|\w+\.(?:Equal|Exactly|ErrorIs|EqualError)\w*\()",
    blurs=r"\blen\(",
    alternative="&&",
    mock=r"\w+ = func\(",
    reads_code=r"\bparser\.Parse(?:File|Dir)\(",
)
