"""The syntax of JavaScript and TypeScript, for the warnings."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import tree_sitter_typescript
from tree_sitter import Node

from loopwright.ecosystems.syntax import (
    ANY_BY_PLACE,
    Grammar,
    Insertion,
    Interface,
    Probe,
    Source,
    code_of,
    is_logging,
    line_of,
)

_QUERY = """
[(comment) (type_annotation) (type_arguments) (type_parameters)] @ignored
[(type_alias_declaration) (interface_declaration) (function_signature)] @ignored
[(string) (regex)] @string
[(if_statement) (try_statement handler: (_))] @guard
(template_string . (string_fragment) .) @string
(number) @number
(statement_block (_) @statement)
(program (_) @statement)
(switch_case body: (_) @statement)
(switch_default body: (_) @statement)
(if_statement consequence: [(return_statement) (expression_statement) (throw_statement)] @statement)
(else_clause [(return_statement) (expression_statement) (throw_statement)] @statement)
(variable_declarator value: (arrow_function body: (expression) @statement))
[(function_declaration) (function_expression) (arrow_function) (method_definition)] @function
(generator_function_declaration) @function
(if_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)
(switch_case value: (_) @condition)
(binary_expression operator: ["==" "===" "!=" "!=="]) @condition
((call_expression function: (member_expression property: (_) @method) arguments: (_) @condition)
  (#match? @method "^replace(All)?$"))
((call_expression function: (member_expression property: (_) @method)) @condition
  (#match? @method "^(includes|startsWith|endsWith|test|match)$"))
[(object) (array . (array))] @table
[(catch_clause) (finally_clause)] @handler
((call_expression function: (member_expression property: (_) @method) arguments: (_) @handler)
  (#eq? @method "catch"))
[(call_expression) (assignment_expression)] @call
((expression_statement) @assertion
  (#match? @assertion "^(await )?(expect|assert|t[.](?!test|plan|end|after|before|teardown|mock))"))
((arrow_function body: (call_expression) @assertion) (#match? @assertion "^(expect|assert)"))
"""
_COMMON_JS = re.compile(r"(?:module\.)?exports(?:\.(\w+))?")


def _interface(source: Source) -> Interface:
    top = [each.child_by_field_name("declaration") or each for each in source.root.named_children]
    declared = {name: node for each in top for name, node in _declared(each)}
    found: Interface = {}
    for name, node in (pair for each in source.root.named_children for pair in _exported(each)):
        target = declared.get(code_of(node), node)
        found[name] = line_of(node), _parameters(target)
        members = target.child_by_field_name("body") if target.type.startswith("class") else None
        for member in members.named_children if members else ():
            if member.type == "method_definition" and not re.match(
                r"private|protected|[#_]", code_of(member)
            ):
                found[f"{name}.{code_of(member.child_by_field_name('name'))}"] = (
                    line_of(member),
                    _parameters(member),
                )
    return {name: about for name, about in found.items() if not name.startswith("_")}


def _declared(declaration: Node) -> Iterator[tuple[str, Node]]:
    variables = [each for each in declaration.named_children if each.type == "variable_declarator"]
    for node in variables or [declaration]:
        if name := node.child_by_field_name("name"):
            yield code_of(name), node.child_by_field_name("value") or node


def _exported(statement: Node) -> Iterator[tuple[str, Node]]:
    """Each exported name, with its declaration or with the name of one."""
    if declaration := statement.child_by_field_name("declaration"):
        is_default = code_of(statement).startswith("export default")
        yield from (("default" if is_default else name, node) for name, node in _declared(declaration))
    if everything := re.match(r"""export\s*\*\s*(?:as (\w+)\s+)?from\s*["'](.*)["']""", code_of(statement)):
        yield everything[1] or f"* from {posixpath.basename(everything[2]).partition('.')[0]}", statement
    for part in statement.named_children:
        for each in part.named_children if part.type == "export_clause" else ():
            yield code_of(each).split()[-1], each.child_by_field_name("name") or each
        target, value = part.child_by_field_name("left"), part.child_by_field_name("right")
        if value and (found := _COMMON_JS.fullmatch(code_of(target))):
            if value.type == "object" and not found[1]:
                entries = (each for each in value.named_children if each.type != "comment")
                for each in entries:
                    yield re.split(r"[\s:(]", code_of(each))[0], each.child_by_field_name("value") or each
            else:
                yield found[1] or "default", value


def _parameters(function: Node) -> list[str]:
    if not (listed := function.child_by_field_name("parameters")):
        return ["number 1"] if function.child_by_field_name("parameter") else [ANY_BY_PLACE]
    each = [code_of(node) for node in listed.named_children if node.type != "comment"]
    return [ANY_BY_PLACE if text.startswith("...") else f"number {at}" for at, text in enumerate(each, 1)]


def _swallows(source: Source, handler: Node) -> bool:
    if handler.type == "finally_clause":
        last = source.last_statement(handler.named_children[-1]) if handler.named_children else None
        return bool(last and last.type == "return_statement")
    if handler.type == "arguments":
        given = [each for each in handler.named_children if each.type != "comment"]
        if not given:
            return False
        handler = given[0]
    if not (body := handler.child_by_field_name("body")):
        name = code_of(handler)
        return is_logging(f"{name}(") or bool(re.search(r"(?i)noop|ignore", name))
    parameters = handler.child_by_field_name("parameter") or handler.child_by_field_name("parameters")
    error = {token for token in source.tokens(parameters) if token.kind == "name"} if parameters else set()
    return not any(
        (token in error and leaf.type != "property_identifier")
        or (token.text in ("throw", "reject") and not token.is_literal)
        for leaf, token in source.without_logging(body)
    )


def _instrument(source: Source, probes: Sequence[Probe]) -> Iterator[Insertion]:
    """The code is in a string, so that it needs no import and passes any type check."""
    for probe in probes:
        node, marker = probe.statement, json.dumps(probe.marker)
        create = f"globalThis[{marker}] = 1; process.getBuiltinModule('fs').writeFileSync({marker}, '')"
        call = f"Object(globalThis)[{marker}] || Function({json.dumps(f'try {{ {create} }} catch {{}}')})()"
        code = f";{call};"
        if node == source.root:
            yield len(source.content), f"\n{code}\n"
        elif node.parent and node.parent.type == "arrow_function":
            yield from ((node.start_byte, f"({call}, "), (node.end_byte, ")"))
        elif node.parent and node.parent.type in ("if_statement", "else_clause"):
            yield from ((node.start_byte, "{" + code), (node.end_byte, "}"))
        else:
            yield node.start_byte, code


TYPESCRIPT = Grammar(
    language=tree_sitter_typescript.language_typescript,
    query=_QUERY,
    interface=_interface,
    instrument=_instrument,
    swallows=_swallows,
    needs_no_test=r"""(?:function|async function|class|type|interface|break|continue)\b|["']use |super\("""
    r"|(?:let|var) \w+(?::[^=]*)?;?$",
    fails=r"throw\b|(?:return )?(?:Promise\.)?reject\("
    r"|(?:return )?(?:callback|cb|next|done)\((?:err|new \w*Error)",
    surroundings=r"\b(?:env|argv|execArgv|globalThis|global|require\.(?:main|cache)|import\.meta)\b|\.stack\b",
    asks_about_tests=r"(?:typeof |\bglobal(?:This)?\.)(?:describe|expect|jest|vi|beforeEach)\b(?![.\[])"
    r"|typeof (?:it|test) *[!=]==? *.undefined|\bglobal(?:This)?\.(?:it|test)\b"
    r"|[\"'](?:describe|expect|it|test)[\"'] in global|\b_isMockFunction\b",
    equality_method=r"equals?|eq|isEqual|asymmetricMatch",
    exact=r"(?s)(?!.*\.not\.)"
    r".*\.(?:toBe|to(?:Strict)?Equal|toBe(?:Null|Undefined)|to\w*Snapshot|toHave(?:Been\w*With|Length)|same|is|eql"
    r"|(?:deep|strict|deepStrict)?[eE]qual|(?:toThrow\w*|throws|rejects)(?=\([^)]))\(",
    blurs=r"expect\.any|Containing|\(typeof\b|\.length\b|toHaveLength",
    alternative="||",
    mock=r"(?:\w+\.)*(?:spyOn|stub|mock|doMock|method|replace)\(|\w+\.\w+\s*=\s*(?:\w+\.fn\(|\(|function|async)",
    reads_code=r"Function\.prototype\.toString|\.[cm]?[jt]sx?\?raw\b",
)
JAVASCRIPT = replace(TYPESCRIPT, language=tree_sitter_typescript.language_tsx)
"""TSX covers JavaScript and JSX. It differs from TypeScript in what `<` may start."""
