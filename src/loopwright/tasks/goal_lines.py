"""The lines `Until:`, `Measure:` and `Direction:`, which make an issue or a task file a goal."""

import re
from collections.abc import Iterator
from itertools import pairwise

from loopwright.errors import LoopError
from loopwright.models.goals import Direction, Goal

_LINE = re.compile(
    r"(?i) {0,3}(?:[-*+] +)?[*_]{0,2}(until|measure|direction)[*_]{0,2} ?[:\uff1a](?:[*_]{1,2}(?=\s|$))?(.*)"
)
_CODE = re.compile(r"(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_DIRECTIONS: dict[str, Direction] = {"down": "down", "lower": "down", "up": "up", "higher": "up"}


def goal_in(text: str) -> Goal | None:
    """The goal that the text sets. Raises LoopError if its lines do not add up to one."""
    found: dict[str, list[str]] = {"until": [], "measure": [], "direction": []}
    for key, value in _declarations(text):
        found[key].append(value)
    # Without `Until:`, the other two are ordinary words.
    if not found["until"]:
        return None
    for key, values in found.items():
        name = f"`{key.capitalize()}:`"
        if len(set(values)) > 1:
            raise LoopError(f"It has {len(values)} lines that start with {name}.", "Keep one.")
        if "" in values:
            raise LoopError(f"Nothing follows {name}.", "Write its value on the same line.")
    until, measure, word = (next(iter(values), None) for values in found.values())
    direction = _DIRECTIONS.get((word or "").lower().rstrip("."))
    if measure and not direction:
        raise LoopError("`Measure:` has no direction.", "Add a line `Direction: down` or `Direction: up`.")
    assert until
    return Goal(until=until, measure=measure, direction=direction if measure else None)


def _declarations(text: str) -> Iterator[tuple[str, str]]:
    """Each line's key and value. A fenced block is an example or a log, unless it follows a bare key."""
    for (line, is_fenced), (below, is_block_below) in pairwise([*_pieces(text), ("", False)]):
        if is_fenced or not (declared := _LINE.fullmatch(line)):
            continue
        value = declared[2].strip()
        if code := _CODE.match(value):
            value = code[2]
        elif not value and is_block_below:
            value = below
        yield declared[1].lower(), value.strip().removeprefix("$ ")


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each line that has words and each fenced block, and whether it is a block."""
    fence, block = "", list[str]()
    for line in text.lstrip("\ufeff").replace("\xa0", " ").splitlines():
        words = line.strip()
        if fence and words.startswith(fence) and not words.strip(fence[0]):
            yield "\n".join(block), True
            fence = ""
        elif fence:
            block.append(line)
        elif opening := _FENCE.match(line):
            fence, block = opening[1], []
        elif words:
            yield line, False
