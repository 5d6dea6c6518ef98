"""The kinds of value that loop.yaml holds."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator

from loopwright.documents.base import Text

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 604800),
}


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,5}) *([a-z]+?)s?", text.strip().lower())
    if not match or match[2] not in _SECONDS:
        raise ValueError("write a whole number and a unit, such as 90s, 30m, 2 hours or 1d")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def _is_duration(text: str) -> str:
    duration(text)
    return text


def _is_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("write a variable's name: letters, digits and underscores")
    return name


def _is_grantable(name: str) -> str:
    if name.upper().startswith(("ANTHROPIC_", "GITHUB_", "GH_", "ACTIONS_", "LOOPWRIGHT_")):
        raise ValueError("the loop's own credentials never enter the sandbox; use a secret of another name")
    return name


def _is_inside(path: str) -> str:
    if path.startswith(("/", "~")) or ".." in path.split("/"):
        raise ValueError("write a path relative to the repository's root, without `..`")
    return path


Duration = Annotated[str, AfterValidator(_is_duration)]
Variable = Annotated[str, AfterValidator(_is_variable)]
Inside = Annotated[Text, AfterValidator(_is_inside)]
SecretName = Annotated[Variable, AfterValidator(_is_grantable)]
