"""Match paths against patterns."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import bracex
from wcmatch import glob

_AS_MINIMATCH = glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
_FOLDERS_REMEMBERED = 4096
_DOTS = re.compile(r"(?<![^/])\.\.?(?![^/])")
_PLAIN_CLASS = re.compile(r"\[[!^]?[\w.-]+\]")
_PLAIN_CHOICE = re.compile(r"@\(([\w.-]+(?:\|[\w.-]+)*)\)")

PatternFinder = Callable[[str], int | None]
"""Gives the index of a pattern that matches the path."""


class _Rule(NamedTuple):
    """A pattern without braces, and the literal texts that it asks for."""

    position: int
    pattern: str
    longest: str
    others: tuple[str, ...]


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).lstrip("/")


def exactly(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A matcher for rules that allow. It matches the whole path, as spelled."""
    find = _finder(tuple(patterns), with_contents=False)
    return lambda path: find(path) is not None


def broadly(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A matcher for rules that deny.

    It also matches other letter cases and Unicode forms, a folder's contents, and a link in a folder's place.
    """
    find = denying_rule(patterns)
    return lambda path: find(path) is not None


def denying_rule(patterns: Iterable[str]) -> PatternFinder:
    """Which of the patterns matches `broadly`."""
    spelled = tuple(patterns)
    as_spelled = _finder(spelled, with_contents=True)
    as_folded = _finder(tuple(map(_folded, spelled)), with_contents=True)

    def find(path: str) -> int | None:
        # Each step can also lose a match: `[!a-z]*` to folding, and `auth/..\x` to normalising.
        folded = _folded(path)
        found = as_spelled(path)
        if found is None and (folded != path or as_folded is not as_spelled):
            found = as_folded(folded)
        if found is None and (normal := normal_path(folded)) != folded:
            # No wildcard matches `..`, and an ordinary name can fold to that.
            readings = (normal, _DOTS.sub("_", folded))
            found = next((index for index in map(as_folded, readings) if index is not None), None)
        return found

    return find


def _as_meant(pattern: str) -> str:
    pattern = re.sub(r"^(\.?/)+", "", pattern)
    return f"{pattern}**" if pattern.endswith("/") else pattern


def _folded(text: str) -> str:
    # Under an ASCII locale, a name's UTF-8 arrives as escapes.
    text = text.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return unicodedata.normalize("NFKC", text).casefold()


def _literals(pattern: str) -> Iterator[list[str]]:
    """Lists of texts, the longest first. A matching path holds every text of one of the lists."""
    before, *choice = _PLAIN_CHOICE.split(_PLAIN_CLASS.sub("?", pattern), maxsplit=1)
    for spelling in [before + option + choice[1] for option in choice[0].split("|")] if choice else [before]:
        understood = re.split(r"[@+!]?[\[(\\]", spelling, maxsplit=1)[0]
        yield sorted(re.split(r"[*?/]+", understood), key=len, reverse=True)


@cache
def _matcher(pattern: str, with_contents: bool) -> Callable[[str], object]:
    stem = pattern.removesuffix("/**")
    expressions, _ = glob.translate([stem, f"{stem}/**"] if with_contents else pattern, flags=_AS_MINIMATCH)
    return re.compile("|".join(expressions)).fullmatch


@cache
def _finder(patterns: tuple[str, ...], with_contents: bool) -> PatternFinder:
    """A matcher for the patterns.

    It looks for their literal text first, which rules out most paths cheaply.
    """
    rules = [
        _Rule(index, pattern, longest, tuple(filter(None, others)))
        for index, written in enumerate(patterns)
        for pattern in map(_as_meant, bracex.expand(written.strip(), keep_escapes=True, limit=0))
        for longest, *others in _literals(pattern)
    ]
    holds_any = re.compile("|".join({re.escape(rule.longest) for rule in rules if rule.longest})).search

    def suggested_by(text: str) -> list[_Rule]:
        return [rule for rule in rules if rule.longest in text]

    suggested_by_folder = lru_cache(_FOLDERS_REMEMBERED)(suggested_by)

    def find(path: str) -> int | None:
        folder, _, name = path.rpartition("/")
        likely = suggested_by_folder(folder)
        for rule in sorted({*likely, *suggested_by(name)}) if holds_any(name) else likely:
            if all(map(path.__contains__, rule.others)) and _matcher(rule.pattern, with_contents)(path):
                return rule.position
        return None

    return find
