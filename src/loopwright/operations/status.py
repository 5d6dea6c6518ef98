"""Gather what `status` shows."""

from collections.abc import Iterator
from datetime import datetime

from loopwright.errors import LoopError
from loopwright.loops.builtin.issue_queue import NAME as QUEUE
from loopwright.loops.registry import loop_named
from loopwright.models.config import Config
from loopwright.models.findings import Finding
from loopwright.models.state import State, TaskRecord
from loopwright.operations.preview import preview
from loopwright.policy import budget, levels
from loopwright.policy.schedule import cadence
from loopwright.render.status_screen import LoopTime, Spend, StatusReport, TaskLine
from loopwright.stages.context import Context
from loopwright.tasks import claims

_ORDER = ("review", "blocked", "working", "queued")


def status_report(context: Context, flags: str) -> tuple[StatusReport, list[LoopError]]:
    """`flags` are what a suggested command needs in order to act on this repository."""
    rules, stored, now = context.rules(), context.store.read().state, context.clock()
    transaction = preview(context, rules, stored)
    state, config = transaction.state, rules.config
    records = [record for record in state.tasks.values() if record.status != "done"]
    records.sort(key=lambda record: (_ORDER.index(record.status), record.task.priority, record.since))
    turns = [task_line(context, state, config, record, flags) for record in records]
    turns += map(_not_taken_up, state.loops[QUEUE].findings if QUEUE in state.loops else ())
    others = (found for name, loop in state.loops.items() if name != QUEUE for found in loop.findings)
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
    about = (task.id, task.name, task.title, record.status)
    url = pull.url if pull else task.url
    look = f"loopwright review {task.number or task.id}{flags}" if task.kind == "change" else None
    if record.status == "blocked":
        return TaskLine(*about, "you", f"Blocked: {record.note}", look, url)
    if record.status != "review" or not pull:
        return TaskLine(*about, "loop", _next_step(context, state, config, record), url=url)
    if pull.merge_due or (levels.may_merge(state, config, task.loop) and not pull.missing):
        return TaskLine(*about, "loop", "to be merged by the next run", url=url)
    name = f"#{pull.number}" if pull.number else task.branch
    by_hand = f", {len(pull.account.human_checks)} to check by hand" if pull.account.human_checks else ""
    held = f" Not merged by the loop, because {'; '.join(pull.missing)}." if pull.missing else ""
    return TaskLine(*about, "you", f"Review {name} ({pull.account.verdict}{by_hand}).{held}", look, url)


def _next_step(context: Context, state: State, config: Config, record: TaskRecord) -> str:
    if record.status == "done":
        return record.note
    if record.claim:
        if not context.forge.is_running(record.claim.lease.run):
            return "its run died, and the next run picks it up"
        return f"working since {record.claim.at:%H:%M} UTC"
    if record.intent:
        hold = levels.hold_on(state, config, record.task)
        return f"checked, and not published because {hold}" if hold else "checked, and to be published"
    obstacle = claims.obstacle(state, config, record, context.clock())
    queued = f"queued for round {record.round}" if record.round > 1 else "queued"
    return (
        f"{queued}, and waits because {obstacle}" if obstacle else f"{queued}, and starts with the next run"
    )


def _not_taken_up(found: Finding) -> TaskLine:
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
    for name, pause in state.pauses.items():
        what = f"merging by {name}" if pause.merging_only else name
        since = f"since {pause.at:%Y-%m-%d}. {pause.reason[:150]}"
        yield f"Paused: {what}, {since} To go on: {levels.resume_command(name)}{flags}"


def _times(state: State, config: Config, now: datetime) -> Iterator[LoopTime]:
    for name in config.loops:
        settings = config.loop(name)
        assert settings
        due = cadence.next_run(settings, loop_named(name).EVERY, state.loops.get(name), now)
        yield LoopTime(name, settings.level, None if levels.pause_on(state, name) else due)
