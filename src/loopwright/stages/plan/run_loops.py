"""Let each due loop look at the facts, and take in what its level allows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cache

from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH
from loopwright.loops.intake import taken_in, without_orphans
from loopwright.loops.registry import loop_named
from loopwright.loops.spec import Look, Survey
from loopwright.models.findings import Finding, LoopRecord
from loopwright.models.paths import STATE_MD
from loopwright.models.schedules import SCHEDULES
from loopwright.models.state import State
from loopwright.models.values import AUTO
from loopwright.policy import levels
from loopwright.policy.schedule import cadence, prompts
from loopwright.policy.schedule.callers import Caller
from loopwright.render import state_md
from loopwright.stages.context import Context, Request, Rules
from loopwright.stages.plan import schedules
from loopwright.stages.transaction import Draft
from loopwright.tasks import dismissals

_USUAL_TICK_GAP = timedelta(minutes=30)

CallerOnDemand = Callable[[], Caller | None]


def survey_loops(context: Context, request: Request, rules: Rules, draft: Draft) -> None:
    """A loop that cannot read its facts stops no other."""
    context.forge.facts.forget()
    before, now = draft.state, context.clock()
    caller = cache(lambda: schedules.read_caller(context.forge.mirror, rules.commit))
    if not context.trial:
        draft.state = _without_silent_loops(before, rules)
    draft.state, reminders = prompts.reminded(draft.state, now)
    draft.events += [f"Reminder: {each.title}" for each in reminders]
    notices = _heed_page(context, rules, draft)
    for name in request.loops(rules.config):
        try:
            _survey(context, request, rules, name, caller, draft)
        except LoopError as error:
            draft.errors.append(error)
    if not (context.trial or request.report_only):
        draft.state = without_orphans(draft.state, rules.config, context.moment())
    if not request.report_only and request.only_loop in (None, SCHEDULES):
        schedules.start_due(context, rules, draft)
    loops = (loop for loop in rules.config.loops.values() if loop)
    asks_for_times = draft.state.schedules or any(loop.every or loop.cron for loop in loops)
    if asks_for_times and (cron := caller()):
        notices += schedules.unkept_times(cron, rules, draft.state, now)
    _post(notices, context, draft)
    state = dismissals.without_dismissed_tasks(dismissals.forgetting(draft.state, now), context.run)
    draft.state = prompts.keeping_answers(before, state)
    if request.report_only:
        asks = any(not each.is_reminder for each in prompts.live(state, now))
        draft.events += _prompts_left_out(rules, asks)


def _without_silent_loops(state: State, rules: Rules) -> State:
    """The findings of one that is removed or at L0 would grow stale, and other loops would defer to them."""
    reporting = {name for name in state.loops if (loop := rules.config.loop(name)) and loop.level != "L0"}
    return state.replace(loops={name: loop for name, loop in state.loops.items() if name in reporting})


def _heed_page(context: Context, rules: Rules, draft: Draft) -> list[Finding]:
    """Act on people's ticks and notes in STATE.md. Returns the answers to notes that make no sense."""
    mirror, now, earlier = context.forge.mirror, context.clock(), draft.state.dismissals
    commit = rules.commit if rules.config.state_md == "default-branch" else mirror.fetch(STATE_BRANCH)
    content = mirror.read(commit, STATE_MD) if commit else None
    page = state_md.marked((content or b"").decode("utf-8-sig", errors="surrogateescape"))
    state = prompts.cleared(draft.state, [key for key, line in page.items() if line.ticked], now)
    draft.state, answers = dismissals.heed(state, page, now)
    later = draft.state.dismissals
    for key, each in later.items():
        if each != earlier.get(key):
            draft.events.append(f"{each.subject}: {'snoozed' if each.until else 'dismissed'}.")
    draft.events += [f"{each.subject}: no longer dismissed." for k, each in earlier.items() if k not in later]
    return answers


