"""Check what people and models write against a document's schema, and say what to change."""

import difflib
import json
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import jsonschema
import pydantic

from loopwright.documents.base import Document
from loopwright.documents.yaml_text import Key

D = TypeVar("D", bound=Document)

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "keys and values",
}
_BOUNDS = {
    "minimum": "Use {} or more.",
    "exclusiveMinimum": "Use more than {}.",
    "maximum": "Use {} or less.",
    "minLength": "Give it a value.",
    "maxLength": "Keep it to {} characters.",
    "maxItems": "Keep it to {} entries.",
}


class Invalid(Exception):
    def __init__(self, key: Key, cause: str, fix: str) -> None:
        self.key = key
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
        self.cause = f"`{name}` {cause}." if name else f"the document {cause}."
        self.fix = fix
        super().__init__(f"{self.cause} {fix}")


@cache
def schema_of(document: type[Document]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **document.model_json_schema()}


def validate(document: type[D], data: object) -> D:
    errors = list(jsonschema.Draft202012Validator(schema_of(document)).iter_errors(data))
    if errors:
        # A misspelt key explains the missing one.
        raise _explain(min(errors, key=lambda error: error.validator != "additionalProperties"))
    try:
        return document.model_validate(data)
    except pydantic.ValidationError as failure:
        error = min(failure.errors(), key=lambda error: error["type"] != "value_error")
        advice = error["msg"].removeprefix("Value error, ")
        key = _existing(error["loc"], data)
        raise Invalid(key, "is not valid", f"{advice[0].upper()}{advice[1:]}.") from None


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    spellings = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), spellings, 1, cutoff)
    return spellings[matches[0]] if matches else None


def _existing(location: Key, data: Any) -> Key:
    """Pydantic's locations also name the branches of unions."""
    key: list[str | int] = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            key.append(part)
            data = data[part]  # type: ignore[index]
    return tuple(key)


def _one_of(word: object, known: Iterable[object]) -> str:
    names = [str(name) for name in known]
    near = closest(str(word), names)
    return f"Did you mean `{near}`?" if near else f"Use {' or '.join(f'`{name}`' for name in names)}."


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return _KINDS["object" if isinstance(value, dict) else "array"]
    return "empty" if value in (None, "") else json.dumps(value, ensure_ascii=False)[:80]


def _explain(error: Any) -> Invalid:
    key, value, rule = tuple(error.absolute_path), error.instance, error.validator_value
    match error.validator:
        case "anyOf":
            misfits = {e.schema_path[0] for e in error.context if e.validator == "type" and not e.path}
            fitting = [e for e in error.context if e.schema_path[0] not in misfits]
            if fitting:
                return _explain(min(fitting, key=lambda e: e.validator != "additionalProperties"))
            return _wrong_kind(
                key, value, [e.validator_value for e in error.context if e.validator == "type"]
            )
        case "type":
            return _wrong_kind(key, value, [rule])
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(name for name in value if name not in known)
            return Invalid((*key, unknown), "is not a known key", _one_of(unknown, known))
        case "required":
            missing = next(name for name in rule if name not in value)
            only = error.schema["properties"][missing].get("const")
            return Invalid((*key, missing), "is missing", f"Add `{missing}: {only}`." if only else "Add it.")
        case "enum" | "const":
            choices = rule if isinstance(rule, list) else [rule]
            return Invalid(key, f"cannot be {_shown(value)}", _one_of(value, choices))
        case "pattern":
            shape = error.schema.get("examples", [rule])[0]
            return Invalid(key, f"cannot be {_shown(value)}", f"Write it as {shape}.")
    return Invalid(
        key, f"cannot be {_shown(value)}", _BOUNDS.get(error.validator, error.message).format(rule)
    )


def _wrong_kind(key: Key, value: object, kinds: list[str]) -> Invalid:
    wanted = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS)
    if value is None:
        fix = "Give it a value, or remove it."
    elif "string" in kinds:
        fix = "Put quotes around it."
    elif {"integer", "number"} & set(kinds):
        fix = "Write digits alone, without quotes or a unit, and `.` for decimals."
    else:
        fix = f"Write it as {wanted}."
    return Invalid(key, f"should be {wanted}, but is {_shown(value)}", fix)
