"""Go's syntax, for the warnings."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence

import tree_sitter_go
from tree_sitter import Node

from loopwright.ecosystems.syntax import Grammar, Insertion, Interface, Probe, Source, code_of, line_of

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
((call_expression function: (_) @callee arguments: (_) @condition) (#match? @callee "^strings[.].*Replace"))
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
    return found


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
    return [f"number {at}" for at in range(1, count + 1)]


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
    needs_no_test=r"(?:type|const|break|continue|fallthrough)\b|(?:\w+\.)*(?:s?log|logger)\.\w+\(|var [^=]*$",
    fails=r"(?s)panic\(|return\b.*(?:\b[eE]rr(?:[A-Z]\w*)?$|\berrors\.New\(|Errorf\(|Error\{)",
    surroundings=r"\b(?:os\.(?:Args|Getenv|LookupEnv|Executable)"
    r"|flag\.Lookup|runtime\.Caller\w*|debug\.Stack|testing\.)",
    swallows=r"(?s)defer\b(?!.*\b(?:panic\(|err\w* = )).*\brecover\(\)"
    r"|if (?:[^{;]*; )?err != nil \{\s*return (?:[^\n]*, )?nil\s*\}",
    equality_method=r"Equals?|Is",
    exact=r"(?s)(?!.*\blen\()(?:if [^\n]*(?:!= (?!nil)|![\w.]*Equal\w*\()"
    r"|\w+\.(?:Equal|Exactly|ErrorIs|EqualError)\w*\()",
    alternative="&&",
    mock=r"\w+ = func\(",
    reads_code=r"\bparser\.Parse(?:File|Dir)\(",
)