def _post(notices: list[Finding], context: Context, draft: Draft) -> None:
    """The scheduler's own findings. With none it keeps no record, and so has no heartbeat."""
    loops = {name: loop for name, loop in draft.state.loops.items() if name != SCHEDULES}
    if notices:
        earlier = draft.state.loops.get(SCHEDULES) or LoopRecord(last_run=context.clock())
        loops = {SCHEDULES: earlier.replace(findings=notices, dismissed=[]), **loops}
    draft.state = draft.state.replace(loops=loops)
    shown = (each for each in notices if each.key not in draft.state.dismissals)
    draft.events += [f"{each.name}: {each.title}: {each.why}" for each in shown]


def _prompts_left_out(rules: Rules, has_schedules: bool) -> Iterator[str]:
    names = [name for name, loop in rules.config.loops.items() if loop and loop.is_prompted]
    for name in [*names, SCHEDULES] if has_schedules else names:
        yield f"{name}: not run, because this run only reports. Prompts need loop.yml in Actions."


def _survey(
    context: Context, request: Request, rules: Rules, name: str, caller: CallerOnDemand, draft: Draft
) -> None:
    module, now, settings = loop_named(name), context.clock(), rules.config.loop(name)
    assert settings
    earlier = draft.state.loops.get(name)
    is_due = cadence.next_run(settings, module.EVERY, earlier, now) == now
    is_woken = (request.woken and name == "issue-queue") or cadence.wants_the_next_tick(draft.state, name)
    if request.on_schedule and not is_woken:
        gap = cron.longest_gap if settings.every == AUTO and (cron := caller()) else _USUAL_TICK_GAP
        if not is_due or cadence.is_resting(settings, earlier, now, gap):
            return
    if settings.is_prompted and request.report_only:
        return
    # A chained tick carries the issue's number only to keep to it. It approves nothing.
    asked = None
    if request.issue and not request.chain:
        asked = context.forge.facts.ticket(request.issue, approval=f"run-{context.run.id}")
    may_act = settings.level != "L1" and not request.report_only
    look = Look(
        name=name,
        settings=settings,
        facts=context.forge.facts,
        mirror=context.forge.mirror,
        head=rules.commit,
        state=draft.state,
        memory=earlier.memory if earlier else {},
        now=now,
        since=cadence.news_since(settings, module.EVERY, earlier, now),
        may_act=may_act,
        acts=may_act and not context.trial and not levels.pause_on(draft.state, name),
        asked=asked,
        is_due=is_due,
    )
    survey = _less_dismissed_tasks(module.survey(look), draft.state)
    if settings.level == "L0":
        draft.events += [f"{name} (L0) would report {found.name}: {found.why}" for found in survey.findings]
        draft.events += [f"{name} (L0) would work on {task.name}: {task.title}" for task in survey.tasks]
        return
    if not request.report_only:
        draft.state = taken_in(rules.config, look, survey, context.moment())
    draft.deeds += survey.deeds if look.acts else ()
    draft.files |= survey.files
    record = _record(look, survey, draft.state)
    draft.state = dismissals.sorted_out(draft.state.replace(loops={**draft.state.loops, name: record}))


def _less_dismissed_tasks(survey: Survey, state: State) -> Survey:
    """Whoever has queued an issue is told why nothing happens."""
    held = [task for task in survey.tasks if task.id in state.dismissals]
    why = "queued, but not started while it stands under Dismissed."
    told = (
        Finding(key=f"held.{task.id}", rank="high", name=task.name, title=task.title, why=why, url=task.url)
        for task in held
        if task.number and task.id not in state.tasks
    )
    return replace(
        survey,
        findings=[*survey.findings, *told],
        tasks=[task for task in survey.tasks if task.id not in state.dismissals],
        still_wanted={*survey.still_wanted, *(task.id for task in held)},
    )


def _record(look: Look, survey: Survey, after: State) -> LoopRecord:
    findings, memory, earlier = list(survey.findings), dict(survey.memory), look.state.loops.get(look.name)
    record = LoopRecord(
        last_run=look.now, since=look.since, changed=look.now, findings=findings, memory=memory
    )
    shown = [each for each in findings if each.key not in after.dismissals]
    # A prompted loop has a new task at every run, whether anything has happened or not.
    has_work = after.tasks != look.state.tasks and not look.settings.is_prompted
    if not earlier or has_work or (earlier.findings, earlier.memory) != (shown, memory):
        return record
    return record.replace(changed=cadence.last_change(earlier))
