"""gate.yaml, and what the gate is asked and answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from loopwright.models.base import Several, StrictModel
from loopwright.models.patterns import PathPattern

GATE_FILE = "gate.yaml"

Action = Literal["commit", "merge", "auto-merge"]
Trigger = Literal[
    "ok", "denylist", "harness", "credential", "file-count", "not-allowlisted", "not-plain-text", "line-count"
]


class GateFile(StrictModel):
    """What a patch may touch. Other tools keep keys of their own in this file."""

    model_config = ConfigDict(alias_generator=to_camel, extra="ignore")

    version: Literal[1]
    """The format's version."""
    denylist: Several[PathPattern]
    """Paths that only a person may change."""
    max_files: Annotated[int, Field(ge=0)] | None = None
    """The most files that a patch may change. No limit if left out."""
    max_lines: Annotated[int, Field(ge=0)] = 1000
    """The most added and removed lines that may merge without a person."""
    auto_merge_allowlist: Several[PathPattern] = []
    """Paths that may merge without a person."""


@dataclass(frozen=True)
class Gate:
    """A gate file with the line of each rule, so that a refusal can point at it."""

    rules: GateFile
    source: str
    lines: Mapping[tuple[str | int, ...], int] = field(default_factory=dict)

    def place(self, *key: str | int) -> str:
        line = self.lines.get(key) or self.lines.get(key[:1])
        return f"{self.source}:{line}" if line else self.source


@dataclass(frozen=True)
class Change:
    """One changed file. A rename is one change with two names."""

    path: str
    old_path: str | None = None
    status: str = "M"
    """Git's letter: A, D, M, R or T."""
    lines: int = 0
    special_kind: str | None = None
    """What makes it more than an edit of plain text, such as "a symlink"."""
    adds_credential: bool = False
    aliases: tuple[str, ...] = ()
    """Other paths at which symlinks show this file."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.old_path, self.path) if self.old_path else (self.path,)


@dataclass(frozen=True)
class Refusal:
    """One rule's objection."""

    trigger: Trigger
    rule: str
    """The rule and where it stands, such as "denylist `auth/**` (gate.yaml:3)"."""
    reason: str
    paths: list[str]


class GateDecision(StrictModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    allowed: bool
    trigger: Trigger
    reason: str
    matched_paths: list[str]
