"""The `toolchains` of loop.yaml."""

import re
from typing import Annotated

from pydantic import AfterValidator

from loopwright.models.base import StrictModel

SYSTEM = "system"
"""Stands for whichever version is on PATH."""
NUMBERED = r"[0-9]{1,4}(?:\.[0-9]{1,4}){0,2}"
RUST_CHANNEL = r"stable|(?:beta|nightly)(?:-[0-9]{4}-[0-9]{2}-[0-9]{2})?"


def _is_version(value: str | int) -> str | int:
    if not re.fullmatch(f"{NUMBERED}|{SYSTEM}", str(value)):
        raise ValueError(f'write a version, such as "3.12" or "22", or `{SYSTEM}` for the one on PATH')
    return value


def _is_rust_version(value: str | int) -> str | int:
    return value if re.fullmatch(RUST_CHANNEL, str(value)) else _is_version(value)


_Version = Annotated[str | int, AfterValidator(_is_version)]


class Toolchains(StrictModel):
    python: _Version | None = None
    """The version of Python, such as "3.12"."""
    node: _Version | None = None
    """The version of Node, such as "22"."""
    go: _Version | None = None
    """The version of Go, such as "1.24"."""
    rust: Annotated[str | int, AfterValidator(_is_rust_version)] | None = None
    """The version of Rust, such as "1.85", or a channel."""
    java: _Version | None = None
    """The version of the JDK, such as "21"."""
