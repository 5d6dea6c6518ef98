"""A cadence as people write it in LOOP.md, as the keys of loop.yaml."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from loopwright.models.loops import Timing
from loopwright.models.values import LONGEST_CADENCE, checked_cron, checked_every, checked_zone, duration
from loopwright.policy.schedule.cadence import slots_after, spelled
from loopwright.policy.schedule.callers import Caller

_WORDS = {"hourly": "1h", "daily": "1d", "nightly": "1d", "weekly": "1w", "monthly": "30d"}
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAY = r"(?:sun|mon|tue|wed|thu|fri|sat)(?:(?:s|nes|rs|ur)?day)?s?"
_DASH = r" ?(?:[-\u2010-\u2015~]|to) ?"
# A capital M may be a month.
_UNIT = r"(?-i:m)|min(?:ute)?s?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
_CRON = r"(?<![\w*/,-])(?:[\d*][\d*/,-]* ){4}[\w*/,-]*[\w*]"
_SPAN = rf"(?<![\w.,:])(?:(\d+) ?({_UNIT})?{_DASH})?(\d+) ?({_UNIT})\b"
_WORD = rf"\b(?:({'|'.join(_WORDS)})|(?:every|each|once a) (hour|day|week))\b"
_CLOCK = r"(?<![\w:])(\d\d?)(?::(\d\d)|(?= ?[ap]m\b)) ?([ap]m)?\b"
_FILLER = r"(?i)\b(?:every|at|on|and|cron|utc)\b"
_USUAL_HOUR = 6
_ANY_DAY = datetime(2024, 1, 1, tzinfo=UTC)


class _Words:
    """A cadence's words. What is understood is taken out, and the rest is reported."""

    def __init__(self, text: str) -> None:
        self.rest = text

    def take(self, pattern: str, read: Callable[[re.Match[str]], str]) -> str | None:
        if found := re.search(pattern, self.rest, re.IGNORECASE):
            with suppress(ValueError):
                value = read(found)
                self.rest = f"{self.rest[: found.start()]} {self.rest[found.end() :]}"
                return value
        return None


def timing_of(text: str) -> tuple[dict[str, str], bool]:
    """The keys, none if it cannot be read, and whether they say all that the text does."""
    words = _Words(text)
    cron = words.take(_CRON, lambda found: checked_cron(found[0]))
    every = words.take(_SPAN, _slower_end) or words.take(_WORD, _named)
    timing = {"every": every} if every else {}
    if cron := cron or _at_set_times(words, every):
        zone = words.take(r"\b[A-Z]+/[A-Z_/]+", lambda found: checked_zone(found[0]))
        timing = {"cron": cron} | ({"timezone": zone} if zone else {})
    return timing, not re.search(r"\w", re.sub(_FILLER, "", words.rest))


def _slower_end(span: re.Match[str]) -> str:
    first, first_unit, last, unit = span.groups()
    ends = [f"{last}{unit[0]}", *([f"{first}{(first_unit or unit)[0]}"] if first else [])]
    return checked_every(max(ends, key=duration).lower())


def _named(word: re.Match[str]) -> str:
    return _WORDS.get(word[0].lower()) or checked_every(f"1{(word[2] or '?')[0].lower()}")


def _at_set_times(words: _Words, every: str | None) -> str | None:
    """The cron for a time of day, which only a daily or weekly loop can have."""
    days_apart = duration(every or "1d") / timedelta(days=1)
    if days_apart not in (1, 7):
        return None
    days = words.take(rf"\b(?:weekdays?|{_DAY}(?:(?:{_DASH}|, ?| and |/){_DAY})*)\b", _weekdays)
    clock = words.take(_CLOCK, _minute_and_hour) if days or (every and days_apart == 1) else None
    return f"{clock or f'0 {_USUAL_HOUR}'} * * {days or '*'}" if days or clock else None


def _weekdays(found: re.Match[str]) -> str:
    text = found[0].lower()
    numbered = re.sub(_DAY, lambda day: str(_DAYS.index(day[0][:3])), text)
    days = "1-5" if "week" in text else re.sub(r", ?| and |/", ",", re.sub(_DASH, "-", numbered))
    return checked_cron(f"0 0 * * {days.replace('-0', '-7')}").split()[-1]


def _minute_and_hour(clock: re.Match[str]) -> str:
    hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "pm") if clock[3] else int(clock[1])
    return checked_cron(f"{int(clock[2] or 0)} {hour} * * *").removesuffix(" * * *")


def servable(timing: dict[str, str], caller: Caller | None) -> dict[str, str]:
    """The cadence, moved or slowed if need be to one that the workflow's cron can keep."""
    asked = Timing.model_validate(timing)
    if not (caller and caller.shortfall(asked)):
        return timing
    if asked.cron:
        slot = next(slots_after(asked, _ANY_DAY)).astimezone(ZoneInfo(asked.timezone or "UTC"))
        tick = next(caller.ticks_after(slot)).astimezone(slot.tzinfo)
        later = timing | {"cron": f"{tick.minute} {tick.hour} {asked.cron.split(' ', 2)[2]}"}
        is_once_a_day = re.match(r"\d+ \d+ ", asked.cron)
        if (
            is_once_a_day
            and tick.date() == slot.date()
            and not caller.shortfall(Timing.model_validate(later))
        ):
            return later
    own_gap = min(end - start for start, end in pairwise(islice(slots_after(asked, _ANY_DAY), 20)))
    return {"every": spelled(min(max(own_gap, caller.longest_gap), LONGEST_CADENCE))}
