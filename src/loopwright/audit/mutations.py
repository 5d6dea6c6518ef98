"""Break source code so that it still compiles, and only running it shows the harm."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from loopwright.policy.globs import exactly

_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|dart|exs?|c|cc|cpp|zig)$")
_is_beside_the_point = exactly(
    (
        "**/{doc,docs,example,examples,bench,benches,benchmarks,vendor,third_party,node_modules,dist,.*}/**",
        "**/{setup.py,build.rs,*.config.*,*.min.js,*.d.ts,.*}",
    )
)
# Each pair is of one length where it can be, so that a formatter has nothing to object to.
_OPPOSITES = {" == ": " != ", " === ": " !== ", " + ": " - ", " < ": " > ", " <= ": " >= ", " && ": " || "}
_OPPOSITES |= {"return True": "return False", "return true": "return false"}
_OPPOSITES |= {new: old for old, new in _OPPOSITES.items()}
_LEFT_ALONE = "|".join(
    (
        r"(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|/\*.*?(?:\*/|\Z)|#\[cfg\(test\)\].*)",
        r"\"(?:\\.|[^\"\\\n])*\"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?",
        # Comments, what would make a loop endless or start a script, and Rust's bounds, which use `+`.
        r"(?:#|//|\b(?:while|for|__name__|impl|dyn|where|fn)\b).*",
    )
)
_OPERATORS = re.compile(f"{_LEFT_ALONE}|{'|'.join(map(re.escape, _OPPOSITES))}")
_RETURNS = re.compile(rf"{_LEFT_ALONE}|\breturn (?=[\w\"'(\[])(?!lambda\b)")


def broken(path: str, text: str) -> str:
    """With its operators turned round or, where it has none and the language allows, its results negated."""
    flipped = _OPERATORS.sub(lambda found: _OPPOSITES.get(found[0], found[0]), text)
    if flipped != text or not re.search(r"\.(py|[cm]?js|rb|php)$", path):
        return flipped
    negated = "return not " if path.endswith(".py") else "return !"
    return _RETURNS.sub(lambda found: negated if found[0] == "return " else found[0], text)


def likely_tested(paths: Sequence[str], is_test: Callable[[str], bool]) -> Iterator[str]:
    """Source files: first those that a test is named after, and scripts last."""
    named = {word for path in filter(is_test, paths) for word in re.split(r"[/.]|test_|_test|_spec", path)}

    def rank(path: str) -> tuple[bool, ...]:
        stem = posixpath.basename(path).partition(".")[0]
        is_tool = path.startswith(("scripts/", "tools/", "bin/"))
        return is_tool, stem.startswith("__") or stem not in named

    source = (p for p in paths if _SOURCE.search(p) and not is_test(p) and not _is_beside_the_point(p))
    return iter(sorted(source, key=rank))
