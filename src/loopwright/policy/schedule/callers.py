"""When the calling workflows' cron ticks, and which loops ask to run more often than that."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from heapq import merge
from itertools import pairwise
from typing import Any

from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.models.loops import Timing
from loopwright.models.values import AUTO
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.cadence import format_time, slots_after

WORKFLOWS = ".github/workflows/"
LATE = timedelta(hours=1)
_SHORTEST_GAP = timedelta(minutes=5)
"""The shortest interval at which GitHub runs a cron."""
# A fixed sample, so that what is said of a cron does not change with the day on which it is said.
_SAMPLE_START, _SAMPLE_END, _FEWEST_TICKS = (
    datetime(2024, 1, 1, tzinfo=UTC),
    datetime(2024, 1, 9, tzinfo=UTC),
    14,
)


@dataclass(frozen=True)
class Caller:
    """All scheduled workflows that run plan, taken together."""

    paths: Sequence[str]
    crons: Sequence[Timing]
    only_reports: bool = False
    """None of them starts tasks."""

    def ticks_after(self, when: datetime) -> Iterator[datetime]:
        return merge(*(slots_after(cron, when) for cron in self.crons))

    @cached_property
    def _gaps(self) -> list[tuple[datetime, datetime]]:
        ticks: list[datetime] = []
        for tick in self.ticks_after(_SAMPLE_START):
            if tick > _SAMPLE_END and len(ticks) >= _FEWEST_TICKS:
                break
            if not ticks or tick - ticks[-1] >= _SHORTEST_GAP:
                ticks.append(tick)
        return list(pairwise(ticks))

    @property
    def longest_gap(self) -> timedelta:
        return max(end - start for start, end in self._gaps)

    def shortfall(self, timing: Timing) -> str | None:
        """Why a cadence cannot be kept: it would lose runs, or its times of day would be missed by far."""
        if timing.every == AUTO or not (timing.every or timing.cron):
            return None
        slots, wait = slots_after(timing, self._gaps[0][0]), timedelta()
        slot = next(slots)
        for start, end in self._gaps:
            if slot <= end:
                wait, slot = max(wait, end - slot), next(slots)
            if slot <= end:
                return f"{self._subject} leaves {_spoken(end - start)} between ticks, so runs are left out"
        is_late = timing.cron and wait > LATE
        return f"{self._subject} comes up to {_spoken(wait)} later, so runs are late" if is_late else None

    def lateness(self, when: datetime) -> str | None:
        tick = next(self.ticks_after(when - timedelta(seconds=1)))
        return f"{self._subject} next comes at {format_time(tick)}" if tick - when > LATE else None

    @property
    def _subject(self) -> str:
        return f"the cron in {' and '.join(self.paths)}"


def shortfalls(config: Config, caller: Caller) -> dict[str, str]:
    """By loop: why its cadence cannot be kept. A loop that sets no cadence is left out."""
    return {name: why for name, loop in config.loops.items() if loop and (why := caller.shortfall(loop))}


def caller_in(workflows: Iterable[tuple[str, bytes]]) -> Caller | None:
    """The scheduled callers among the workflows. An unreadable one is skipped, as GitHub skips it."""
    crons: dict[str, list[Timing]] = {}
    only_reports = True
    for path, content in workflows:
        with suppress(LoopError, ValueError, LookupError, TypeError, AttributeError):
            workflow: Any = parse_yaml(content, path).data
            called = set(filter(None, map(called_by, workflow["jobs"].values())))
            if called and (entries := workflow["on"]["schedule"]):
                crons[path] = [
                    Timing(cron=str(each["cron"]), timezone=each.get("timezone")) for each in entries
                ]
                only_reports &= called == {"triage"}
    every = [cron for each in crons.values() for cron in each]
    return Caller(list(crons), every, only_reports) if crons else None


def called_by(job: dict[str, Any]) -> str | None:
    """Our reusable workflow, or the stage `plan` in a caller that spells the jobs out."""
    if reusable := re.search(r"/\.github/workflows/(loop|triage)\.yml(@|$)", job.get("uses", "")):
        return reusable[1]
    commands = (step.get("with", {}).get("command") for step in job.get("steps", []))
    return "plan" if "plan" in commands else None


def _spoken(gap: timedelta) -> str:
    hours, minutes = divmod(gap // timedelta(minutes=1), 60)
    parts = zip((*divmod(hours, 24), minutes), "dhm", strict=True)
    return " ".join(f"{count}{unit}" for count, unit in parts if count)
