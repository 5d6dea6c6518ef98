"""Tell a person that a one-off has come due, or has its answer."""

from datetime import timedelta

from loopwright.errors import LoopError
from loopwright.models.forge_actions import Remind
from loopwright.models.schedules import SCHEDULES, Schedule
from loopwright.models.state import PendingAction, State
from loopwright.policy.schedule import prompts
from loopwright.render.markdown import Markdown
from loopwright.render.pages import page
from loopwright.stages.context import Context
from loopwright.stages.publish import slack

_STILL_NEWS = timedelta(days=1)


def with_reminders(state: State, context: Context) -> State:
    """Record a notification for each one-off that has just ended."""
    run_at, schedules, actions = context.run_at(), [], list(state.actions)
    for each in state.schedules:
        # A change is announced by its pull request.
        is_silent = each.timing or each.notified or each.level == "L2"
        end = None if is_silent else prompts.end_of(state, each, run_at.now)
        is_news = end is not None and run_at.now - end < _STILL_NEWS and context.mode.publishes
        if is_news:
            action = _reminder(state, each)
            actions.append(PendingAction(action=action, loop=SCHEDULES, since=run_at.now, lease=run_at.lease))
        schedules.append(each.replace(notified=True) if is_news else each)
    return state.replace(schedules=schedules, actions=actions)


def _reminder(state: State, schedule: Schedule) -> Remind:
    answered = prompts.last_answer(state, schedule.task_id)
    markdown = page(
        "schedule-due",
        mention=Markdown(f"@{schedule.owner}" if schedule.owner else ""),
        schedule=schedule,
        answer=answered and answered.text,
    )
    return Remind(f"reminder_{schedule.id}", f"Reminder: {schedule.title}", markdown)


def deliver(context: Context, reminder: Remind) -> None:
    """Slack hears even if the forge refuses, but not before a try that will be repeated."""
    refusal = None
    try:
        if not context.forge.is_local:
            context.forge.perform(reminder)
    except LoopError as error:
        if error.is_transient:
            raise
        refusal = error
    slack.post(context, reminder.title, f"{context.forge.name}. {reminder.title}")
    if refusal:
        raise refusal
