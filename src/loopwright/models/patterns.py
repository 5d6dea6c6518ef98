"""Path patterns as people write them."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

MAX_BRACES = 20
MAX_BRACE_EXPANSIONS = 500


def _usable(pattern: str) -> str:
    if pattern.startswith("#") or re.match(r"!(?!\()", pattern):
        raise ValueError(f"a pattern cannot start with `{pattern[0]}`; list the paths that it should match")
    # These would load, match nothing, and so leave a denylist open.
    if re.match(r"-?[\"'`\u2018-\u201e]|[-\u2013\u2022][ *]", pattern):
        raise ValueError('start each entry with `- `, and put plain quotes around it: - "docs/**"')
    if re.search(r"\n|[,;]\s|[,;]$|\s[-*]|\*\s|\*[,;](?![^{]*})", pattern.strip()):
        raise ValueError("give each pattern a line of its own that starts with `- `; `?` matches a space")
    if not pattern.strip().isprintable():
        raise ValueError("it holds an invisible character; type it again, with `/` between folders")
    if "[[:" in pattern:
        raise ValueError("POSIX classes are not supported; write a range such as [a-z]")
    if re.search(r"\\[\w*]", pattern):
        raise ValueError("separate folders with `/`, not a backslash")
    if ".." in pattern.split("/") or not pattern.strip("./ "):
        raise ValueError("name a path inside the repository, without `..`; `**` matches everything")
    return pattern


def _bounded(pattern: str) -> str:
    if pattern.count("{") > MAX_BRACES:
        raise ValueError(f"it opens over {MAX_BRACES} braces; split it into several patterns")
    if "{" in pattern:
        import bracex

        try:
            bracex.expand(pattern, limit=MAX_BRACE_EXPANSIONS)
        except bracex.ExpansionLimitException:
            raise ValueError(f"its braces give over {MAX_BRACE_EXPANSIONS} patterns; use `*`") from None
    return pattern


PathPattern = Annotated[
    str, Field(min_length=1, max_length=500), AfterValidator(_usable), AfterValidator(_bounded)
]
