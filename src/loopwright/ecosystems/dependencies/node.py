"""package.json, and the lock files of npm, pnpm, Yarn and Bun."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from loopwright.ecosystems.dependencies.declared import Declared, DirectDependency, FileFormat
from loopwright.ecosystems.dependencies.documents import (
    canonical,
    carrying,
    json_text,
    leaves,
    values_at,
    yaml_documents,
)

NAME = r"(?:@[\w.~-]+/)?\w[\w.~-]*"
_RANGE = r"(?!\s*\.)(?!.*\.(?i:tgz|tar|gz)\s*$)[\w .*^~<>=|+$-]*"
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_OVERRIDES = ("overrides", "resolutions", "pnpm.overrides")
_NPM_FIELDS = {
    *_KINDS, "acceptDependencies", "bin", "bundleDependencies", "bundled", "cpu", "deprecated", "dev",
    "devOptional", "engines", "extraneous", "from", "funding", "hasInstallScript", "hasShrinkwrap",
    "inBundle", "integrity", "libc", "license", "link", "name", "optional", "os", "peer",
    "peerDependenciesMeta", "requires", "resolved", "version", "workspaces",
}  # fmt: skip
"""What npm writes in a lock file. It reads an entry as a manifest, and would run its `scripts`."""
_CATALOGS = ("catalog", "catalogs", "overrides")


def is_range(spec: str) -> bool:
    """Whether it is a version, a range or a tag. `owner/name` is a git repository, and `x.tgz` a file."""
    return bool(re.fullmatch(_RANGE, spec))


def _declare(declared: Declared, name: str, spec: str) -> None:
    if alias := re.fullmatch(rf"npm:({NAME})(?:@(.*))?", spec):
        declared.rest.add(f"{name} {alias[1]}")
        name, spec = alias[1], alias[2] or ""
    if not re.fullmatch(NAME, name):
        declared.sources.add(name)
    elif re.fullmatch(rf"(?:workspace|catalog):{_RANGE}", spec):
        declared.rest.add(f"{name} {spec}")
    elif is_range(spec):
        declared.direct.add(DirectDependency(name, spec))
    else:
        declared.sources.add(spec)


def _declare_nested(declared: Declared, table: object) -> None:
    """Overrides and catalogs, whose keys may be selectors such as `a@1>b` or `**/b`."""
    declared.rest.add(canonical(table))
    for keys, spec in leaves(table or {}):
        selector = [key for key in keys if key != "."][-1]
        last = re.search(rf"({NAME})(?:@[^/]*)?$", re.split(r">(?=[@a-z])", selector)[-1])
        # `$name` stands for the version that the manifest gives that package.
        if not re.fullmatch(rf"\${NAME}", str(spec)):
            _declare(declared, last[1] if last else selector, str(spec))


def _sources_of(name: str, spec: str) -> set[str]:
    declared = Declared()
    _declare(declared, name, spec)
    return declared.sources


def _manifest(text: str) -> Declared:
    package, declared = json.loads(text), Declared()
    for kind in _KINDS:
        for name, spec in (package.get(kind) or {}).items():
            _declare(declared, name, spec)
    for table in values_at(package, *_OVERRIDES):
        _declare_nested(declared, table)
    return declared


def _workspace(text: str) -> Declared:
    declared = Declared()
    for table in values_at(_yaml(text), *_CATALOGS):
        _declare_nested(declared, table)
    return declared


def _yaml(text: str) -> Any:
    return next(iter(yaml_documents(text)), {})


def _registry_of(name: str, address: str) -> str:
    """The registry, if the address is that of this very package in one. Otherwise the whole address."""
    found = re.fullmatch(
        rf"(https?://[^?#]+?)/{re.escape(name)}/-/(?:@[\w.~-]+/)?[\w.~+-]+\.tgz(?:#\w+)?", address
    )
    return found[1] if found else address


def _npm_entries(lock: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each package and its place, from both of the layouts that npm has had."""
    yield from lock.get("packages", {}).items()
    for name, entry in lock.get("dependencies", {}).items():
        yield f"node_modules/{name}", {key: value for key, value in entry.items() if key != "dependencies"}
        yield from _npm_entries({"dependencies": entry.get("dependencies", {})})


def _npm_lock(text: str) -> Declared:
    declared = Declared()
    for place, entry in _npm_entries(json.loads(text)):
        declared.sources |= {f"{key}: {canonical(entry[key])}" for key in entry.keys() - _NPM_FIELDS}
        for table in values_at(entry, "dependencies", "optionalDependencies", "peerDependencies", "requires"):
            declared.sources.update(*(_sources_of(name, spec) for name, spec in table.items()))
        if "node_modules/" not in place:
            continue
        name, version = entry.get("name") or place.rpartition("node_modules/")[2], entry.get("version", "")
        if alias := re.fullmatch(rf"npm:({NAME})@(.*)", version):
            name, version = alias.groups()
        declared.locked.add((name, canonical([place, version, entry.get("integrity")])))
        declared.sources |= _sources_of(name, version)
        if resolved := entry.get("resolved"):
            declared.sources.add(_registry_of(name, resolved))
    return declared


