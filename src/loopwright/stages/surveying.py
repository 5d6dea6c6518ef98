"""Let each due loop look at the facts, and take in what its level allows."""

from loopwright.documents.findings import LoopRecord
from loopwright.documents.loops import Loop
from loopwright.documents.values import duration
from loopwright.errors import LoopError
from loopwright.loops.registry import loop_named
from loopwright.loops.survey import Look, Survey
from loopwright.policy import autonomy, lifecycle, schedule, steering
from loopwright.stages.context import Context, Rules
from loopwright.stages.tick import Draft, Request


def survey_loops(context: Context, request: Request, rules: Rules, draft: Draft) -> None:
    """A loop that cannot read its facts stops no other."""
    config = rules.config
    draft.state = draft.state.but(
        loops={name: loop for name, loop in draft.state.loops.items() if name in config.loops}
    )
    for name in request.loops(config):
        settings = config.loop(name)
        assert settings
        try:
            _survey(context, request, rules, name, settings, draft)
        except LoopError as error:
            draft.errors.append(error)


def _survey(
    context: Context, request: Request, rules: Rules, name: str, settings: Loop, draft: Draft
) -> None:
    module, now = loop_named(name), context.clock()
    earlier, every = draft.state.loops.get(name), duration(settings.every or module.EVERY)
    is_forced = not request.on_schedule or (request.woken and name == "issue-queue")
    if not is_forced and not schedule.is_due(earlier, every, now):
        return
    # A chained tick carries the issue's number only to keep to it. It approves nothing.
    asked = None
    if request.issue and not request.chain:
        asked = context.forge.facts.ticket(request.issue, approval=f"run-{context.run.id}")
    may_act = settings.level != "L1" and not request.report_only
    since, memory = schedule.news_since(earlier, every, now), earlier.memory if earlier else {}
    look = Look(
        name,
        settings,
        context.forge.facts,
        context.forge.mirror,
        rules.commit,
        draft.state,
        memory,
        now,
        since,
        may_act,
        asked,
    )
    survey = module.survey(look)
    if settings.level == "L0":
        draft.events += [f"{name} (L0) would report {found.name}: {found.why}" for found in survey.findings]
        draft.events += [f"{name} (L0) would work on {task.name}: {task.title}" for task in survey.tasks]
        return
    if not request.report_only:
        _take_in(context, look, survey, draft)
    record = LoopRecord(last_run=now, since=since, findings=list(survey.findings), memory=dict(survey.memory))
    draft.state = draft.state.but(loops={**draft.state.loops, name: record})


def _take_in(context: Context, look: Look, survey: Survey, draft: Draft) -> None:
    moment = context.moment()
    wanted = {*survey.still_wanted, *(task.id for task in survey.tasks)}
    state = lifecycle.withdraw(draft.state, look.name, wanted, moment)
    state = lifecycle.take_in(
        state, (task for task in survey.tasks if look.may_act or task.kind == "report"), moment
    )
    if look.may_act and not autonomy.pause_on(state, look.name):
        draft.deeds += survey.deeds
        for task_id, remark in survey.nudges.items():
            if (record := state.tasks.get(task_id)) and lifecycle.is_free(record, moment.run):
                state = state.with_record(steering.nudge(record, remark, moment))
    draft.state = state
