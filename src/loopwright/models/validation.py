"""Check what people and models write against a schema, and say what to change."""

import difflib
import json
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

import jsonschema
import pydantic

from loopwright.models.base import StrictModel
from loopwright.models.yaml_text import Key

D = TypeVar("D", bound=StrictModel)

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
_LONGEST_SHOWN = 80
_STANDARD = jsonschema.Draft202012Validator
# JSON Schema counts 3.0 as a whole number, and the models do not.
_Validator = jsonschema.validators.create(
    meta_schema=_STANDARD.META_SCHEMA,
    validators=_STANDARD.VALIDATORS,
    type_checker=_STANDARD.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


class Invalid(Exception):
    def __init__(self, key: Key, cause: str, fix: str) -> None:
        self.key = key
        parts = (f"[{part}]" if isinstance(part, int) else f".{_quoted(part)[1:-1]}" for part in key)
        name = "".join(parts).removeprefix(".")
        self.cause = f"`{name}` {cause}." if name else f"the document {cause}."
        self.fix = fix
        super().__init__(f"{self.cause} {fix}")


@cache
def schema_of(document: type[StrictModel]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **document.model_json_schema()}


def validate(document: type[D], data: object) -> D:
    errors = list(_Validator(schema_of(document)).iter_errors(data))
    if errors:
        # A misspelt key explains the missing one.
        raise _explain(min(errors, key=lambda error: error.validator != "additionalProperties"))
    try:
        return document.model_validate(data)
    except pydantic.ValidationError as failure:
        error = min(failure.errors(), key=lambda error: error["type"] != "value_error")
        key = _existing(error["loc"], data)
        advice = error["msg"].removeprefix("Value error, ")
        raise Invalid(key, "is not valid", f"{advice[0].upper()}{advice[1:]}.") from None


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    spellings = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), spellings, 1, cutoff)
    return spellings[matches[0]] if matches else None


def _existing(location: Key, data: Any) -> Key:
    """The part of an error's location that exists in the data. Pydantic adds the branches of unions."""
    key: list[str | int] = []
    for part in location:
        if part in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            key.append(part)
            data = data[part]
    return tuple(key)


def _one_of(word: object, known: Iterable[object]) -> str:
    names = [str(name) for name in known]
    if word in names:
        return "Remove the quotes."
    near = closest(str(word), names)
    return f"Did you mean `{near}`?" if near else f"Use {' or '.join(f'`{name}`' for name in names)}."


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return _KINDS["object" if isinstance(value, dict) else "array"]
    return "empty" if value in (None, "") else _quoted(value)


def _quoted(value: object) -> str:
    """A value on one line, with any invisible character spelled out."""
    if isinstance(value, str):
        return json.dumps(value[:_LONGEST_SHOWN], ensure_ascii=not value.isprintable())
    return json.dumps(value)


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
            if key and isinstance(key[-1], int) and " " in unknown:
                return Invalid(key, "holds `: `, which YAML reads as a key", "Put quotes around the entry.")
            return Invalid((*key, unknown), "is not a known key", _one_of(unknown, known))
        case "required":
            missing = next(name for name in rule if name not in value)
            only = error.schema["properties"][missing].get("const")
            return Invalid((*key, missing), "is missing", f"Add `{missing}: {only}`." if only else "Add it.")
        case "enum" | "const":
            choices = rule if isinstance(rule, list) else [rule]
            if "propertyNames" in error.schema_path:
                return Invalid((*key, value), "is not a known key", _one_of(value, choices))
            return Invalid(key, f"cannot be {_shown(value)}", _one_of(value, choices))
        case "pattern":
            shape = error.schema.get("examples", [rule])[0]
            return Invalid(key, f"cannot be {_shown(value)}", f"Write it as {shape}.")
    fix = _BOUNDS[error.validator].format(rule) if error.validator in _BOUNDS else f"{error.message}."
    return Invalid(key, f"cannot be {_shown(value)}", fix)


def _wrong_kind(key: Key, value: object, kinds: list[str]) -> Invalid:
    wanted = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS)
    if value is None:
        fix = "Give it a value, or remove it."
    elif "array" in kinds and isinstance(value, dict):
        fix = "Start each entry with `- `, and put quotes around one that holds `: `."
    elif "string" in kinds and (not isinstance(value, dict | list) or "object" not in kinds):
        fix = "Put quotes around it."
    elif "integer" in kinds and isinstance(value, float):
        fix = "Write it without decimals."
    elif {"integer", "number"} & set(kinds):
        fix = "Write digits alone, without quotes or a unit, and `.` for decimals."
    else:
        fix = f"Write it as {wanted}."
    return Invalid(key, f"should be {wanted}, but is {_shown(value)}", fix)
