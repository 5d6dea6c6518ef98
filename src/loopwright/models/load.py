"""Turn loop.yaml and gate.yaml into models, or into an error with the file, line, key and fix."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

from loopwright.errors import LoopError
from loopwright.models.gate import GATE_FILE, Gate, GateFile
from loopwright.models.validation import D, Invalid, closest, schema_of, validate
from loopwright.models.yaml_text import Parsed, parse_settings

_NEAR_MISS = 0.8


def load_yaml(model: type[D], content: bytes, source: str) -> D:
    return _validated(model, parse_settings(content, source), source)


def default_gate_text() -> bytes:
    return files(__package__).joinpath("default_gate.yaml").read_bytes()


@cache
def _default_gate() -> Gate:
    return Gate(load_gate(default_gate_text()).rules, "the default gate")


def load_gate(
    content: bytes | None, source: str = GATE_FILE, warn: Callable[[str], None] = lambda _: None
) -> Gate:
    if content is None:
        return _default_gate()
    parsed = parse_settings(content, source)
    known = schema_of(GateFile)["properties"]
    for key in parsed.data if isinstance(parsed.data, dict) else ():
        if key in known:
            continue
        place = f"{source}:{parsed.lines.get((key,), 1)}"
        if meant := closest(key, known, _NEAR_MISS):
            raise LoopError(f"{place}: `{key}` is not a known key.", f"Did you mean `{meant}`?")
        warn(f"{place}: `{key}` is not a key that Loopwright knows, and is ignored.")
    gate = Gate(_validated(GateFile, parsed, source), source, parsed.lines)
    if gate.rules.max_files is None and ("maxFiles",) in parsed.lines:
        warn(f"{gate.place('maxFiles')}: `maxFiles` is empty, so there is no limit.")
    return gate


def _validated(document: type[D], parsed: Parsed, source: str) -> D:
    try:
        return validate(document, parsed.data)
    except Invalid as invalid:
        enclosing = (invalid.key[:length] for length in range(len(invalid.key), 0, -1))
        line = next((parsed.lines[key] for key in enclosing if key in parsed.lines), 1)
        raise LoopError(f"{source}:{line}: {invalid.cause}", invalid.fix) from None
