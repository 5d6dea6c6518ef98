"""Start the scheduled prompts that are due, and report cadences that cannot be kept."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from loopwright.errors import LoopError
from loopwright.loops.briefing import branches_named, briefing
from loopwright.loops.prompted import must_wait, task_text
from loopwright.loops.slash_commands import expanded
from loopwright.models.findings import Finding
from loopwright.models.schedules import SCHEDULES, Schedule
from loopwright.models.state import State
from loopwright.models.tasks import Task
from loopwright.models.values import AUTO
from loopwright.policy.schedule import prompts
from loopwright.policy.schedule.cadence import CHOOSE_A_DELAY, describe_timing
from loopwright.policy.schedule.callers import WORKFLOWS, Caller, caller_in, shortfalls
from loopwright.stages.context import Context, Rules
from loopwright.stages.plan.default_prompt import default_prompt
from loopwright.stages.transaction import Transaction
from loopwright.tasks import transitions
from loopwright.tasks.phase import is_free
from loopwright.tasks.queue import take_in
from loopwright.workspace.git import Git

_RECURS = "This is asked {}. Set `finished` only when there is no reason to ask it ever again."
_ONCE = "A maintainer set this as a reminder. If it asks nothing of you, answer with the reminder itself."


def without_ended_tasks(state: State, context: Context) -> State:
    """The state without the tasks of ended schedules. Answers and running tasks are kept.

    So is an open pull request, which is followed to its end, and a change while its schedule is shown.
    """
    known = {each.task_id for each in state.schedules}
    live = {each.task_id for each in prompts.live(state, context.clock())}
    for task_id, record in state.tasks.items():
        has_result = record.answer or (record.task.kind == "change" and record.status != "queued")
        is_wanted = record.open_pull or task_id in (known if has_result else live)
        if record.task.loop == SCHEDULES and not is_wanted and is_free(record, context.run):
            state = transitions.remove(state, task_id)
    return state


def start_due(context: Context, rules: Rules, transaction: Transaction) -> None:
    """Queue the schedules that are due. They keep their own time, even in a run that ignores cadences."""
    run_at = context.run_at()
    transaction.state = without_ended_tasks(transaction.state, context)
    for schedule in prompts.live(transaction.state, run_at.now):
        due = prompts.due_of(transaction.state, schedule)
        if not due or due > run_at.now or must_wait(transaction.state, SCHEDULES, schedule.task_id):
            continue
        try:
            typed = schedule.prompt or default_prompt(context, rules.commit).text
            prompt = expanded(context.forge.mirror, rules.commit, typed)
            facts = briefing(
                context.forge.facts, transaction.state, branches_named(context.forge.mirror, prompt)
            )
            task = _task(schedule, prompt, facts, run_at.now)
        except LoopError as error:
            transaction.errors.append(
                LoopError(
                    f"Schedule {schedule.id}: {error.cause}", error.fix, is_transient=error.is_transient
                )
            )
            continue
        started = prompts.started(schedule, run_at.now)
        schedules = [started if each == schedule else each for each in transaction.state.schedules]
        transaction.state = take_in(transaction.state.replace(schedules=schedules), [task], run_at)


def _task(schedule: Schedule, prompt: str, facts: str, now: datetime) -> Task:
    occasion = _RECURS.format(describe_timing(schedule.timing)) if schedule.timing else _ONCE
    if schedule.timing and schedule.timing.every == AUTO:
        occasion += f" {CHOOSE_A_DELAY}"
    is_a_change = schedule.level == "L2"
    return Task(
        id=schedule.task_id,
        loop=SCHEDULES,
        title=schedule.title,
        body=task_text(prompt if is_a_change else f"{occasion}\n\n{prompt}", facts, now),
        kind="change" if is_a_change else "report",
        approved_by="loopwright schedule",
        approval=now.isoformat(),
    )


def cut_prompt(context: Context, rules: Rules, state: State) -> Iterator[Finding]:
    """A finding for as long as a schedule uses a loop.md that is too long."""
    if all(each.prompt for each in prompts.live(state, context.clock())):
        return
    # A file that cannot be read is reported when its schedule is due.
    with suppress(LoopError):
        if notice := default_prompt(context, rules.commit).notice:
            yield Finding(key="prompt.cut", rank="watch", name=SCHEDULES, title="A prompt is cut", why=notice)


def read_caller(git: Git, commit: str) -> Caller | None:
    """The cron that serves the loops, as the commit has it."""
    paths = (path for path in git.names(commit, WORKFLOWS) if path.endswith((".yml", ".yaml")))
    contents = ((path, git.read(commit, path) or b"") for path in paths if path.count("/") == 2)
    return caller_in((path, content) for path, content in contents if b"loopwright" in content.lower())


def unkept_times(caller: Caller, rules: Rules, state: State, now: datetime) -> Iterator[Finding]:
    """Each loop and schedule that asks for more than the caller's cron can give."""
    asking = [(name, rules.config.loops[name], why) for name, why in shortfalls(rules.config, caller).items()]
    recurring = ((each.task_id, each.timing) for each in prompts.live(state, now))
    for name, timing, why in (*asking, *((n, t, caller.shortfall(t)) for n, t in recurring if t)):
        if timing and why:
            yield Finding(
                key=f"cadence.{name}",
                rank="watch",
                name=name,
                title=f"asks to run {describe_timing(timing)}",
                why=f"{why}. Change one of the two.",
            )
