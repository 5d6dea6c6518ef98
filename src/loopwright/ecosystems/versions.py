"""The versions of Python, Node, Go, Rust and the JDK that a project asks for."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from loopwright.ecosystems.project import table
from loopwright.models.config import CONFIG_FILE
from loopwright.models.toolchains import NUMBERED, RUST_CHANNEL, SYSTEM, Toolchains

_ALIASES = {"nodejs": "node", "golang": "go"}
_NODE_LINES = {
    "erbium": 12,
    "fermium": 14,
    "gallium": 16,
    "hydrogen": 18,
    "iron": 20,
    "jod": 22,
    "krypton": 24,
}
_SERIES_PARTS = {"node": 1, "java": 1}
"""How many numbers name a release series, where that is not two."""


@dataclass(frozen=True)
class Pin:
    tool: str
    version: str
    """Numbers, which every version that starts with them meets, or one of Rust's channels."""
    source: str
    is_minimum: bool = False

    @property
    def is_channel(self) -> bool:
        return not self.version[0].isdigit()

    @property
    def series(self) -> "Pin":
        """The pin that any release of the same series meets: 3.12 for Python 3.12.4."""
        return replace(self, version=".".join(self.version.split(".")[: _SERIES_PARTS.get(self.tool, 2)]))

    def is_met_by(self, version: str) -> bool:
        wanted, found = numbers_of(self.version), numbers_of(version)
        found += (0,) * (len(wanted) - len(found))
        return found >= wanted if self.is_minimum else found[: len(wanted)] == wanted


def numbers_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", version)))


def plain_version(tool: str, written: str) -> str | None:
    """The version in a pin or in a program's answer. None for `lts/*`, `pypy3.10` and the like."""
    if tool == "rust" and re.fullmatch(RUST_CHANNEL, written):
        return written
    if tool == "node" and (line := _NODE_LINES.get(written.lower().removeprefix("lts/"))):
        return str(line)
    if tool == "java":
        # Vendors number their builds differently, so only the feature release counts.
        found = re.match(r"(?:[a-z][a-z0-9-]*-)?(?:1\.(?=[5-8]))?([0-9]{1,4})", written)
    else:
        found = re.fullmatch(rf"(?:v|go|cpython[-@]|python)?({NUMBERED})(?:\.[x*])*", written)
    return found[1] if found else None


def pins_of(stated: Toolchains, read: Callable[[str], bytes | None]) -> list[Pin]:
    """Each toolchain's pin, from loop.yaml or else from the first file that has one."""

    def text(name: str) -> str:
        content = read(name) or b""
        encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return content.decode(encoding, errors="replace").replace("\r\n", "\n")

    written = [Pin(tool, str(version), CONFIG_FILE) for tool, version in stated if version is not None]
    pins: dict[str, Pin | None] = {}
    for pin in (*written, *_in_pin_files(text), *_in_manifests(text)):
        if pin.version == SYSTEM:
            pins.setdefault(pin.tool, None)
        elif pin.tool in Toolchains.model_fields and (version := plain_version(pin.tool, pin.version)):
            pins.setdefault(pin.tool, replace(pin, version=version))
    return [pin for pin in pins.values() if pin]


def _in_pin_files(text: Callable[[str], str]) -> Iterator[Pin]:
    for name in ("rust-toolchain", "rust-toolchain.toml"):
        channel = table(_data(tomllib.loads, text(name)), "toolchain").get("channel")
        yield Pin("rust", str(channel or text(name).strip()), name)
    for tool, name in (
        ("python", ".python-version"),
        ("node", ".nvmrc"),
        ("node", ".node-version"),
        ("go", ".go-version"),
        ("java", ".java-version"),
    ):
        yield from (Pin(tool, word, name) for word in re.findall(r"(?m)^[ \t]*([^\s#]+)", text(name))[:1])
    for tool, word in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+([^\s#]+)", text(".tool-versions")):
        yield Pin(_ALIASES.get(tool, tool), word, ".tool-versions")
    for name in ("mise.toml", ".mise.toml"):
        for tool, value in table(_data(tomllib.loads, text(name)), "tools").items():
            first = value[0] if isinstance(value, list) and value else value
            yield Pin(_ALIASES.get(tool, tool), str(table(first).get("version", first)), name)
    yield from (
        Pin("java", word, ".sdkmanrc") for word in re.findall(r"(?m)^java *= *(\S+)", text(".sdkmanrc"))
    )


def _in_manifests(text: Callable[[str], str]) -> Iterator[Pin]:
    package = _data(json.loads, text("package.json"))
    yield Pin("node", str(table(package, "volta").get("node")), "package.json")
    for key, is_minimum in (("toolchain", False), ("go", True)):
        for word in re.findall(rf"(?m)^{key}[ \t]+([^\s/]+)", text("go.mod")):
            yield Pin("go", word, "go.mod", is_minimum)
    project = table(_data(tomllib.loads, text("pyproject.toml")), "project")
    for tool, name, allowed in (
        ("node", "package.json", table(package, "engines").get("node")),
        ("python", "pyproject.toml", project.get("requires-python")),
    ):
        if lowest := re.match(rf"\s*(?:>=|\^|~=?|==)?\s*v?({NUMBERED})", str(allowed)):
            yield Pin(tool, lowest[1], name, is_minimum=True)


def _data(parse: Callable[[str], object], text: str) -> object:
    """A broken file pins nothing. The tools that need it say what is wrong with it."""
    with suppress(ValueError, RecursionError):
        return parse(text)
    return None
