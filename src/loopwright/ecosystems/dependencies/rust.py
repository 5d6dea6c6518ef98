"""Cargo.toml and Cargo.lock."""

import tomllib

from loopwright.ecosystems.dependencies.declared import Declared, DirectDependency, FileFormat
from loopwright.ecosystems.dependencies.documents import canonical, carrying_toml, places, values_at

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")
_TABLES = (*_KINDS, *(f"target.*.{kind}" for kind in _KINDS), "workspace.dependencies", "patch.*", "replace")
_ELSEWHERE = ("git", "path", "registry", "registry-index", "branch", "tag", "rev")
_ALONG = ("features", "package.version", "workspace.package.version")
"""What names dependencies, or is repeated in the lock file."""


def _manifest(text: str) -> Declared:
    data, declared = tomllib.loads(text), Declared()
    for keys, table in (place for path in _TABLES for place in places(data, path)):
        for name, written in table.items():
            spec = written if isinstance(written, dict) else {"version": written}
            if source := " ".join(str(spec[key]) for key in _ELSEWHERE if key in spec):
                declared.sources.add(source)
                declared.rest.add(canonical([keys, name, {**spec, "version": None}]))
            elif spec.get("workspace"):
                declared.rest.add(canonical([keys, name, spec]))
            else:
                declared.direct.add(DirectDependency(spec.get("package", name), canonical([keys, spec])))
    # A feature of another crate can bring in more crates.
    features = (feature for wanted in values_at(data, "features.*") for feature in wanted)
    declared.rest |= {feature for feature in features if "/" in feature}
    return declared


def _lock(text: str) -> Declared:
    declared = Declared()
    for package in tomllib.loads(text).get("package", []):
        source = package.get("source", f"the folder of {package['name']}").rstrip("/")
        # Cargo takes a crate from the registry that a manifest names, whichever the lock file has.
        if not source.startswith(("registry+", "sparse+")):
            declared.sources.add(source)
        if "source" in package:
            declared.locked.add((package["name"], canonical(package)))
    return declared


FORMATS = (
    FileFormat(("**/Cargo.toml",), _manifest, carrying_toml(*_TABLES, *_ALONG)),
    FileFormat(("**/Cargo.lock",), _lock),
)
