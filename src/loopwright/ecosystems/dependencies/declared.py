"""What a file says about dependencies, in terms that hold for every toolchain."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class DirectDependency:
    name: str
    spec: str


@dataclass
class Declared:
    """Two files with equal declarations install the same."""

    direct: set[DirectDependency] = field(default_factory=set)
    locked: set[tuple[str, str]] = field(default_factory=set)
    """Each package of a lock file, with all that the file says of it."""
    sources: set[str] = field(default_factory=set)
    """Registries, and whatever else is not plainly a package of a registry: addresses, paths, options."""
    indexes: set[str] = field(default_factory=set)
    """The sources that decide where a plain name is looked up. Without one, it is a stranger's package."""
    rest: set[str] = field(default_factory=set)
    """Anything else that decides what is installed."""
    is_partial: bool = False
    """The file may declare more, in code."""


@dataclass(frozen=True)
class FileFormat:
    """A kind of file. Its functions raise one of `UNREADABLE` for a file that is not of its kind."""

    patterns: tuple[str, ...]
    read: Callable[[str], Declared]
    merge: Callable[[str, str], str] | None = None
    """Given the old text and the new: the old, with the new one's declarations and nothing else of it.

    None for a file that holds nothing else.
    """
    normalise: Callable[[str], str] = str
    """For a file that holds nothing else: the text to install from."""
    is_settings: bool = False
    """It can name programs to run, or forbid them, so the base's stays even if the patch deletes it."""
    unsupported_manager: str = ""
    """The program that installs it, if that cannot be done without running the patch's code."""


UNREADABLE = (ValueError, SyntaxError, RecursionError, TypeError, AttributeError, LookupError)
"""What a reader raises for bad syntax, or for data of a shape that it does not expect."""
