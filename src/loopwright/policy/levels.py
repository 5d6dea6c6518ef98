"""How much each loop may do now: its level, less what a pause takes away."""

from collections.abc import Mapping

from loopwright.models.config import Config
from loopwright.models.reasons import Reason, WaitCode
from loopwright.models.state import ALL_LOOPS, State
from loopwright.models.tasks import Task

DISABLE = "LOOPWRIGHT_DISABLE"
PAUSE_LABEL = "loop-pause-all"


def is_disabled(environ: Mapping[str, str]) -> bool:
    """Whether the kill switch's variable is set. Any value but a plain "no" counts."""
    return environ.get(DISABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def pause_on(state: State, loop: str) -> Reason[WaitCode] | None:
    """Why the loop may start and publish nothing, with how to resume."""
    if state.pause_label:
        return WaitCode.PAUSED_BY_LABEL.reason(issue=state.pause_label, label=PAUSE_LABEL)
    paused = {name for name, pause in state.pauses.items() if not pause.merging_only}
    if ALL_LOOPS in paused:
        return WaitCode.ALL_PAUSED.reason(command=resume_command(ALL_LOOPS))
    return WaitCode.LOOP_PAUSED.reason(loop=loop, command=resume_command(loop)) if loop in paused else None


def resume_command(loop: str) -> str:
    return "loopwright resume" if loop == ALL_LOOPS else f"loopwright resume {loop}"


def hold_on(state: State, config: Config, task: Task) -> Reason[WaitCode] | None:
    """Why nothing may be done about the task for now."""
    loop = config.loop(task.loop)
    needed = "L1" if task.only_reports else "L2"
    if not loop or loop.level < needed:
        return WaitCode.LEVEL_TOO_LOW.reason(loop=task.loop, level=needed)
    return pause_on(state, task.loop)


def may_merge(state: State, config: Config, name: str) -> bool:
    loop = config.loop(name)
    return bool(loop and loop.level == "L3") and not pause_on(state, name) and name not in state.pauses
