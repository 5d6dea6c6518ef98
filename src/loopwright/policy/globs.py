"""Match paths against patterns."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable

from wcmatch import glob

_AS_MINIMATCH = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/")


def _as_meant(pattern: str) -> str:
    pattern = re.sub(r"^(\.?/)+", "", pattern.strip())
    return f"{pattern}**" if pattern.endswith("/") else pattern


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def exactly(patterns: Iterable[str]) -> Callable[[str], bool]:
    """For rules that allow: the whole path, as spelled."""
    return glob.compile([_as_meant(pattern) for pattern in patterns], flags=_AS_MINIMATCH, limit=0).match


def broadly(patterns: Iterable[str]) -> Callable[[str], bool]:
    """For rules that deny: any case or Unicode form, a folder's contents, and a link in a folder's place."""
    stems = [_folded(_as_meant(pattern)).removesuffix("/**") for pattern in patterns]
    matches = exactly(spelling for stem in stems for spelling in (stem, f"{stem}/**"))
    return lambda path: matches(normal_path(_folded(path)))
