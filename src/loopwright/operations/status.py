"""Gather what `status` shows."""

from collections.abc import Iterator
from datetime import datetime

from loopwright.errors import LoopError
from loopwright.loops.registry import loop_named
from loopwright.models.config import Config
from loopwright.models.findings import Finding
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.operations.preview import preview
from loopwright.policy import budget, levels
from loopwright.policy.schedule import cadence
from loopwright.render.status_screen import LoopTime, Spend, StatusReport, TaskLine
from loopwright.render.task_status import task_status
from loopwright.render.trouble import trouble_text
from loopwright.stages.context import Context

_ORDER = ("review", "blocked", "working", "queued")


def status_report(context: Context, flags: str) -> tuple[StatusReport, list[LoopError]]:
    """Gather the status. `flags` are what a suggested command needs in order to act on this repository."""
    rules, stored, now = context.rules(), context.store.read().state, context.clock()
    transaction = preview(context, rules, stored)
    state, config = transaction.state, rules.config
    records = [record for record in state.tasks.values() if record.status != "done"]
    records.sort(key=lambda record: (_ORDER.index(record.status), record.task.priority, record.since))
    turns = [task_line(context, state, config, record, flags) for record in records]
    turns += map(_not_queued, state.loops[ISSUE_QUEUE].findings if ISSUE_QUEUE in state.loops else ())
    others = (found for name, loop in state.loops.items() if name != ISSUE_QUEUE for found in loop.findings)
    today, caps = budget.day_of(now), config.budget
    spend = {
        key: Spend(budget.booked(state, period).usd, budget.reserved(state, period).usd, cap)
        for key, period, cap in (("day", today, caps.day_usd), ("month", today[:7], caps.month_usd))
    }
    return StatusReport(
        repository=context.forge.name,
        at=now,
        pauses=list(_pauses(context, state, flags)),
        tasks=turns,
        urgent_findings=sum(found.rank == "high" for found in others),
        spend=spend,
        loops=list(_times(state.replace(loops=stored.loops), config, now)),
    ), transaction.errors


def task_line(context: Context, state: State, config: Config, record: TaskRecord, flags: str) -> TaskLine:
    task, pull = record.task, record.open_pull
    is_run_dead = bool(record.claim and not context.forge.is_running(record.claim.lease.run))
    status = task_status(state, config, record, context.clock(), is_run_dead)
    command = review_command(record, status.waiting_on, flags)
    url = pull.url if pull else task.url
    return TaskLine(
        task.id, task.name, task.title, record.status, status.waiting_on, status.sentence, command, url
    )


def review_command(record: TaskRecord, waiting_on: str, flags: str) -> str | None:
    task = record.task
    can_review = waiting_on == "you" and task.kind == "change"
    return f"loopwright review {task.number or task.id}{flags}" if can_review else None


def _not_queued(found: Finding) -> TaskLine:
    status = "blocked" if found.rank == "high" else "queued"
    why = found.why[:1].upper() + found.why[1:]
    return TaskLine(
        found.key.removeprefix("queue-"), found.name, found.title, status, "you", why, url=found.url
    )


def _pauses(context: Context, state: State, flags: str) -> Iterator[str]:
    if levels.is_disabled(context.environ):
        yield f"Paused: nothing runs here while {levels.DISABLE} is set."
    if state.pause_label:
        yield f"Paused: all loops, while {state.pause_label} has the label `{levels.PAUSE_LABEL}`."
    for trouble in state.troubles:
        if trouble.until:
            yield from (trouble_text(trouble), f"Error: {trouble.cause}", f"Fix: {trouble.fix}")
    for name, pause in state.pauses.items():
        what = f"merging by {name}" if pause.merging_only else name
        since = f"since {pause.at:%Y-%m-%d}. {pause.reason[:150]}"
        yield f"Paused: {what}, {since} To go on: {levels.resume_command(name)}{flags}"


def _times(state: State, config: Config, now: datetime) -> Iterator[LoopTime]:
    for name in config.loops:
        settings = config.loop(name)
        assert settings
        chosen = cadence.chosen_by_loop(state, name, settings)
        due = cadence.next_run(settings, loop_named(name).every, state.loops.get(name), now, chosen)
        yield LoopTime(name, settings.level, None if levels.pause_on(state, name) else due)
