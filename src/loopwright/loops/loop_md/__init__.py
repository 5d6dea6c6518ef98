"""The loops of loop-engineering's LOOP.md. Where it is in doubt, a loop gets the lower level."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopwright.loops.loop_md.cadence import timing_of
from loopwright.loops.loop_md.markdown import PageSection, Row
from loopwright.loops.registry import BUILT_IN

LOOP_MD = "LOOP.md"

_SPELLINGS = {name: name for name in BUILT_IN} | {
    "post-merge": "post-merge-cleanup",
    "thin-loop": "daily-triage",
}
_CADENCE = r"^(cadence|schedule|interval|frequency)\b"
_AIM = r"\b(target|next|goal|max)"
_STATUS = rf"^(?!.*{_AIM}).*\b(level|status|phase|mode\b|autonomy|automation$)"
_LEVEL = re.compile(r"(?i)\b(?:L|level )([0-3])(?![0-9a-z])")
_STOPPED = re.compile(
    r"(?i)~~|\b(paused|disabled|inactive|stopped|retired|planned|future|deferred|off(?![- ]\w)"
    r"|not (yet )?(active|enabled)|enabled: (no|false))\b"
)
_NOT_ACTING = re.compile(r"(?i)⏸|\b(manual|on.demand|(report|read).only)")


@dataclass(frozen=True)
class _Mention:
    """A table's row, or a heading with the lines under it."""

    line: int
    name: str
    cadence: str
    status: str
    heading: str


@dataclass(frozen=True)
class StatedLoop:
    line: int
    level: str
    """The highest that is beyond doubt."""
    levels: list[str]
    """Those that the file names."""
    timing: dict[str, str]
    """As the keys of loop.yaml."""


def lists_loops(sections: Sequence[PageSection]) -> bool:
    """Whether any loop is listed, built in or not."""
    return any(any(_mentions(section)) for section in sections)


def built_in(text: str) -> str | None:
    """The loop that the text names, if it names exactly one."""
    words = f"-{'-'.join(re.findall('[a-z]+', text.lower()))}-"
    named = {name for spelling, name in _SPELLINGS.items() if f"-{spelling}-" in words}
    return named.pop() if len(named) == 1 else None


def stated_loops(sections: Sequence[PageSection], ceiling: str, notes: list[str]) -> dict[str, StatedLoop]:
    known: dict[str, list[_Mention]] = {}
    for mention in (mention for section in sections for mention in _mentions(section)):
        if name := built_in(mention.name):
            known.setdefault(name, []).append(mention)
        else:
            notes.append(
                f"{LOOP_MD}:{mention.line}: `{mention.name}` does not name one built-in loop. "
                "A loop of your own needs a `prompt` in loop.yaml."
            )
    return {name: _stated(name, mentions, ceiling, notes) for name, mentions in known.items()}


def _mentions(section: PageSection) -> Iterator[_Mention]:
    heading = " ".join([*section.above, section.title])
    stated = Row(section.line, [cell for line in section.fields for cell in line.cells])
    cadence, status = stated.first(_CADENCE), _status(section.title, stated)
    name = next(filter(built_in, [section.title, *stated.under("^(pattern|loop)$")]), None)
    is_listed = any(re.search("(?i)active loops", title) for title in section.above[-1:])
    if cadence or is_listed or (name and _LEVEL.search(status)):
        yield _Mention(section.line, name or section.title, cadence, status, heading)
    for row in section.rows:
        status = _status(row.name, row)
        if row.name and (row.under(_CADENCE) or (built_in(row.name) and _LEVEL.search(status))):
            yield _Mention(row.line, row.name, row.first(_CADENCE), status, heading)


def _status(name: str, row: Row) -> str:
    """A row's status. A cell that starts with a level counts under any header, in any language."""
    levels = (text for text in row.under(f"^(?!.*{_AIM})") if _LEVEL.match(text))
    switches = (f"enabled: {text}" for text in row.under("^(enabled|active)$"))
    return "; ".join([name, *row.under(_STATUS), *levels, *switches])


def _stated(name: str, mentions: Sequence[_Mention], ceiling: str, notes: list[str]) -> StatedLoop:
    timed = next((mention for mention in mentions if mention.cadence), mentions[0])
    place, (timing, is_whole) = f"{LOOP_MD}:{timed.line}: {name}", timing_of(timed.cadence)
    if not timing:
        said = f"`{timed.cadence}` cannot be read as a cadence" if timed.cadence else "no cadence was found"
        notes.append(f"{place}: {said}, so the loop's own applies. Set `every` or `cron`.")
    elif not is_whole:
        kept = ", ".join(f"{key}: {value}" for key, value in timing.items())
        notes.append(f"{place}: of `{timed.cadence}`, only `{kept}` is carried over.")
    levels = sorted({f"L{digit}" for mention in mentions for digit in _LEVEL.findall(mention.status)})
    level, why = min(_bounds(mentions, levels, bool(timing), ceiling), key=lambda bound: bound[0])
    if levels != [level]:
        notes.append(f"{place} is at {level}, because {why}.")
    return StatedLoop(timed.line, level, levels, timing)


def _bounds(
    mentions: Sequence[_Mention], levels: Sequence[str], is_timed: bool, ceiling: str
) -> Iterator[tuple[str, str]]:
    for mention in mentions:
        stopped = _STOPPED.search(f"{mention.status} {mention.heading}") or _STOPPED.match(mention.cadence)
        if stopped:
            yield "L0", f"line {mention.line} marks it `{stopped[0]}`"
        if held := _NOT_ACTING.search(mention.status):
            yield "L1", f"line {mention.line} marks it `{held[0]}`"
    yield (
        (levels[0], f"that is the lowest of {' and '.join(levels)}") if levels else ("L1", "it has no level")
    )
    if not is_timed:
        yield "L1", "a loop acts unattended only with a stated cadence"
    yield ceiling, "`--level L1` was given" if ceiling == "L1" else "merging is for you to switch on"
