"""Break source code so that it still compiles, and only running it shows the harm."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from loopwright.ecosystems import ecosystem_of, from_all
from loopwright.policy.globs import exactly

_is_untested = exactly(
    (
        "**/{doc,docs,example,examples,bench,benches,benchmarks,vendor,third_party,dist,.*}/**",
        "**/.*",
        *from_all(lambda each: each.untested),
    )
)
# Each pair is of one length where it can be, so that a formatter has nothing to object to.
_OPPOSITES = {" == ": " != ", " === ": " !== ", " + ": " - ", " < ": " > ", " <= ": " >= ", " && ": " || "}
_OPPOSITES |= {"return True": "return False", "return true": "return false"}
_OPPOSITES |= {new: old for old, new in _OPPOSITES.items()}
_LEFT_ALONE = "|".join(
    (
        *from_all(lambda each: each.never_mutated),
        r"(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|/\*.*?(?:\*/|\Z))",
        r"\"(?:\\.|[^\"\\\n])*\"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?",
        # Comments, and what would make a loop endless.
        r"(?:#|//|\b(?:while|for)\b).*",
    )
)
_OPERATORS = re.compile(f"{_LEFT_ALONE}|{'|'.join(map(re.escape, _OPPOSITES))}")
_RETURNS = re.compile(rf"{_LEFT_ALONE}|\breturn (?=[\w\"'(\[])(?!lambda\b)")


def broken(path: str, text: str) -> str:
    """The source with its operators reversed or, where it has none, its results negated."""
    flipped = _OPERATORS.sub(lambda found: _OPPOSITES.get(found[0], found[0]), text)
    if flipped != text or not (negation := ecosystem_of(path).negation(path)):
        return flipped
    negated = f"return {negation}"
    return _RETURNS.sub(lambda found: negated if found[0] == "return " else found[0], text)


def likely_tested(paths: Sequence[str], is_test: Callable[[str], bool]) -> Iterator[str]:
    """Source files: first those that a test is named after, and scripts last."""
    named = {word for path in filter(is_test, paths) for word in re.split(r"[/.]|test_|_test|_spec", path)}

    def rank(path: str) -> tuple[bool, ...]:
        stem = posixpath.basename(path).partition(".")[0]
        is_tool = path.startswith(("scripts/", "tools/", "bin/"))
        return is_tool, stem.startswith("__") or stem not in named

    source = (p for p in paths if ecosystem_of(p).suffixes and not is_test(p) and not _is_untested(p))
    return iter(sorted(source, key=rank))
