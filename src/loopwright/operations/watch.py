"""`run --watch`: tick, sleep until the next thing is due, and tick again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from loopwright.errors import LoopError
from loopwright.loops.registry import loop_named
from loopwright.models.config import Config
from loopwright.models.schedules import SCHEDULES
from loopwright.models.state import State
from loopwright.policy.schedule import cadence, prompts
from loopwright.stages.context import RunRequest

LONGEST_SLEEP = timedelta(minutes=1)
"""The longest sleep. A closed lid stops timers and not the clock, and schedules come from other terminals."""
RECHECK = timedelta(minutes=30)
"""The interval for what has no time of its own: a pause, the budget, a review, a new loop, an outage."""


def next_tick(request: RunRequest, config: Config, state: State, last: datetime) -> datetime:
    """When the next tick is due. `last` is when the latest one began."""
    return min(_times(request, config, state, last), default=last + RECHECK)


def _times(request: RunRequest, config: Config, state: State, last: datetime) -> Iterator[datetime]:
    for name in request.loops(config):
        if settings := config.loop(name):
            timing = cadence.timing_of(settings, loop_named(name).every, state.loops.get(name), last)
            chosen = cadence.chosen_by_loop(state, name, settings)
            yield chosen.at if chosen and chosen.at >= last else cadence.next_slot(timing, last)
            if cadence.wants_the_next_tick(state, name):
                yield last + RECHECK
    for each in prompts.live(state, last) if request.only_loop in (None, SCHEDULES) else ():
        if due := prompts.due_of(state, each):
            yield due if due >= last else last + RECHECK
    yield from (each.until for each in state.dismissals.values() if each.until and each.until > last)
    if any(record.status != "done" for record in state.tasks.values()):
        yield last + RECHECK


@dataclass(frozen=True)
class Watch:
    tick: Callable[[], bool]
    """Runs what is due, and says whether all went well."""
    due_after: Callable[[datetime], datetime]
    """`next_tick`, on the state and the configuration as they are now."""
    clock: Callable[[], datetime]
    sleep: Callable[[float], bool]
    """Takes seconds, and says whether the person has asked to stop."""
    say: Callable[[str], None]

    def run(self) -> None:
        retry_delay = LONGEST_SLEEP
        while True:
            began = self.clock()
            if self.tick():
                retry, retry_delay = None, LONGEST_SLEEP
            else:
                retry, retry_delay = self.clock() + retry_delay, min(2 * retry_delay, RECHECK)
            if not self._wait(began, retry):
                return

    def _wait(self, began: datetime, retry: datetime | None) -> bool:
        """Sleep until the next tick. False when the watch is to end."""
        wake, told, sleep_time = retry or began + RECHECK, "", timedelta(seconds=1)
        while not self.sleep(sleep_time.total_seconds()):
            # In an outage, the time that was last known holds.
            with suppress(LoopError):
                wake = min(filter(None, (self.due_after(began), retry)))
            if (left := wake - self.clock()) <= timedelta():
                return True
            message = f"Next tick at {wake.astimezone():%Y-%m-%d %H:%M %Z}. Ctrl-C ends the watch."
            if message != told:
                self.say(told := message)
            sleep_time = min(left, LONGEST_SLEEP)
        return False
