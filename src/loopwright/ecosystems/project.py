"""A repository's files, and what is suggested from them."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.errors import LoopError


@dataclass(frozen=True)
class Suggestion:
    ecosystem: str
    setup: list[str]
    verify: list[str | dict[str, str]]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    root: Path
    names: frozenset[str]
    """Its files, without ignored ones, which the loop's checkout will not have."""

    def has(self, *names: str) -> bool:
        return any(name in self.names and (self.root / name).is_file() for name in names)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.names))

    def text(self, name: str) -> str:
        return (self.root / name).read_text("utf-8-sig", errors="replace") if self.has(name) else ""

    def data(self, name: str) -> dict[str, Any]:
        """A TOML or JSON file's content, which is empty if there is no such file."""
        if not self.has(name):
            return {}
        try:
            return table((tomllib if name.endswith(".toml") else json).loads(self.text(name)))
        except (ValueError, RecursionError) as error:
            raise LoopError(f"{name} cannot be read: {error}.", "Correct it, and run this again.") from None


def table(data: object, *keys: str) -> dict[str, Any]:
    """The table below these keys, which is empty if anything else stands there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
