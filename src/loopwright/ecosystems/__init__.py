"""One module for each toolchain. To add one, subclass `Ecosystem` and list it in `ECOSYSTEMS`."""

import re
from collections.abc import Callable, Iterable

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.cmake import CMake
from loopwright.ecosystems.go import Go
from loopwright.ecosystems.java import Java
from loopwright.ecosystems.make import Make
from loopwright.ecosystems.node import Node
from loopwright.ecosystems.others import Others
from loopwright.ecosystems.php import Php
from loopwright.ecosystems.python import Python
from loopwright.ecosystems.ruby import Ruby
from loopwright.ecosystems.rust import Rust
from loopwright.policy.globs import broadly

ECOSYSTEMS: tuple[Ecosystem, ...] = (
    Python(),
    Node(),
    Rust(),
    Go(),
    Java(),
    Ruby(),
    Php(),
    CMake(),
    Make(),
    Others(),
)
_UNKNOWN = Ecosystem()


def ecosystem_of(path: str) -> Ecosystem:
    """The toolchain of a source file, by its suffix."""
    return next((each for each in ECOSYSTEMS if path.endswith(each.suffixes)), _UNKNOWN)


def from_all(part: Callable[[Ecosystem], Iterable[str]]) -> tuple[str, ...]:
    """One list, such as the manifests, of every toolchain together."""
    return tuple(entry for each in ECOSYSTEMS for entry in part(each))


def any_of(part: Callable[[Ecosystem], Iterable[str]], flags: re.RegexFlag = re.NOFLAG) -> re.Pattern[str]:
    """`from_all`, for regular expressions."""
    return re.compile("|".join(from_all(part)), flags)


is_manifest = broadly(from_all(lambda each: each.manifests))
