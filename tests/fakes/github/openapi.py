"""Hold REST requests and answers to GitHub's OpenAPI description."""

import json
import re
from dataclasses import dataclass
from functools import cache

from jsonschema import Draft7Validator

from tests.rig import TOOLS

_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
_FORMATS = {"date-time": "2020-01-01T00:00:00Z", "uri": "http://127.0.0.1/"}


@cache
def _description():
    def allow_null(node):
        if node.get("nullable") is True:
            return {"anyOf": [{"type": "null"}, {**node, "nullable": False}], "nullable": True}
        return node

    path = TOOLS / "node_modules/@octokit/openapi/generated/api.github.com.json"
    return json.loads(path.read_bytes(), object_hook=allow_null)


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = _description()["components"][kind][name]
    return node


def _faults(schema, value):
    validator = Draft7Validator({"allOf": [schema], "components": _description()["components"]})
    return [f"{error.json_path}: {error.message[:300]}" for error in validator.iter_errors(value)]


def _schema(holder):
    return _resolved(holder).get("content", {}).get("application/json", {}).get("schema")


def filled(schema, given=None):
    """`given`, with a blank for each required field that it leaves out."""
    schema = _resolved(schema)
    if schema.get("nullable") is True:
        return None if given is None else filled(schema["anyOf"][1], given)
    if choices := schema.get("allOf") or schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices if "allOf" in schema else choices[:1]:
            given = filled(choice, given)
        return given
    if isinstance(given, list):
        return [filled(schema["items"], item) for item in given]
    if schema.get("type") == "object":
        known, fields = (
            schema.get("properties", {}),
            dict.fromkeys(schema.get("required", ())) | (given or {}),
        )
        return {key: filled(known[key], value) if key in known else value for key, value in fields.items()}
    if given is not None:
        return given
    return schema.get("enum", [_FORMATS.get(schema.get("format"), _BLANKS[schema["type"]])])[0]


@dataclass(frozen=True)
class Operation:
    verb: str
    template: str

    @property
    def _described(self):
        return _description()["paths"][self.template][self.verb.lower()]

    def match(self, verb, path):
        """The path's parameters, if this is the operation."""
        found = verb == self.verb and re.fullmatch(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", self.template), path)
        return found.groupdict() if found else None

    def request_faults(self, parameters, body):
        known = {each["name"]: each for each in map(_resolved, self._described.get("parameters", ()))}
        faults = [f"{name} is missing" for name in known.keys() - parameters if known[name].get("required")]
        for name, text in parameters.items():
            if name not in known:
                faults.append(f"{name} is no parameter")
                continue
            schema = _resolved(known[name]["schema"])
            is_json = schema.get("type") in ("integer", "boolean") and re.fullmatch(r"\d+|true|false", text)
            faults += _faults(schema, json.loads(text) if is_json else text)
        holder = self._described.get("requestBody", {})
        if body is None and not holder.get("required"):
            return faults
        if not (schema := _schema(holder)):
            return [*faults, "it takes no body"]
        # GitHub ignores a misspelt key, so nothing else would show one.
        strict = {"additionalProperties": False} if "properties" in _resolved(schema) else {}
        return faults + _faults({**_resolved(schema), **strict}, body)

    def answer(self, status, given):
        """The whole answer, and its faults."""
        if not (described := self._described["responses"].get(str(status))):
            # The description leaves out most refusals.
            error = {"$ref": "#/components/schemas/basic-error"}
            return given, _faults(error, given) if status >= 400 else [f"{status} is not described"]
        if not (schema := _schema(described)):
            return given, []
        whole = filled(schema, given)
        return whole, _faults(schema, whole)
