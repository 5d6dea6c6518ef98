"""YAML as people mean it, with the line of every value."""

import re
from dataclasses import dataclass

import yaml
from yaml.reader import ReaderError

from loopwright.errors import LoopError
from loopwright.text.decoding import text_of

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 20_000
_UNUSABLE = re.compile("[\0\ud800-\udfff]")

Key = tuple[str | int, ...]


@dataclass(frozen=True)
class Parsed:
    data: object
    lines: dict[Key, int]


def parse_yaml(content: bytes, source: str) -> Parsed:
    text = _text(content, source)
    try:
        _screen(text, source)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(error, source) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise LoopError(f"{source}:{line}: the line has a control character.", "Type it again.") from None
    reader = _Reader(source)
    return Parsed(reader.value(root, ()) if root else {}, reader.lines)


def parse_settings(content: bytes, source: str) -> Parsed:
    """`parse_yaml`, which also refuses the curly quotes, odd spaces and fences that pasting leaves."""
    text = _text(content, source)
    for number, line in enumerate(text.split("\n"), 1):
        if re.search("[\xa0\u2007\u202f]|^ *\u3000", line.partition("#")[0]):
            raise LoopError(
                f"{source}:{number}: the line has a no-break space or a wide one.", "Type its spaces again."
            )
        if line.startswith("```"):
            raise LoopError(f"{source}:{number}: a Markdown fence is not YAML.", "Remove the line.")
    parsed = parse_yaml(content, source)
    for token in yaml.scan(text):
        if isinstance(token, yaml.ScalarToken) and token.plain and re.match("[\u2018-\u201e]", token.value):
            place = f"{source}:{token.start_mark.line + 1}"
            raise LoopError(f"{place}: a value starts with a curly quote.", "Put plain quotes around it.")
    return parsed


def _text(content: bytes, source: str) -> str:
    if len(content) > MAX_BYTES:
        raise LoopError(f"{source} is larger than {MAX_BYTES:,} bytes.", "Shorten it.")
    return text_of(content, source)


def _not_yaml(error: yaml.MarkedYAMLError, source: str) -> LoopError:
    """The error for a syntax error. An unclosed quote or bracket is reported at the line that opened it."""
    unclosed = re.search("quoted scalar|flow (sequence|mapping)|simple key", error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    return LoopError(
        f"{source}:{mark.line + 1 if mark else 1}: not valid YAML: {error.problem}.",
        "Indent with spaces, close each quote and bracket, "
        "and put single quotes around values that hold `: ` or `\\`, or start with `*`, `{` or `[`.",
    )


def _screen(text: str, source: str) -> None:
    """Refuse what composing would choke on, or would silently drop."""
    depth = documents = 0
    line = 1
    try:
        for count, event in enumerate(yaml.parse(text, Loader=yaml.BaseLoader)):
            line = event.start_mark.line + 1 if event.start_mark else line
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            documents += isinstance(event, yaml.DocumentStartEvent)
            if depth > MAX_DEPTH:
                raise LoopError(f"{source}:{line}: it nests deeper than {MAX_DEPTH} levels.", "Flatten it.")
            if count > MAX_VALUES:
                raise LoopError(f"{source} has over {MAX_VALUES:,} values.", "Shorten it.")
            if documents > 1:
                raise LoopError(f"{source}:{line}: a second document starts here.", "Remove the `---`.")
            if getattr(event, "tag", None):
                raise LoopError(
                    f"{source}:{line}: a value starts with `!`, which YAML reads as a tag.",
                    "Put quotes around the value, or remove the `!`.",
                )
            if _UNUSABLE.search(getattr(event, "value", "")):
                raise _bad_escape(source, line)
    except (ValueError, OverflowError):
        raise _bad_escape(source, line) from None


def _bad_escape(source: str, line: int) -> LoopError:
    return LoopError(
        f"{source}:{line}: an escape gives no usable character.",
        "Use single quotes, which keep a `\\` as it is.",
    )


def _scalar(node: yaml.ScalarNode) -> object:
    """A scalar's value. Unlike in YAML 1.1, `on`, `no`, `010` and dates stay text."""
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
        self.characters = 0

    def value(self, node: yaml.Node, key: Key) -> object:
        self.values += 1
        self.characters += len(str(key[-1:])) + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self.values > MAX_VALUES or self.characters > 4 * MAX_BYTES or len(key) > MAX_DEPTH:
            raise self._error(node, "aliases make the file too large or too deep", "Use fewer aliases.")
        self.lines.setdefault(key, node.start_mark.line + 1)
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
            if name != "<<":
                own[name] = value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._error(name_node, "`<<` merges keys and values only", "Write `<<: *anchor`.")
                merged = part | merged
        return merged | own

    def _error(self, node: yaml.Node, cause: str, fix: str) -> LoopError:
        return LoopError(f"{self.source}:{node.start_mark.line + 1}: {cause}.", fix)