def _pnpm_lock(text: str) -> Declared:
    declared = Declared()
    for lock in yaml_documents(text):
        declared.sources |= {f"the folder {folder}" for folder in lock.get("importers", {}) if folder != "."}
        declared.sources |= {f"a patch of {name}" for name in lock.get("patchedDependencies", {})}
        declared.rest.add(canonical(lock.get("snapshots")))
        for key, entry in lock.get("packages", {}).items():
            found = re.fullmatch(rf"/?({NAME})[@/]\d[\w.+-]*(?:\(.*|[@+][\w.@+-]*)?", key)
            name, resolution = entry.get("name", found[1] if found else key), entry.get("resolution", {})
            declared.sources |= _sources_of(name, str(entry.get("version", "")))
            declared.locked.add((name, canonical([key, resolution])))
            if not found or resolution.keys() - {"integrity", "tarball"}:
                declared.sources.add(f"{key} {canonical(resolution)}")
            elif "tarball" in resolution:
                declared.sources.add(_registry_of(name, resolution["tarball"]))
    return declared


def _yarn_lock(text: str) -> Declared:
    return _modern_yarn_lock(text) if re.search(r"(?m)^__metadata:", text) else _classic_yarn_lock(text)


def _modern_yarn_lock(text: str) -> Declared:
    declared = Declared()
    for key, entry in _yaml(text).items():
        if key == "__metadata":
            continue
        name, source = _split(entry["resolution"])
        if not source.startswith("workspace:"):
            declared.locked.add((name, canonical(entry)))
        own_patch = (
            rf"patch:{re.escape(name)}@npm%3A[\w.+-]+#(?:optional!|~)?builtin<[\w/-]+>(?:::[\w=&.+-]+)?"
        )
        if not re.fullmatch(rf"npm:[\w.+-]+|{own_patch}", source) or "__archiveUrl" in source:
            declared.sources.add(source)
        # Yarn 1 reads this layout too, and obeys its own field.
        if "resolved" in entry:
            declared.sources.add(_registry_of(name, entry["resolved"]))
    return declared


def _classic_yarn_lock(text: str) -> Declared:
    declared, name = Declared(), ""
    for line in re.split(r"\r?\n", text):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        tokens = re.findall(r'"(?:[^"\\]|\\.)*"|[^\s,"]+', line.rstrip().removesuffix(":"))
        words = [json.loads(token) if token.startswith('"') else token for token in tokens]
        if not line.startswith(" "):
            for word in words:
                name, spec = _split(word)
                declared.sources |= _sources_of(name, spec)
                name = alias[1] if (alias := re.match(rf"npm:({NAME})", spec)) else name
        elif words[2:]:
            raise ValueError(f"{line.strip()[:80]} is more than a field and its value")
        elif words[0].removesuffix(":") == "resolved":
            declared.sources.add(_registry_of(name, words[-1]))
        elif words[1:] and words[0] != "integrity":
            declared.sources |= _sources_of(words[0], words[-1])
        declared.locked.add((name, line))
    return declared


def _bun_lock(text: str) -> Declared:
    declared = Declared()
    for entry in json.loads(re.sub(r",(\s*[\]}])", r"\1", text)).get("packages", {}).values():
        name, version = _split(entry[0])
        declared.locked.add((name, canonical(entry)))
        if not is_range(version):
            declared.sources.add(version)
        elif entry[1]:
            declared.sources.add(_registry_of(name, entry[1]))
    return declared


def _split(descriptor: str) -> tuple[str, str]:
    if not (found := re.fullmatch(rf"({NAME})@(.*)", descriptor)):
        raise ValueError(f"{descriptor[:80]} is not a package and its version")
    return found[1], found[2]


_CARRIED = ("version", *_KINDS, "peerDependenciesMeta", *_OVERRIDES)
FORMATS = (
    FileFormat(("**/package.json",), _manifest, carrying(_CARRIED, json.loads, json_text)),
    FileFormat(("**/pnpm-workspace.yaml",), _workspace, carrying(_CATALOGS, _yaml, yaml.safe_dump)),
    FileFormat(("**/{package-lock,npm-shrinkwrap}.json",), _npm_lock),
    FileFormat(("**/pnpm-lock.yaml",), _pnpm_lock),
    FileFormat(("**/yarn.lock",), _yarn_lock),
    FileFormat(("**/bun.lock",), _bun_lock),
)
