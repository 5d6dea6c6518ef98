"""Files that both describe a package and configure its checks."""

import json
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from loopwright.proof.regions import Region

# Whatever is not known to describe the package is taken to configure a check.
_PACKAGING = {
    "pyproject.toml": r"project|build-system|dependency-groups"
    r"|tool\.(setuptools\w*|poetry|flit|pdm|uv|maturin|hatch\.(build|version|metadata))",
    "setup.cfg": r"metadata|options|bdist_wheel|sdist|build\w*|egg_info",
    "Cargo.toml": r"package|lib|bin|example|features|target|patch|workspace(?!\.lints)|(\w+-)?dependencies",
}
_NODE_PACKAGING = re.compile(
    r"name|version|description|keywords|license|author|contributors|repository|homepage|bugs|funding|private"
    r"|type|main|module|browser|exports|imports|types|typings|bin|files|engines|sideEffects|workspaces"
    r"|\w*[dD]ependencies\w*|overrides|scripts\.(build|compile|start|prepare)(:.*)?"
)
_ABOUT_CHECKS = re.compile(r"(?i)test|check|lint|verify|cov|\bci\b")
_MAKE_ENTRY = re.compile(
    r"(?m)^(?:export +)?([^\s#:=?+][^\n:=?+]*)[:?+]*[:=](?:.*\\\n)*.*\n?(?:\t(?:.*\\\n)*.*\n?)*"
)
MAKEFILES = ("Makefile", "makefile", "GNUmakefile")


def finder(name: str, commands: str) -> Callable[[str], list[Region]] | None:
    """What finds the configuration of checks in a file of this name. `commands` are those of `verify`."""
    if name in _PACKAGING:
        return lambda text: _tables(text, _PACKAGING[name])
    return (lambda text: _rules(text, set(commands.split()))) if name in MAKEFILES else None


def _tables(text: str, packaging: str) -> list[Region]:
    headers = re.finditer(
        r"""(?m)^[ \t]*\[\[? *([\w-][^\[\],=\n]*?|["'][^\n,=]*?) *\]\]?[ \t\r]*(?:[#;].*)?$""", text
    )
    starts = [("", 0), *((header[1], header.start()) for header in headers), ("", len(text))]
    return [
        Region(name, start, end)
        for (name, start), (_, end) in pairwise(starts)
        if not re.match(rf"({packaging})(\.|$)", name)
    ]


def _rules(text: str, called: set[str]) -> list[Region]:
    return [
        Region(entry[1].strip(), *entry.span())
        for entry in _MAKE_ENTRY.finditer(text)
        if _ABOUT_CHECKS.search(entry[1]) or called.intersection(entry[1].split())
    ]


def swapped_package(source: str, other_text: str) -> str:
    """The package.json `source`, with the scripts and tools' settings of `judge`."""
    own, other = _entries(source), _entries(other_text)
    if own is None or other is None:
        return source
    kept = {key: value for key, value in own.items() if _NODE_PACKAGING.fullmatch(key)}
    wanted = {key: value for key, value in other.items() if not _NODE_PACKAGING.fullmatch(key)} | kept
    if wanted in (own, other):
        return source if wanted == own else other_text
    package: dict[str, Any] = {}
    for key in (key for key in own | other if key in wanted):
        place = package.setdefault("scripts", {}) if key.startswith("scripts.") else package
        place[key.removeprefix("scripts.")] = wanted[key]
    return json.dumps(package, indent=2) + "\n"


def _entries(text: str) -> dict[str, Any] | None:
    try:
        package = json.loads(text.removeprefix("\ufeff") or "{}")
    except (ValueError, RecursionError):
        return None
    if not isinstance(package, dict) or not isinstance(scripts := package.pop("scripts", {}), dict):
        return None
    return package | {f"scripts.{name}": script for name, script in scripts.items()}
