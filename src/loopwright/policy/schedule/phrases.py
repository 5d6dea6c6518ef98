"""Read the words with which a person says when a prompt is to run."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from loopwright.errors import LoopError
from loopwright.models.loops import Timing
from loopwright.models.values import AUTO, LONGEST_CADENCE, checked_cron, duration
from loopwright.policy.schedule.cadence import next_slot, spelled

_FORMS = (
    'Write "every 20m", "auto", "every weekday at 9:00", a cron expression, "in 45 minutes", "at 15:00", '
    '"tomorrow at 9am" or "at 2027-01-15 09:00".'
)
_SYNONYMS = {"hourly": "every hour", "daily": "every day", "weekly": "every week"}
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_WEEKDAYS = {"day": "*", "weekday": "1-5", **{name: str(number) for number, name in enumerate(_DAYS)}}


def parse_duration(words: str) -> timedelta:
    """A length of time as it is spoken: `3d`, `an hour`, `week`, `1h 30m`."""
    counted = re.sub(r"^(?:an? |one |(?=[a-z]{3}))", "1", words.strip().lower())
    total = sum(map(duration, re.split(r"(?<=[a-z])(?:,? (?:and )?)?(?=\d)", counted)), timedelta())
    if not timedelta(minutes=1) <= total <= LONGEST_CADENCE:
        raise ValueError(f"keep it between 1m and {LONGEST_CADENCE.days}d")
    return total


def parse_when(words: str, now: datetime, zone: Callable[[], str]) -> tuple[Timing | None, datetime]:
    """The cadence, if it recurs, and the first run. `zone` is asked only about times of day."""
    plain = " ".join(_SYNONYMS.get(word, word) for word in words[:400].lower().split())
    try:
        if timing := _recurring(plain, zone):
            return timing, next_slot(timing, now) if timing.cron else now
        return None, now + parse_duration(plain[3:]) if plain.startswith("in ") else _moment(plain, now, zone)
    except ValueError as error:
        raise LoopError(f"`{words[:80]}` is not a time to run at: {error}.", _FORMS) from None


def _recurring(words: str, zone: Callable[[], str]) -> Timing | None:
    if words.removeprefix("every ") == AUTO:
        return Timing(every=AUTO)
    if re.match(r"(?:cron )?[\d*][\d*/,-]* [\d*]\S* \S", words) and ":" not in words:
        return Timing(cron=checked_cron(words.removeprefix("cron ")), timezone=zone())
    if (daily := re.fullmatch(r"every (\w+) at (.+)", words)) and daily[1] in _WEEKDAYS:
        at = _time_of_day(daily[2])
        return Timing(cron=f"{at.minute} {at.hour} * * {_WEEKDAYS[daily[1]]}", timezone=zone())
    if not words.startswith("every "):
        return None
    if words != "every day" and words.removeprefix("every ") in _WEEKDAYS:
        raise ValueError("add a time of day, such as `at 9:00`")
    return Timing(every=spelled(parse_duration(words.removeprefix("every "))))


def _moment(words: str, now: datetime, zone: Callable[[], str]) -> datetime:
    day = re.search(r"today|tomorrow|\d{4}-\d\d-\d\d", words)
    if not day and not words.startswith("at "):
        raise ValueError("start it with `every`, `in` or `at`")
    at = _time_of_day(re.sub(r"\b(?:at|on)\b|\bt(?=\d)", "", words.replace(day[0], "") if day else words))
    here = ZoneInfo(zone())
    today = now.astimezone(here).date()
    named = {"today": today, "tomorrow": today + timedelta(days=1)}
    days = [named.get(day[0]) or date.fromisoformat(day[0])] if day else list(named.values())
    if abs(days[0] - today) > LONGEST_CADENCE:
        raise ValueError(f"keep it within the next {LONGEST_CADENCE.days} days")
    moments = (datetime.combine(each, at, here).astimezone(UTC) for each in days)
    if not (moment := next((each for each in moments if each > now), None)):
        raise ValueError(f"it has passed in {here}")
    return moment


def _time_of_day(words: str) -> time:
    match = re.fullmatch(r"(\d\d?)(?:[:.](\d\d))? ?([ap]m)?", words.strip())
    if not match or not (match[2] or match[3]) or (match[3] and not 1 <= int(match[1]) <= 12):
        raise ValueError("write the time of day as 15:00 or 3pm")
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return time(hour, int(match[2] or 0))
