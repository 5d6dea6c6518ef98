"""Text for a terminal or a job's log."""

import json
import re
from collections.abc import Iterable
from datetime import datetime

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without colours, control characters, direction overrides and undecodable bytes."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def for_log(text: str) -> str:
    """Text that is safe to print in a job's log.

    The Actions runner obeys `::name::` at the start of a line, and `##[name]` anywhere.
    """
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def as_json_text(value: object, indent: int | None = None) -> str:
    """JSON that is safe to print in a job's log: the runner finds no command in it."""
    return json.dumps(value, indent=indent, default=datetime.isoformat).replace("##[", "#\\u0023[")


def annotation(level: str, message: str, path: str | None = None) -> str:
    """A workflow command that shows `message` on the run's page."""
    place = f" file={_escaped(path).replace(':', '%3A').replace(',', '%2C')}" if path else ""
    return f"::{level}{place}::{_escaped(message)}"


def log_group(title: str, lines: Iterable[str]) -> str:
    """Lines that a job's log folds under a title."""
    return "\n".join([f"::group::{_escaped(title)}", *map(for_log, lines), "::endgroup::"])


def _escaped(text: str) -> str:
    return for_log(text).replace("%", "%25").replace("\n", "%0A")


def cut(text: str, limit: int) -> str:
    """Shorten text by removing its middle. More of the end is kept, since errors usually come last."""
    if len(text) <= limit:
        return text
    kept = max(limit - 40, 0)
    head = kept // 3
    return f"{text[:head]}\n[{len(text) - kept:,} characters cut]\n{text[len(text) - kept + head :]}"
