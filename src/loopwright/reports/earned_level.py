"""Whether a loop's record has earned it the next level. Only a person raises a level."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.analysis.failure_causes import wilson
from loopwright.forge.state_branch import STATE_FILE, Store, Stored
from loopwright.models.loops import Level
from loopwright.models.state import State
from loopwright.policy.levels import resume_command
from loopwright.reports.figures import TaskHistory

STEADY_RUNS = 10
LOWEST_BOUND = 0.8
_PULLS_WEIGHED = 50
_COMMITS_SEARCHED = 500


@dataclass(frozen=True)
class Advice:
    loop: str
    level: Level
    recommended: Level
    why: str


def recorded_runs(store: Store, stored: Stored, loops: Sequence[str]) -> dict[str, list[datetime]]:
    """A loop's runs, newest first, from the state branch's history. Only runs that read their facts count."""
    runs: dict[str, set[datetime]] = {name: set() for name in loops}
    commits = (
        store.mirror.word("rev-list", f"-{_COMMITS_SEARCHED}", stored.commit).split() if stored.commit else []
    )
    for commit in commits:
        if all(len(times) >= STEADY_RUNS for times in runs.values()):
            break
        with suppress(ValueError, LookupError, TypeError):
            records = json.loads(store.mirror.read(commit, STATE_FILE) or b"")["loops"]
            for name in runs.keys() & records.keys():
                runs[name].add(datetime.fromisoformat(records[name]["last_run"]))
    return {name: sorted(times, reverse=True) for name, times in runs.items()}


def steady(runs: Sequence[datetime], interval: timedelta, now: datetime) -> int:
    """How many runs, back from now, followed each other without a gap. A quiet loop records one a day."""
    longest_gap = 2 * max(interval, timedelta(days=1))
    gaps = (later - earlier > longest_gap for later, earlier in zip([now, *runs], runs, strict=False))
    return next((count for count, is_gap in enumerate(gaps) if is_gap), len(runs))


def advise(
    name: str, level: Level, state: State, steady_runs: int, histories: Sequence[TaskHistory]
) -> Advice:
    if pause := state.pauses.get(name):
        why = f"{pause.reason} `{resume_command(name)}` lifts the hold."
        return Advice(name, level, min(level, "L2"), why)
    if level == "L0":
        return Advice(name, level, "L1", "L1 only reports.")
    if level == "L1":
        if steady_runs >= STEADY_RUNS:
            return Advice(name, level, "L2", f"It has made {STEADY_RUNS} steady runs.")
        return Advice(
            name, level, level, f"L2 takes {STEADY_RUNS} steady runs, and it has made {steady_runs}."
        )
    ended = [
        history
        for history in histories
        if history.loop == name and (history.first("merged") or history.first("closed"))
    ]
    ended = ended[-_PULLS_WEIGHED:]
    if not ended:
        return Advice(name, level, "L2", "No pull request has been merged or closed yet.")
    merges = (history.first("merged") for history in ended if not history.first("reverted"))
    good = sum(merge is not None and not merge.edited for merge in merges)
    bound = wilson(good, len(ended))[0]
    why = (
        f"{good} of its last {len(ended)} pull requests were merged unedited and not reverted. "
        f"With 95% confidence its rate is at least {int(100 * bound)}%, and L3 needs {LOWEST_BOUND:.0%}."
    )
    return Advice(name, level, "L3" if bound >= LOWEST_BOUND else "L2", why)
