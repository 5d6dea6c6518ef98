"""Run each loop that is due, and take in what its level allows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cache

from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH, replacing
from loopwright.loops.intake import apply_result, with_actions, without_orphans
from loopwright.loops.registry import loop_named
from loopwright.loops.spec import LoopContext, LoopResult
from loopwright.models.findings import Finding, LoopRecord
from loopwright.models.paths import STATE_MD
from loopwright.models.schedules import SCHEDULES
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.models.values import AUTO
from loopwright.policy import levels
from loopwright.policy.schedule import cadence, prompts
from loopwright.policy.schedule.callers import Caller
from loopwright.render import state_md
from loopwright.stages.context import Context, Rules, RunRequest
from loopwright.stages.plan import schedules
from loopwright.stages.publish.reminders import with_reminders
from loopwright.stages.transaction import Transaction
from loopwright.tasks import dismissals, transitions

_USUAL_TICK_GAP = timedelta(minutes=30)

CallerOnDemand = Callable[[], Caller | None]


def run_loops(context: Context, request: RunRequest, rules: Rules, transaction: Transaction) -> None:
    """Run the due loops and schedules. A loop that cannot read its facts stops no other."""
    context.forge.facts.forget()
    before, now = transaction.state, context.clock()
    caller = cache(lambda: schedules.read_caller(context.forge.mirror, rules.commit))
    if context.mode.keeps_results:
        transaction.state = _without_silent_loops(before, rules)
    transaction.state, reminders = prompts.reminded(transaction.state, now)
    transaction.events += [f"Reminder: {each.title}" for each in reminders]
    notices = _apply_state_md(context, rules, transaction)
    for name in request.loops(rules.config):
        try:
            _run_loop(context, request, rules, name, caller, transaction)
        except LoopError as error:
            transaction.errors.append(error)
    if context.mode.keeps_results and context.mode.runs_tasks:
        transaction.state = without_orphans(transaction.state, rules.config, context.run_at())
    if context.mode.runs_tasks and request.only_loop in (None, SCHEDULES):
        schedules.start_due(context, rules, transaction)
    notices += schedules.cut_prompt(context, rules, transaction.state)
    loops = (loop for loop in rules.config.loops.values() if loop)
    asks_for_times = transaction.state.schedules or any(loop.every or loop.cron for loop in loops)
    if asks_for_times and (cron := caller()):
        notices += schedules.unkept_times(cron, rules, transaction.state, now)
    _record_notices(notices, context, transaction)
    state = dismissals.without_dismissed_tasks(
        dismissals.expire_dismissals(transaction.state, now), context.run
    )
    transaction.state = with_reminders(prompts.keeping_answers(before, state), context)
    if not context.mode.runs_tasks:
        asks = any(not each.is_reminder for each in prompts.live(state, now))
        transaction.events += _prompts_left_out(rules, asks)


def _without_silent_loops(state: State, rules: Rules) -> State:
    """The state without the records of loops that are removed or at L0, which would grow stale."""
    reporting = {name for name in state.loops if (loop := rules.config.loop(name)) and loop.level != "L0"}
    return state.replace(loops={name: loop for name, loop in state.loops.items() if name in reporting})


def _apply_state_md(context: Context, rules: Rules, transaction: Transaction) -> list[Finding]:
    """Act on people's boxes and notes in STATE.md. Returns the answers to notes that make no sense."""
    mirror, now, earlier = context.forge.mirror, context.clock(), transaction.state.dismissals
    commit = rules.commit if rules.config.state_md == "default-branch" else mirror.fetch(STATE_BRANCH)
    content = mirror.read(commit, STATE_MD) if commit else None
    page = state_md.marked((content or b"").decode("utf-8-sig", errors="surrogateescape"))
    state = prompts.cleared(transaction.state, [key for key, line in page.items() if line.checked], now)
    transaction.state, answers = dismissals.apply_marks(state, page, now)
    later = transaction.state.dismissals
    for key, each in later.items():
        if each != earlier.get(key):
            transaction.events.append(f"{each.subject}: {'snoozed' if each.until else 'dismissed'}.")
    transaction.events += [
        f"{each.subject}: no longer dismissed." for k, each in earlier.items() if k not in later
    ]
    return answers


def _record_notices(notices: list[Finding], context: Context, transaction: Transaction) -> None:
    """Store the scheduler's own findings. With none it keeps no record, and so has no heartbeat."""
    loops = {name: loop for name, loop in transaction.state.loops.items() if name != SCHEDULES}
    if notices:
        earlier = transaction.state.loops.get(SCHEDULES) or LoopRecord(last_run=context.clock())
        loops = {SCHEDULES: earlier.replace(findings=notices, dismissed=[]), **loops}
    transaction.state = transaction.state.replace(loops=loops)
    shown = (each for each in notices if each.key not in transaction.state.dismissals)
    transaction.events += [f"{each.name}: {each.title}: {each.why}" for each in shown]


