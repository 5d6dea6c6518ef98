"""A repository's files, and what is suggested from them."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from loopwright.ecosystems.commands import Command
from loopwright.errors import LoopError
from loopwright.models.verify import Verify

Value = TypeVar("Value")


@dataclass(frozen=True)
class Sourced(Generic[Value]):
    """A suggested value, and the file that it came from."""

    value: Value
    source: str


@dataclass(frozen=True)
class Suggestion:
    ecosystem: str
    setup: list[Sourced[str]]
    verify: list[Sourced[Verify]]
    env: dict[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    """Folders to put first on PATH."""
    is_untried: bool = False
    """No command that is suggested for this toolchain has ever been run."""


def step_of(command: Command, run: str, **settings: str | None) -> Sourced[Verify]:
    """A `verify` entry that stands for one of the project's own commands."""
    return Sourced(Verify.model_validate({"run": run, "cwd": command.cwd, **settings}), command.source)


@dataclass(frozen=True)
class Project:
    root: Path
    names: frozenset[str]
    """Its files, without ignored ones, which the loop's checkout will not have."""
    commands: tuple[Command, ...] = ()
    """What its CI runs, the main job first, and then what its other scripts do."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The versions of the toolchains with which they run."""

    def runs(self, pattern: str) -> list[Command]:
        """Its commands that start with these words."""
        return [command for command in self.commands if command.matches(pattern)]

    def has_folder(self, folder: str) -> bool:
        return folder == "." or any(name.startswith(f"{folder}/") for name in self.names)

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


def texts(value: object) -> list[str]:
    """The strings in a list, or the one string."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def table(data: object, *keys: str) -> dict[str, Any]:
    """The table below these keys, which is empty if anything else stands there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
