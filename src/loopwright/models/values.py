"""The kinds of value that loop.yaml holds."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator

from loopwright.models.base import Text

AUTO = "auto"
LONGEST_CADENCE = timedelta(days=366)
PROMPT_FOLDERS = (".loopwright/", ".claude/")
"""Where prompt files may be. The gate lets no patch change these folders."""
_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 604800),
}


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,5}) *([a-z]{2,}?(?=s?$)|[a-z]$)s?", text.strip().lower())
    if not match or match[2] not in _SECONDS:
        raise ValueError("write a whole number and a unit, such as 90s, 30m, 2 hours or 1d")
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def _is_duration(text: str) -> str:
    duration(text)
    return text


def checked_every(text: str) -> str:
    if text.strip().lower() == AUTO:
        return AUTO
    if len(text.split()) == 5:
        raise ValueError("write a cron expression under `cron:`")
    if duration(text) > LONGEST_CADENCE:
        raise ValueError(f"use {LONGEST_CADENCE.days}d or less")
    return text


def checked_cron(text: str) -> str:
    """Validate a cron expression. It allows only what GitHub's cron does, so both read it alike."""
    fields = text.upper().split()
    if len(fields) != 5 or len(text) > 300:
        raise ValueError('write five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5"')
    if "#" in text or "L" in fields[2] + fields[4]:
        raise ValueError("name the days without `L` and `#`")
    try:
        next(CronSim(text, datetime(2024, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"correct the cron expression: {str(error).lower() or 'it never comes'}") from None
    return " ".join(fields)


def checked_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        typed = name.strip().lower().replace(" ", "_")
        meant = (zone for zone in sorted(available_timezones()) if f"/{zone.lower()}".endswith(f"/{typed}"))
        raise ValueError(f"write an IANA time zone, such as {next(meant, 'Europe/Berlin')}") from None
    return name


def _is_prompt_file(path: str) -> str:
    if not (path := path.removeprefix("./")).startswith(PROMPT_FOLDERS) or not path.isprintable():
        raise ValueError(f"keep the file in {' or '.join(PROMPT_FOLDERS)}, where no patch can change it")
    return path


def _is_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("write a variable's name: letters, digits and underscores")
    return name


def _is_grantable(name: str) -> str:
    if name.upper().startswith(("ANTHROPIC_", "CLAUDE_CODE_", "GITHUB_", "GH_", "ACTIONS_", "LOOPWRIGHT_")):
        raise ValueError("the loop's own credentials never enter the sandbox; use a secret of another name")
    return name


def _is_inside(path: str) -> str:
    if path.startswith(("/", "~")) or ".." in path.split("/"):
        raise ValueError("write a path relative to the repository's root, without `..`")
    return path


def _is_one_name(name: str) -> str:
    if re.search(r"[,;]\s|\n", name):
        raise ValueError("give each name a line of its own that starts with `- `")
    return name


OneName = Annotated[Text, AfterValidator(_is_one_name)]
Duration = Annotated[str, AfterValidator(_is_duration)]
Variable = Annotated[str, AfterValidator(_is_variable)]
Inside = Annotated[Text, AfterValidator(_is_inside)]
Every = Annotated[str, AfterValidator(checked_every)]
Cron = Annotated[str, AfterValidator(checked_cron)]
Zone = Annotated[str, AfterValidator(checked_zone)]
PromptFile = Annotated[Inside, AfterValidator(_is_prompt_file)]
SecretName = Annotated[Variable, AfterValidator(_is_grantable)]
