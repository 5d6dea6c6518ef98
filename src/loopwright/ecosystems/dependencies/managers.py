"""The command with which a project's own package manager adds or updates a package."""

import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from loopwright.ecosystems.dependencies import node, python
from loopwright.errors import PatchError
from loopwright.text.names import listed

_NAMES = {
    "package.json": node.NAME,
    "pyproject.toml": python.NAME,
    "Cargo.toml": r"\w[\w-]*",
    "go.mod": r"\w[\w.-]*\.\w+(?:/[\w.~-]+)+",
}
_VERSION = re.compile(r"|[\w^~<>=!*][\w .*^~<>=!|+,-]*")
FINDING_MANAGERS = 'for folder in "$HOME"/*/bin; do PATH=$PATH:$folder; done\n'
"""Set-up often keeps a manager in an environment of its own."""
_BY_HAND = "No package manager keeps that file. Edit it yourself, and then call this with no packages."
_Reader = Callable[[str], bytes | None]


@dataclass(frozen=True)
class WantedPackage:
    manifest: str
    name: str
    version: str = ""
    is_for_development: bool = False


def adding(wanted: WantedPackage, read: _Reader) -> str:
    """The command to run in the manifest's folder."""
    kind, manifest = posixpath.basename(wanted.manifest), PurePosixPath(wanted.manifest)
    is_inside = wanted.manifest.isprintable() and not manifest.is_absolute() and ".." not in manifest.parts
    if not is_inside or read(str(manifest)) is None:
        raise PatchError(
            f"There is no {listed([wanted.manifest])}. Give its path from the repository's root."
        )
    if kind not in _NAMES:
        raise PatchError(_BY_HAND)
    is_plain = _VERSION.fullmatch(wanted.version) and (
        kind != "package.json" or node.is_range(wanted.version)
    )
    if not is_plain or not re.fullmatch(_NAMES[kind], wanted.name):
        raise PatchError(
            "Give a registry's name for the package, and a version or a range, and nothing else."
        )

    def nearest(name: str) -> bytes | None:
        found = (read(str(folder / name)) for folder in manifest.parents)
        return next((content for content in found if content is not None), None)

    command = {"package.json": _node, "pyproject.toml": _python, "Cargo.toml": _cargo, "go.mod": _go}[kind]
    return command(wanted, nearest)


def _node(wanted: WantedPackage, nearest: _Reader) -> str:
    if nearest("pnpm-lock.yaml") is not None:
        command = ["pnpm", "add", "--ignore-scripts", "--config.ignore-workspace-root-check=true"]
    elif (lock := nearest("yarn.lock")) is not None:
        classic = ["--ignore-scripts", "--ignore-workspace-root-check"]
        command = ["yarn", "add", *(["--mode=update-lockfile"] if b"\n__metadata:" in lock else classic)]
    elif nearest("bun.lock") is not None:
        command = ["bun", "add", "--ignore-scripts"]
    else:
        has_lock = nearest("package-lock.json") or nearest("npm-shrinkwrap.json")
        locking = "--package-lock-only" if has_lock else "--no-package-lock"
        command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", locking]
    package = f"{wanted.name}@{wanted.version or 'latest'}"
    return shlex.join([*command, *["-D"] * wanted.is_for_development, package])


def _python(wanted: WantedPackage, nearest: _Reader) -> str:
    group = ["--group", "dev"] * wanted.is_for_development
    version = f"=={wanted.version}" if wanted.version[:1].isdigit() else wanted.version
    if nearest("uv.lock") is not None:
        options = ["--no-sync", *group, "--upgrade-package", wanted.name]
        return shlex.join(["uv", "add", *options, f"{wanted.name} {version}".strip()])
    if nearest("poetry.lock") is not None:
        return shlex.join(["poetry", "add", "--lock", *group, f"{wanted.name}@{version or 'latest'}"])
    raise PatchError(_BY_HAND)


def _cargo(wanted: WantedPackage, _: _Reader) -> str:
    package = f"{wanted.name}@{wanted.version}" if wanted.version else wanted.name
    return shlex.join(["cargo", "add", *["--dev"] * wanted.is_for_development, package]) + " && cargo fetch"


def _go(wanted: WantedPackage, nearest: _Reader) -> str:
    name, version = (
        wanted.name,
        f"v{wanted.version}" if re.match(r"\d+\.", wanted.version) else wanted.version,
    )
    command = shlex.join(["go", "get", f"{name}@{version or 'latest'}"])
    if name.encode() in (nearest("go.mod") or b"").split():
        return command
    # No code of the base imports the module, so `go get` marks it as indirect.
    chosen = f"$(go list -m -f '{{{{.Version}}}}' {name})"
    return f'{command} && go mod edit -droprequire={name} -require="{name}@{chosen}"'
