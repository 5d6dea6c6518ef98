"""YAML as people mean it, with the line of every value."""

import re
from dataclasses import dataclass

import yaml

from loopwright.errors import LoopError

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 20_000

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Parsed:
    data: object
    lines: dict[Key, int]


def parse_yaml(content: bytes, source: str) -> Parsed:
    if len(content) > MAX_BYTES:
        raise LoopError(f"{source} is larger than {MAX_BYTES:,} bytes.", "Shorten it.")
    try:
        _refuse_deep_nesting(content, source)
        root = yaml.compose(content, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise LoopError(
            f"{source}:{mark.line + 1 if mark else 1}: not valid YAML: {error.problem}.",
            "Indent with spaces, and put quotes around values that hold `: ` or start with `*`, `{` or `[`.",
        ) from None
    except yaml.YAMLError:
        raise LoopError(f"{source} is not UTF-8 text.", "Save it as UTF-8.") from None
    reader = _Reader(source)
    return Parsed(reader.value(root, ()) if root else {}, reader.lines)


def _refuse_deep_nesting(content: bytes, source: str) -> None:
    depth = 0
    for event in yaml.parse(content, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise LoopError(f"{source} nests deeper than {MAX_DEPTH} levels.", "Flatten it.")


def _scalar(node: yaml.ScalarNode) -> object:
    """Unlike YAML 1.1, `on`, `no`, `010` and dates stay text."""
    text: str = node.value
    if node.style:
        return text
    if text.lower() in ("", "~", "null"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?[0-9]{0,18}\.[0-9]+", text) else text


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Key, int] = {}
        self.values = 0

    def value(self, node: yaml.Node, key: Key) -> object:
        self.values += 1
        if self.values > MAX_VALUES or len(key) > MAX_DEPTH:
            raise LoopError(
                f"{self.source} expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels.",
                "Use fewer aliases.",
            )
        self.lines.setdefault(key, node.start_mark.line + 1)
        if not node.tag.startswith("tag:yaml.org"):
            raise self._error(node, f"`{node.tag}` starts with `!`, which is not supported", "Remove it.")
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*key, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, key)

    def _mapping(self, node: yaml.Node, key: Key) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for name_node, value_node in node.value:
            name = name_node.value
            if not isinstance(name, str):
                raise self._error(name_node, "a key must be plain text", "Put quotes around the value.")
            if name in own:
                first = self.lines[(*key, name)]
                raise self._error(name_node, f"`{name}` is already set on line {first}", "Join the two.")
            self.lines[(*key, name)] = name_node.start_mark.line + 1
            value = self.value(value_node, (*key, name))
            if name == "<<" and isinstance(value, dict):
                merged |= value
            else:
                own[name] = value
        return merged | own

    def _error(self, node: yaml.Node, cause: str, fix: str) -> LoopError:
        return LoopError(f"{self.source}:{node.start_mark.line + 1}: {cause}.", fix)
