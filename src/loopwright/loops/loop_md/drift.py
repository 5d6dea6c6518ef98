"""Where LOOP.md and loop.yaml have come to disagree."""

from collections.abc import Iterator

from loopwright.loops.loop_md import LOOP_MD, StatedLoop, stated_loops
from loopwright.loops.loop_md.cadence import servable
from loopwright.loops.loop_md.markdown import sections_of
from loopwright.loops.registry import BUILT_IN, loop_named
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.loops import Loop, Timing
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.values import AUTO, duration
from loopwright.policy.schedule.cadence import describe_timing
from loopwright.policy.schedule.callers import Caller


def disagreements(text: str, config: Config, caller: Caller | None) -> Iterator[str]:
    """Nothing for a LOOP.md that names no built-in loop, which may be another project's."""
    stated = stated_loops(sections_of(text), "L3", [])
    for name, loop in stated.items():
        if settings := config.loop(name):
            yield from (
                f"{LOOP_MD}:{loop.line}: {name} {how}" for how in _differences(name, loop, settings, caller)
            )
        elif loop.level != "L0":
            yield f"{LOOP_MD}:{loop.line}: {name} is listed there, but is not in {CONFIG_FILE}"
    for name in config.loops if stated else ():
        if name in BUILT_IN and name != ISSUE_QUEUE and name not in stated:
            yield f"{name} is in {CONFIG_FILE}, but is not listed in {LOOP_MD}"


def _differences(name: str, loop: StatedLoop, settings: Loop, caller: Caller | None) -> Iterator[str]:
    allowed = ["L0"] if loop.level == "L0" else [loop.level, *loop.levels]
    if (loop.levels or loop.level == "L0") and settings.level not in allowed:
        yield f"is at {loop.level} there, but at {settings.level} in {CONFIG_FILE}"
    actual = settings if settings.every or settings.cron else Timing(every=loop_named(name).every)
    asked, kept = (Timing.model_validate(each) for each in (loop.timing, servable(loop.timing, caller)))
    if loop.timing and _meaning(actual) not in (_meaning(asked), _meaning(kept)):
        yield f"runs {describe_timing(asked)} there, but {describe_timing(actual)} in {CONFIG_FILE}"


def _meaning(timing: Timing) -> object:
    if timing.every and timing.every != AUTO:
        return duration(timing.every)
    return timing.every, timing.cron, timing.timezone or "UTC"
