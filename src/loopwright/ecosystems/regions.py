"""The parts of a file that test the rest of it, and how to swap them between two versions."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal


@dataclass(frozen=True)
class Region:
    key: str
    """A name that is the same in every version of the file."""
    start: int
    end: int
    kind: Literal["free", "nested", "doc"] = "free"
    """A free region can stand at the file's end. A doc belongs to its item, and may be empty."""


def swapped(source: str, in_source: Iterable[Region], donor: str, in_donor: Iterable[Region]) -> str:
    """`source`, with the regions of `donor` in place of its own."""
    theirs, pieces, at = keyed(in_donor), [], 0
    for key, region in keyed(in_source).items():
        own, other = source[region.start : region.end], theirs.pop(key, None)
        text = donor[other.start : other.end] if other else ""
        if region.kind == "doc" and not (other and re.search(r">>> |```|~~~", own + text)):
            text = own
        pieces += [source[at : region.start], text, "\n" if text[-1:].strip() and own[-1:] == "\n" else ""]
        at = region.end
    whole = "".join([*pieces, source[at:]])
    for region in (region for region in theirs.values() if region.kind == "free"):
        whole += ("\n" if whole[-1:].strip() else "") + donor[region.start : region.end]
    return whole


def keyed(regions: Iterable[Region]) -> dict[tuple[str, int], Region]:
    """The regions by key, in the file's order, without those that lie inside another."""
    seen: Counter[str] = Counter()
    found, at = {}, 0
    for region in sorted(regions, key=lambda region: (region.start, -region.end)):
        if region.start >= at:
            seen[region.key] += 1
            found[region.key, seen[region.key]], at = region, region.end
    return found


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def check_tables(text: str, packaging: str) -> list[Region]:
    """The tables of a TOML or INI manifest that `packaging` does not match. They may configure a check."""
    headers = re.finditer(
        r"""(?m)^[ \t]*\[\[? *([\w-][^\[\],=\n]*?|["'][^\n,=]*?) *\]\]?[ \t\r]*(?:[#;].*)?$""", text
    )
    starts = [("", 0), *((header[1], header.start()) for header in headers), ("", len(text))]
    return [
        Region(name, start, end)
        for (name, start), (_, end) in pairwise(starts)
        if not re.match(rf"({packaging})(\.|$)", name)
    ]


def with_regions_of(text: str | None, donor: str | None, find: Callable[[str], list[Region]]) -> str:
    """`swapped`, for regions that one function finds in both. An absent file is empty."""
    text, donor = text or "", donor or ""
    return swapped(text, find(text), donor, find(donor))