def _prompts_left_out(rules: Rules, has_schedules: bool) -> Iterator[str]:
    names = [name for name, loop in rules.config.loops.items() if loop and loop.is_prompted]
    for name in [*names, SCHEDULES] if has_schedules else names:
        yield f"{name}: not run, because this run only reports. Prompts need loop.yml in Actions."


def _run_loop(
    context: Context,
    request: RunRequest,
    rules: Rules,
    name: str,
    caller: CallerOnDemand,
    transaction: Transaction,
) -> None:
    spec, now, settings = loop_named(name), context.clock(), rules.config.loop(name)
    assert settings
    earlier = transaction.state.loops.get(name)
    chosen = cadence.chosen_by_loop(transaction.state, name, settings)
    is_due = cadence.next_run(settings, spec.every, earlier, now, chosen) == now
    is_woken = (
        (request.woken and name == ISSUE_QUEUE)
        or (request.woken == "issue" and spec.follows_issues and not settings.cron)
        or (request.woken == "ci-or-review" and spec.follows_ci and not settings.cron)
        or cadence.wants_the_next_tick(transaction.state, name)
    )
    if request.on_schedule and not is_woken:
        gap = cron.longest_gap if settings.every == AUTO and (cron := caller()) else _USUAL_TICK_GAP
        if not is_due or cadence.is_resting(settings, earlier, now, gap):
            return
    if settings.is_prompted and not context.mode.runs_tasks:
        return
    # A chained tick carries the issue's number only to keep to it. It approves nothing.
    asked = None
    if request.issue and not request.chain:
        asked = context.forge.facts.ticket(request.issue, approval=f"run-{context.run.id}")
    may_act = settings.level != "L1" and context.mode.runs_tasks
    loop_context = LoopContext(
        name=name,
        settings=spec.settings_of(settings),
        facts=context.forge.facts,
        mirror=context.forge.mirror,
        head=rules.commit,
        state=transaction.state,
        memory=spec.memory.read(earlier.memory if earlier else {}, name),
        now=now,
        since=cadence.period_start(settings, spec.every, earlier, now),
        may_act=may_act,
        acts=may_act and context.mode.keeps_results and not levels.pause_on(transaction.state, name),
        asked=asked,
        is_due=is_due,
        fixing_loops=[key for key, each in rules.config.loops.items() if each and each.level >= "L2"],
    )
    result = _less_dismissed_tasks(spec.run(loop_context), transaction.state)
    if settings.level == "L0":
        transaction.events += [
            f"{name} (L0) would report {found.name}: {found.why}" for found in result.findings
        ]
        transaction.events += [
            f"{name} (L0) would work on {task.name}: {task.title}" for task in result.tasks
        ]
        return
    if context.mode.runs_tasks:
        transaction.state = apply_result(rules.config, loop_context, result, context.run_at())
        for task, pull in result.restored if loop_context.acts else ():
            _restore(context, rules, transaction, transitions.restore(task, pull, context.run_at()))
    if loop_context.acts:
        transaction.state = with_actions(transaction.state, name, result.actions, context.run_at())
    transaction.edits |= replacing(result.files)
    record = _record(loop_context, result, transaction.state)
    transaction.state = dismissals.separate_dismissed(
        transaction.state.replace(loops={**transaction.state.loops, name: record})
    )


def _restore(context: Context, rules: Rules, transaction: Transaction, record: TaskRecord) -> None:
    """Its comments count as read. Nothing tells which were dealt with, and most will have been."""
    updates = context.forge.task_updates([record], rules.commit)[record.task.id]
    transaction.state = transaction.state.with_record(transitions.mark_read(record, updates.read))
    transaction.events.append(
        f"{record.task.name}: its record was lost, and its pull request is followed again."
    )


def _less_dismissed_tasks(result: LoopResult, state: State) -> LoopResult:
    """The result without dismissed tasks, and with a finding for each queued issue among them."""
    held = [task for task in result.tasks if task.id in state.dismissals]
    why = "queued, but not started while it stands under Dismissed."
    told = (
        Finding(key=f"held.{task.id}", rank="high", name=task.name, title=task.title, why=why, url=task.url)
        for task in held
        if task.number and task.id not in state.tasks
    )
    return replace(
        result,
        findings=[*result.findings, *told],
        tasks=[task for task in result.tasks if task.id not in state.dismissals],
        still_wanted={*result.still_wanted, *(task.id for task in held)},
    )


def _record(loop_context: LoopContext, result: LoopResult, after: State) -> LoopRecord:
    findings, memory, earlier = (
        list(result.findings),
        result.memory.as_stored(),
        loop_context.state.loops.get(loop_context.name),
    )
    record = LoopRecord(
        last_run=loop_context.now,
        since=loop_context.since,
        changed=loop_context.now,
        findings=findings,
        memory=memory,
    )
    shown = [each for each in findings if each.key not in after.dismissals]
    # A prompted loop has a new task at every run, whether anything has happened or not.
    has_work = after.tasks != loop_context.state.tasks and not loop_context.settings.is_prompted
    if not earlier or has_work or (earlier.findings, earlier.memory) != (shown, memory):
        return record
    return record.replace(changed=cadence.last_change(earlier))
