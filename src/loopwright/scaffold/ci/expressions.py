"""GitHub's `${{ }}` expressions, as far as a workflow's own text decides them."""

import re
from collections.abc import Callable, Mapping

from loopwright.ecosystems.commands import UNKNOWN

Contexts = Mapping[str, object]
"""`matrix`, `env` and the others that are known. Whatever is read from another is `UNKNOWN`."""

_EXPRESSION = re.compile(r"(?s)\$\{\{(.*?)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.-]+(?:\[[^\]]*\][\w.-]*)*|&&|\|\||[=!]=|\S")
_MOST_TOKENS = 200
_WHOLLY_KNOWN = ("matrix", "inputs")
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "==": str.__eq__,
    "!=": str.__ne__,
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


def as_text(value: object) -> str:
    if isinstance(value, dict | list):
        return UNKNOWN
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def filled(value: object, contexts: Contexts) -> str:
    return _EXPRESSION.sub(lambda found: _value(found[1], contexts), as_text(value))


def holds(condition: object, contexts: Contexts) -> bool | None:
    """Whether an `if` holds. None if that cannot be told."""
    value = _value(_EXPRESSION.sub(r"\1", as_text(condition)), contexts)
    return None if UNKNOWN in value else _is_true(value)


def _is_true(value: str) -> bool:
    return value not in ("", "false", "0")


def _value(expression: str, contexts: Contexts) -> str:
    tokens = _TOKEN.findall(expression)
    if len(tokens) > _MOST_TOKENS:
        return UNKNOWN
    parser = _Parser(tokens, contexts)
    value = parser.either()
    return UNKNOWN if parser.waiting else value


class _Parser:
    """Every value is text, and text is compared without regard to case, as GitHub does."""

    def __init__(self, tokens: list[str], contexts: Contexts) -> None:
        self.waiting, self._contexts = tokens[::-1], contexts

    def _take(self, *wanted: str) -> str | None:
        return self.waiting.pop() if self.waiting and self.waiting[-1] in wanted else None

    def either(self) -> str:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value if _is_true(value) else other
        return value

    def _both(self) -> str:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            if _is_true(value) and not (UNKNOWN in value and _is_true(other)):
                value = other
        return value

    def _comparison(self) -> str:
        value = self._operand()
        operator = self._take("==", "!=")
        return _applied(operator, [value, self._operand()]) if operator else value

    def _operand(self) -> str:
        token = self.waiting.pop() if self.waiting else ""
        if token == "!":
            value = self._operand()
            return UNKNOWN if UNKNOWN in value else as_text(not _is_true(value))
        if token == "(":
            return "".join(self._arguments())
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if re.fullmatch(r"true|false|null|[\d.]+", token):
            return token.replace("null", "")
        return _applied(token.lower(), self._arguments()) if self._take("(") else self._looked_up(token)

    def _arguments(self) -> list[str]:
        values = []
        while self.waiting and not self._take(")"):
            values.append(self.either())
            self._take(",")
        return values

    def _looked_up(self, name: str) -> str:
        keys = re.findall(r"[\w-]+", name)
        value: object = self._contexts
        for key in keys:
            if not isinstance(value, Mapping) or key not in value:
                return "" if keys[0] in _WHOLLY_KNOWN and keys[0] in self._contexts else UNKNOWN
            value = value[key]
        return as_text(value) if keys else UNKNOWN


def _applied(function: str, values: list[str]) -> str:
    if any(UNKNOWN in value for value in values):
        return UNKNOWN
    if function in _TESTS and len(values) == 2:
        return as_text(_TESTS[function](values[0].lower(), values[1].lower()))
    if function == "format" and values:
        return re.sub(r"\{(\d)\}", lambda found: "".join(values[1 + int(found[1]) :][:1]), values[0])
    return "false" if function in ("failure", "cancelled") else UNKNOWN
