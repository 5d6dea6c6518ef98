"""Read, combine and write the JSON, TOML and YAML in which dependencies are declared."""

import copy
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from datetime import date, time
from typing import Any

import yaml

_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def yaml_documents(text: str) -> list[Any]:
    """Aliases may stand only for single values, since nested ones can unfold without bound."""
    try:
        for event in yaml.parse(text, _YAML_LOADER):
            if isinstance(event, yaml.CollectionStartEvent) and event.anchor:
                raise ValueError("it has an anchor on a list or a table")
        return [document or {} for document in yaml.load_all(text, _YAML_LOADER)]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def places(data: object, path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The keys and the value at each place that a dotted path names. `*` stands for any key."""
    first, _, rest = path.partition(".")
    for key, value in data.items() if isinstance(data, dict) else ():
        if first in ("*", key) and rest:
            yield from (((key, *keys), inner) for keys, inner in places(value, rest))
        elif first in ("*", key):
            yield (key,), value


def values_at(data: object, *paths: str) -> list[Any]:
    return [value for path in paths for _, value in places(data, path)]


def leaves(data: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    """Each single value, with the keys that lead to it."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from leaves(value, (*keys, str(key)))
    elif isinstance(data, list):
        for value in data:
            yield from leaves(value, keys)
    else:
        yield keys, data


def carrying(
    paths: Sequence[str], load: Callable[[str], Any], dump: Callable[[Any], str]
) -> Callable[[str, str], str]:
    """A `FileFormat.merge` that takes what stands at these paths from the new text."""

    def merge(old: str, new: str) -> str:
        original, wanted = load(old), load(new)
        merged = copy.deepcopy(original)
        for path in paths:
            taken = dict(places(wanted, path))
            for keys in dict(places(merged, path)).keys() - taken.keys():
                del _table_at(merged, keys[:-1])[keys[-1]]
            for keys, value in taken.items():
                _table_at(merged, keys[:-1])[keys[-1]] = value
        return new if merged == wanted else old if merged == original else dump(merged)

    return merge


def _table_at(data: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        data = data.setdefault(key, {})
    return data


def carrying_toml(*paths: str) -> Callable[[str, str], str]:
    return carrying(paths, tomllib.loads, toml_text)


def json_text(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def toml_text(data: dict[str, Any], keys: tuple[str, ...] = ()) -> str:
    lines = [f"[{'.'.join(map(_toml_key, keys))}]\n"] if keys else []
    tables = {key: value for key, value in data.items() if isinstance(value, dict)}
    lines += [
        f"{_toml_key(key)} = {_toml_value(value)}\n" for key, value in data.items() if key not in tables
    ]
    return "".join([*lines, *(toml_text(value, (*keys, key)) for key, value in tables.items())])


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml_value(key)


def _toml_value(value: object) -> str:
    match value:
        case dict():
            pairs = (f"{_toml_key(key)} = {_toml_value(inner)}" for key, inner in value.items())
            return f"{{{', '.join(pairs)}}}"
        case list():
            return f"[{', '.join(map(_toml_value, value))}]"
        case date() | time():
            return value.isoformat()
        case float():
            return repr(value)
        case _:
            return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
