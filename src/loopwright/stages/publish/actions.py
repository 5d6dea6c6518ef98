"""Carry out the reruns, labels, comments and reactions that are on record, until each is done."""

from collections.abc import Sequence
from datetime import timedelta

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.forge_actions import Remind
from loopwright.models.state import PendingAction, State
from loopwright.policy import levels
from loopwright.stages.context import Context, Rules
from loopwright.stages.publish import reminders
from loopwright.stages.transaction import commit_state

LIFETIME = timedelta(days=1)
"""After this long, the facts behind an action are too old to act on."""


def is_action_held(state: State, pending: PendingAction) -> bool:
    return not isinstance(pending.action, Remind) and bool(levels.pause_on(state, pending.loop))


def perform_actions(context: Context, rules: Rules, state: State) -> tuple[State, list[LoopError]]:
    """Try each action that this run holds. One that fails for the moment stays, for a later tick."""
    ended, errors = [], []
    for pending in state.actions:
        if pending.lease.run != context.run or is_action_held(state, pending):
            continue
        loop, age = rules.config.loop(pending.loop), context.clock() - pending.since
        try:
            if isinstance(pending.action, Remind):
                reminders.deliver(context, pending.action)
            elif loop and loop.level >= "L2" and age < LIFETIME:
                context.forge.perform(pending.action)
            else:
                context.say(
                    f"{pending.loop}: a rerun, label or comment of {pending.since:%Y-%m-%d} is dropped."
                )
        except LoopError as error:
            errors.append(error)
            if error.is_transient:
                continue
        ended.append(pending)
    try:
        return _forget(context, rules, ended) if ended else state, errors
    except LoopError as error:
        return state, [*errors, error]


def _forget(context: Context, rules: Rules, ended: Sequence[PendingAction]) -> State:
    def decide(stored: Stored) -> StateUpdate:
        left = [each for each in stored.state.actions if each not in ended]
        return StateUpdate(stored.state.replace(actions=left), "Record what was done", context.clock())

    return commit_state(context, rules.config, decide)
