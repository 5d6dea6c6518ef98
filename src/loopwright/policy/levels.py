"""How much each loop may do now: its level, less what a pause takes away."""

from collections.abc import Mapping

from loopwright.models.config import Config
from loopwright.models.state import ALL_LOOPS, State
from loopwright.models.tasks import Task

DISABLE = "LOOPWRIGHT_DISABLE"
PAUSE_LABEL = "loop-pause-all"


def is_disabled(environ: Mapping[str, str]) -> bool:
    """Whatever is not plainly "no" stops the loop."""
    return environ.get(DISABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def pause_on(state: State, loop: str) -> str | None:
    """Why the loop may start and publish nothing, with how to resume."""
    if state.pause_label:
        return f"all loops are paused while {state.pause_label} has the label `{PAUSE_LABEL}`"
    for name in (ALL_LOOPS, loop):
        if (pause := state.pauses.get(name)) and not pause.merging_only:
            subject = "all loops are" if name == ALL_LOOPS else f"{name} is"
            return f"{subject} paused until `{resume_command(name)}`"
    return None


def resume_command(loop: str) -> str:
    return "loopwright resume" if loop == ALL_LOOPS else f"loopwright resume {loop}"


def hold_on(state: State, config: Config, task: Task) -> str | None:
    """Why nothing may be done about the task for now."""
    loop = config.loop(task.loop)
    needed = "L1" if task.kind == "report" else "L2"
    if not loop or loop.level < needed:
        return f"{task.loop} is not at {needed} in loop.yaml"
    return pause_on(state, task.loop)


def may_merge(state: State, config: Config, name: str) -> bool:
    loop = config.loop(name)
    return bool(loop and loop.level == "L3") and not pause_on(state, name) and name not in state.pauses
