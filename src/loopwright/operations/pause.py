"""The kill switch."""

from collections.abc import Callable
from contextlib import suppress

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.config import Config
from loopwright.models.state import ALL_LOOPS, Pause, State
from loopwright.policy import levels
from loopwright.stages.context import Context
from loopwright.stages.transaction import commit_state
from loopwright.tasks import transitions
from loopwright.tasks.goals import is_a_stopped_goal


def pause(context: Context, loop: str | None, reason: str) -> str:
    """Pause one loop, or all. Returns the name under which it is paused."""
    name = loop or ALL_LOOPS
    if name != ALL_LOOPS and not (config := context.rules().config).loop(name):
        known = config.loops
        raise LoopError(
            f"There is no loop `{name}` in loop.yaml.", f"Name one of {', '.join(known)}, or none."
        )
    paused = Pause(at=context.clock(), reason=reason)
    _change(context, f"Pause {name}", lambda state: state.replace(pauses={**state.pauses, name: paused}))
    return name


def resume(context: Context, loop: str | None) -> list[str]:
    """Lift a pause, a wait after an error, and a goal's stop. Returns what was lifted and what holds."""
    name = loop or ALL_LOOPS

    def resumed(state: State) -> State:
        for record in state.tasks.values():
            if record.task.loop == name and is_a_stopped_goal(record):
                queued = transitions.approve_again(record, record.task, context.run_at())
                # No run elsewhere could tell that this command has ended, and so take a delivery over.
                state = state.with_record(transitions.mark_delivered(queued, None))
        return state.replace(
            pauses={key: pause for key, pause in state.pauses.items() if key != name},
            troubles=[each for each in state.troubles if name not in (ALL_LOOPS, each.loop)],
        )

    before = context.store.read().state
    state = _change(context, f"Resume {name}", resumed)
    lines = ["Resumed." if resumed(before) != before else f"There was no pause on {name}."]
    lines += [
        f"Still held: {key}, until `{levels.resume_command(key)}`. {p.reason}"
        for key, p in state.pauses.items()
    ]
    if issue := context.forge.pause_label():
        lines.append(f"Still held: everything, while {issue} has the label `{levels.PAUSE_LABEL}`.")
    return lines


def _change(context: Context, message: str, change: Callable[[State], State]) -> State:
    def decide(stored: Stored) -> StateUpdate | None:
        state = change(stored.state)
        return StateUpdate(state, message, context.clock()) if state != stored.state else None

    # The switch must work even when loop.yaml is what is wrong.
    config: Config | None = None
    with suppress(LoopError):
        config = context.rules().config
    return commit_state(context, config, decide) if config else context.store.update(decide)
