"""Execute GraphQL on GitHub's official schema, with its rules for paging."""

import base64
import json
from functools import cache

import graphql

from tests.fakes.github.nodes import Nodes
from tests.fakes.github.records import Refusal
from tests.rig import TOOLS

_PAGING = ("first", "last", "after", "before")
_MOST_NODES = 500_000


@cache
def _schema():
    described = json.loads((TOOLS / "node_modules/@octokit/graphql-schema/schema.json").read_bytes())
    return graphql.build_client_schema(described.get("data", described), assume_valid=True)


@cache
def _parsed(query):
    document = graphql.parse(query)
    return document, graphql.validate(_schema(), document)


def _node_count(document, variables):
    """The most that the query could return, which GitHub limits before it runs anything."""
    operation, *fragments = document.definitions
    named = {fragment.name.value: fragment for fragment in fragments}

    def count(node):
        if isinstance(node, graphql.FragmentSpreadNode):
            node = named[node.name.value]
        below = sum(map(count, node.selection_set.selections)) if node.selection_set else 0
        for argument in getattr(node, "arguments", None) or ():
            if argument.name.value in ("first", "last"):
                return graphql.value_from_ast_untyped(argument.value, variables) * (1 + below)
        return below

    return count(operation)


def respond(hub, request):
    document, errors = _parsed(request.body["query"])
    answer = {}
    if not errors:
        root, variables = Nodes(hub, request.token).root(), request.body.get("variables")
        if (asked := _node_count(document, variables)) > _MOST_NODES:
            hub.violations.append(f"GraphQL: the query asks for up to {asked:,} nodes")
        result = graphql.execute_sync(
            _schema(), document, root, variable_values=variables, field_resolver=_resolve
        )
        answer, errors = {"data": result.data}, result.errors or []
    for error in errors:
        shown = error.formatted
        if isinstance(refusal := error.original_error, Refusal):
            shown = {"type": {403: "FORBIDDEN", 404: "NOT_FOUND"}[refusal.status], **shown}
        else:
            hub.violations.append(f"GraphQL: {error}")
        answer.setdefault("errors", []).append(shown)
    return 200, answer, {}


def _resolve(node, info, **arguments):
    """A field is a value, or a function of the arguments that the query gives. A list can be a connection."""
    if info.field_name not in node:
        raise NotImplementedError(f"the fake has no {info.parent_type}.{info.field_name}")
    written = {argument.name.value for argument in info.field_nodes[0].arguments or ()}
    given = {name: value for name, value in arguments.items() if name in written and value is not None}
    paging = {name: given.pop(name) for name in _PAGING if name in given}
    value = node[info.field_name]
    value = value(**given) if callable(value) or given else value
    is_connection = graphql.get_named_type(info.return_type).name.endswith("Connection")
    return _connection(list(value), **paging) if is_connection else value


def _connection(items, first=None, last=None, after=None, before=None):
    if (first is None) == (last is None) or not 0 <= (last if first is None else first) <= 100:
        raise ValueError("a connection needs either `first` or `last`, of at most 100")
    start = int(base64.b64decode(after)) + 1 if after else 0
    end = int(base64.b64decode(before)) if before else len(items)
    start, end = (start, min(end, start + first)) if last is None else (max(start, end - last), end)
    cursors = [
        base64.b64encode(b"%d" % index).decode() if start < end else None for index in (start, end - 1)
    ]
    return {
        "totalCount": len(items),
        "nodes": items[start:end],
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(items),
            "startCursor": cursors[0],
            "endCursor": cursors[1],
        },
    }
