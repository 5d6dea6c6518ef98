"""The lines `Until:`, `Measure:` and `Direction:`, which make an issue or a task file a goal."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

from loopwright.errors import LoopError
from loopwright.models.goals import Direction, Goal

T = TypeVar("T")

_LINE = re.compile(
    r"(?i) {0,3}(?:[-*+] +)?[*_]{0,2}(until|measure|direction)[*_]{0,2} ?[:\uff1a](?:[*_]{1,2}(?=\s|$))?(.*)"
)
_CODE = re.compile(r"(?i)(`{1,3})(?!`)((?:(?!\1).)+)\1(?: (?:passes|succeeds|exits (?:with )?0))?[.\u3002]?")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_DIRECTIONS: dict[str, Direction] = {"down": "down", "lower": "down", "up": "up", "higher": "up"}


class _Value(NamedTuple):
    text: str
    is_code: bool


def goal_in(text: str) -> Goal | None:
    """The goal that the text sets. Raises LoopError if its lines do not add up to one.

    Only what is set as code is run. `Until: Friday` is ordinary words, and so are the other two alone.
    """
    untils, measures, directions = (_values(text, key) for key in ("until", "measure", "direction"))
    until, measure = (
        _only(name, [each.text for each in values if each.is_code])
        for name, values in (("Until", untils), ("Measure", measures))
    )
    ways = [way for each in directions if (way := _DIRECTIONS.get(each.text.lower().rstrip(".")))]
    if untils and measures and ways and not (until and measure):
        name = "Measure" if until else "Until"
        raise LoopError(f"No command follows `{name}:`.", "Put the command alone in backticks.")
    if not until:
        return None
    if measure and not ways:
        raise LoopError("`Measure:` has no direction.", "Add a line `Direction: down` or `Direction: up`.")
    return Goal(until=until, measure=measure, direction=_only("Direction", ways) if measure else None)


def lines_not_run(text: str) -> list[str]:
    """The lines that may have been meant as a goal's commands, and are read as ordinary words."""
    if not (untils := _values(text, "until")):
        return []
    found = (("Until", untils), ("Measure", _values(text, "measure")))
    return [f"{name}: {each.text}".strip() for name, values in found for each in values if not each.is_code]


def _only(name: str, values: list[T]) -> T | None:
    if len(set(values)) > 1:
        raise LoopError(f"It has {len(values)} lines that start with `{name}:`.", "Keep one.")
    return next(iter(values), None)


def _values(text: str, key: str) -> list[_Value]:
    """What follows the key. A fenced block is an example or a log, unless it follows a bare key."""
    values = []
    for (line, is_fenced), (below, is_block_below) in pairwise([*_pieces(text), ("", False)]):
        if is_fenced or not (declared := _LINE.fullmatch(line)) or declared[1].lower() != key:
            continue
        value = declared[2].strip()
        if code := _CODE.fullmatch(value):
            value, is_code = code[2], True
        elif not value and is_block_below:
            value, is_code = below, True
        else:
            is_code = False
        value = value.strip().removeprefix("$ ")
        values.append(_Value(value, is_code and bool(value)))
    return values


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
