"""What the ledger adds up to, by loop and version of the harness."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from loopwright.analysis.failure_causes import failures_by_cause, is_judged
from loopwright.models.ledger import LedgerEntry
from loopwright.policy.budget import day_of, rounded


@dataclass
class TaskHistory:
    """A task from its first attempt to the end of its pull request. A new approval starts another."""

    entries: list[LedgerEntry] = field(default_factory=list)

    @property
    def loop(self) -> str:
        return next(filter(is_judged, self.entries), self.entries[0]).loop

    @property
    def harness(self) -> str | None:
        entries = [*filter(is_judged, self.entries), *self.entries]
        return next((entry.harness for entry in entries if entry.harness), None)

    def first(self, event: str) -> LedgerEntry | None:
        return next((entry for entry in self.entries if entry.event == event), None)

    @property
    def hours_waited(self) -> float | None:
        """The hours from each time that it became a person's turn until a person answered."""
        waits = [
            (answer.at - asked.at).total_seconds() / 3600
            for asked, answer in zip(self.entries, self.entries[1:], strict=False)
            if asked.event in ("attempt", "published") and answer.event in ("feedback", "merged", "closed")
            if not answer.auto
        ]
        return sum(waits) if waits else None


@dataclass(frozen=True)
class Figures:
    loop: str
    harness: str | None
    tasks: int
    """Changes that came to at least one judgement."""
    first_attempt_passes: int
    first_attempt_pass_rate: float | None
    merged: int
    merged_unedited: int
    closed: int
    reverted: int
    usd: float
    usd_per_merged: float | None
    minutes: int
    median_hours_waiting: float | None
    causes: dict[str, int]


def histories_in(entries: Iterable[LedgerEntry]) -> list[TaskHistory]:
    histories: list[TaskHistory] = []
    current: dict[str, TaskHistory] = {}
    merged: dict[tuple[str, str | None], TaskHistory] = {}
    for entry in entries:
        history = (
            merged.get((entry.task, entry.commit)) if entry.event == "reverted" else current.get(entry.task)
        )
        if not history:
            histories.append(history := TaskHistory())
        history.entries.append(entry)
        if entry.event == "merged":
            merged[entry.task, entry.commit] = history
        if entry.event in ("merged", "closed") or entry.outcome == "answered":
            current.pop(entry.task, None)
        elif entry.event != "reverted":
            current[entry.task] = history
    return histories


def figures_of(histories: Sequence[TaskHistory], loop: str = "all", harness: str | None = None) -> Figures:
    entries = [entry for history in histories for entry in history.entries]
    firsts = [first for history in histories if (first := next(filter(is_judged, history.entries), None))]
    passes, events = (
        sum(first.outcome == "accepted" for first in firsts),
        Counter(each.event for each in entries),
    )
    waits = [hours for history in histories if (hours := history.hours_waited) is not None]
    usd = rounded(sum(entry.usd for entry in entries))
    return Figures(
        loop=loop,
        harness=harness,
        tasks=len(firsts),
        first_attempt_passes=passes,
        first_attempt_pass_rate=passes / len(firsts) if firsts else None,
        merged=events["merged"],
        merged_unedited=sum(entry.event == "merged" and not entry.edited for entry in entries),
        closed=events["closed"],
        reverted=events["reverted"],
        usd=usd,
        usd_per_merged=rounded(usd / events["merged"]) if events["merged"] else None,
        minutes=sum(entry.minutes for entry in entries),
        median_hours_waiting=median(waits) if waits else None,
        causes={cause: len(failures) for cause, failures in failures_by_cause(entries).items()},
    )


def by_loop_and_harness(histories: Iterable[TaskHistory]) -> list[Figures]:
    """The figures of each loop and harness, oldest harness first. A task counts under its first one."""
    groups: dict[tuple[str, str | None], list[TaskHistory]] = defaultdict(list)
    for history in histories:
        groups[history.loop, history.harness].append(history)
    return [figures_of(groups[key], *key) for key in sorted(groups, key=lambda key: key[0])]


@dataclass
class Day:
    usd: float = 0.0
    outcomes: Counter[str] = field(default_factory=Counter)


def by_day(entries: Iterable[LedgerEntry]) -> dict[str, Day]:
    days: dict[str, Day] = defaultdict(Day)
    for entry in (entry for entry in entries if entry.event == "attempt"):
        day = days[entry.day or day_of(entry.at)]
        day.usd = rounded(day.usd + entry.usd)
        # Trials, ad hoc work and subagents' bookings are spend, and no attempt at a task.
        if entry.outcome == "tried" or (entry.patch_sha256 and entry.step is None):
            continue
        passed = entry.outcome in ("accepted", "answered")
        day.outcomes["passed" if passed else "failed" if is_judged(entry) else "interrupted"] += 1
    return dict(sorted(days.items()))
