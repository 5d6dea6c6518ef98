"""Add and cancel scheduled prompts."""

import re
import secrets
from datetime import datetime, timedelta
from typing import Literal

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.loops import Timing
from loopwright.models.schedules import LOGIN, Schedule
from loopwright.policy.schedule import prompts
from loopwright.stages.context import Context
from loopwright.stages.plan.schedules import without_ended_tasks
from loopwright.stages.transaction import commit_state

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def add_schedule(
    context: Context,
    prompt: str | None,
    timing: Timing | None,
    due: datetime,
    lifetime: timedelta | None,
    level: Literal["L1", "L2"] = "L1",
) -> Schedule:
    """Store a new schedule. A one-off's lifetime counts from when it is due."""
    now = context.clock()
    expires = (now if timing else due) + lifetime if lifetime else None

    login = "" if timing else context.forge.facts.starter()
    owner = login if re.fullmatch(LOGIN, login) else None

    def decide(stored: Stored) -> StateUpdate:
        taken = {each.id for each in stored.state.schedules}
        ids = iter(lambda: "".join(secrets.choice(_ID_LETTERS) for _ in range(4)), None)
        new_id = next(each for each in ids if each not in taken)
        new = Schedule(
            id=new_id, prompt=prompt, level=level, timing=timing, due=due, expires=expires, owner=owner
        )
        new = prompts.staggered(stored.state, new, now)
        return StateUpdate(prompts.added(stored.state, new, now), f"Schedule {new.id}", now)

    return commit_state(context, context.rules().config, decide).schedules[-1]


def cancel_schedule(context: Context, schedule_id: str) -> None:
    def decide(stored: Stored) -> StateUpdate:
        state = stored.state
        if not (ended := next((each for each in state.schedules if each.id == schedule_id), None)):
            raise LoopError(f"There is no schedule `{schedule_id}`.", "See `loopwright schedule list`.")
        state = without_ended_tasks(
            state.replace(schedules=[e for e in state.schedules if e != ended]), context
        )
        return StateUpdate(prompts.keeping_answers(state, state), f"Cancel {schedule_id}", context.clock())

    commit_state(context, context.rules().config, decide)
