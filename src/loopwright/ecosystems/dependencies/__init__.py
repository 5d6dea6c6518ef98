"""What a patch changes about a project's dependencies, read from its files without running any of them."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from loopwright.ecosystems import is_manifest
from loopwright.ecosystems.dependencies import go, maven, node, python, registries, rust, unsupported
from loopwright.ecosystems.dependencies.declared import UNREADABLE, Declared, FileFormat
from loopwright.policy.globs import exactly

_FORMATS = [
    (exactly(each.patterns), each)
    for module in (node, python, rust, go, maven, registries, unsupported)
    for each in module.FORMATS
]
_is_sample = exactly(("**/{fixtures,__fixtures__,testdata,node_modules,vendor}/**",))
Versions = Mapping[str, tuple[bytes | None, bytes | None]]
"""Files by their paths, as the base and as the patch have them. None is an absent file."""


@dataclass
class DependencyChange:
    files: dict[str, bytes | None] = field(default_factory=dict)
    """What to lay over the base's files for the install: declarations, and nothing else of the patch."""
    declared: dict[str, Declared] = field(default_factory=dict)
    """The files that install something else than on the base. Two changes with the same install the same."""
    read: set[str] = field(default_factory=set)
    """The changed files of which every declaration is accounted for."""
    whole: set[str] = field(default_factory=set)
    """The changed files in which nothing but declarations has changed."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """The files that could be read on the base and now cannot, and why."""
    unsupported: dict[str, str] = field(default_factory=dict)
    """The files whose packages have changed and cannot be installed, and the program that reads each."""
    packages: set[str] = field(default_factory=set)
    """The packages that are declared anew or differently."""
    locked: set[str] = field(default_factory=set)
    """The same for lock files."""
    existing: set[str] = field(default_factory=set)
    """The packages that these files name on the base."""
    sources: dict[str, str] = field(default_factory=dict)
    """Each source that the changed files did not have before, and a file that has it now."""
    replaces_a_package: bool = False
    """It updates or removes a package that the base declares."""

    @property
    def is_empty(self) -> bool:
        return not (self.declared or self.unreadable or self.sources)

    @property
    def only_adds(self) -> bool:
        return bool(self.packages) and not self.replaces_a_package

    @property
    def only_locked(self) -> set[str]:
        """The new packages that stand in a lock file and in no manifest."""
        return self.locked - self.existing - self.packages

    def unread_among(self, paths: Iterable[str]) -> list[str]:
        """The changed manifests that may declare packages which `setup` does not get, such as a new one."""
        return [path for path in paths if is_manifest(path) and not (path in self.read or _is_sample(path))]


def format_of(path: str) -> FileFormat | None:
    return None if _is_sample(path) else next((each for matches, each in _FORMATS if matches(path)), None)


def change_in(versions: Versions) -> DependencyChange:
    change = DependencyChange()
    for path, (old, new) in versions.items():
        if not (kind := format_of(path)):
            continue
        try:
            before = _read(kind, old)
        except UNREADABLE:
            # Such as a template for new projects. No package manager reads it either.
            continue
        try:
            if not kind.unsupported_manager:
                _add(change, path, kind, before, old, new)
            elif before != _read(kind, new):
                change.unsupported[path] = kind.unsupported_manager
        except UNREADABLE as error:
            change.unreadable[path] = " ".join(str(error).split())[:200]
    return change


def _add(
    change: DependencyChange,
    path: str,
    kind: FileFormat,
    before: Declared,
    old: bytes | None,
    new: bytes | None,
) -> None:
    after = _read(kind, new)
    change.sources |= dict.fromkeys(sorted(after.sources - before.sources), path)
    if kind.is_settings:
        return
    if old is not None and new is not None:
        dropped = (f"elsewhere than {index}" for index in before.indexes - after.indexes)
        change.sources |= dict.fromkeys(sorted(dropped), path)
    change.sources |= dict.fromkeys(sorted(after.indexes - before.indexes), path)
    if kind.merge and old is None:
        # The base's set-up knows nothing of a new project, and the base has none of its files.
        return
    if new is None:
        change.files[path] = None
    elif kind.merge and old is not None:
        change.files[path] = kind.merge(_text(old), _text(new)).encode()
    else:
        change.files[path] = kind.normalise(_text(new)).encode()
    if new is None or not kind.merge or kind.merge(_text(new), _text(new)).encode() == change.files[path]:
        change.whole.add(path)
    if not after.is_partial:
        change.read.add(path)
    if before != after:
        change.declared[path] = after
    were_locked = {name for name, _ in before.locked}
    change.packages |= {each.name for each in after.direct - before.direct} - were_locked
    change.locked |= {name for name, _ in after.locked - before.locked}
    change.existing |= were_locked | {each.name for each in before.direct}
    change.replaces_a_package |= bool(before.direct - after.direct)


@lru_cache(maxsize=32)
def _read(kind: FileFormat, content: bytes | None) -> Declared:
    """Cached, since a proof meets the same large lock file in every tree."""
    return Declared() if content is None else kind.read(_text(content))


def declared_in(path: str, content: bytes | None) -> Declared:
    """What a trusted file declares. One that cannot be read declares nothing, and so allows nothing."""
    if kind := format_of(path):
        with suppress(*UNREADABLE):
            return _read(kind, content)
    return Declared()


def sources_in(paths: Iterable[str], read: Callable[[str], bytes | None], settings: str) -> set[str]:
    """The sources that a project uses already, by its files and by the text of its settings."""
    found = registries.addresses_in(settings)
    return found.union(*(declared_in(path, read(path)).sources for path in paths if format_of(path)))


def _text(content: bytes) -> str:
    """PowerShell saves `pip freeze > requirements.txt` as UTF-16, which pip reads. XML names its encoding."""
    if stated := re.match(rb"""<\?xml [^>]*encoding=["']([\w-]+)""", content):
        return content.decode(stated[1].decode())
    return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
