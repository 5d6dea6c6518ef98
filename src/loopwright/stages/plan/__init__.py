"""plan: read the repository as it is now, and claim the work that can start, in one state commit."""

from collections.abc import Callable

from loopwright.errors import LoopError
from loopwright.forge.state_branch import Stored, Update, replacing
from loopwright.models.config import Config
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.stages.context import Context, Report, Request, Rules
from loopwright.stages.plan.auto_merge import merge_one
from loopwright.stages.plan.recover import recover
from loopwright.stages.plan.run_loops import survey_loops
from loopwright.stages.plan.sync_pulls import follow
from loopwright.stages.publish import deliver
from loopwright.stages.transaction import Draft
from loopwright.stages.transaction import record as record_state
from loopwright.tasks import claims


def plan(
    context: Context,
    request: Request,
    before_claiming: Callable[[Config, list[Task]], None] = lambda *_: None,
) -> Report:
    """`before_claiming` may raise, to stop a tick whose tasks could not be worked on."""
    if levels.is_disabled(context.environ):
        context.say(event := f"Nothing is done while the variable {levels.DISABLE} is set.")
        return Report(Config(version=1), State(), events=[event])
    rules = context.rules()
    request.loops(rules.config)
    publishes = not (request.dry_run or request.report_only or context.trial)
    if merges := merge_one(context, rules, request.scope) if publishes else []:
        rules = context.rules()
    draft = Draft(State())

    def decide(stored: Stored) -> Update | None:
        nonlocal draft
        draft = _draft(context, request, rules, stored.state)
        claimed = _claimed(context, draft.state)
        if request.dry_run or not _is_worth_a_commit(stored.state, draft):
            return None
        if claimed:
            before_claiming(rules.config, claimed)
        message = f"Claim {', '.join(task.id for task in claimed)}" if claimed else "Triage"
        return Update(
            draft.state, message, context.clock(), draft.entries, draft.patches, replacing(draft.files)
        )

    state = record_state(context, rules.config, decide)
    state, claimed = draft.state if request.dry_run else state, _claimed(context, draft.state)
    verb = "would be started" if request.dry_run else "claimed"
    events = [*merges, *draft.events, *(f"{task.name}: {verb}: {task.title}" for task in claimed)]
    for event in events:
        context.say(event)
    if publishes:
        state, undelivered = deliver(context, rules, state)
        draft.errors += undelivered + _perform(context, draft)
    task_ids = [] if request.dry_run else [task.id for task in claimed]
    return Report(rules.config, state, task_ids, events, draft.errors)


def _claimed(context: Context, state: State) -> list[Task]:
    return [r.task for r in state.tasks.values() if r.claim and r.claim.lease.run == context.run]


def _is_worth_a_commit(old: State, draft: Draft) -> bool:
    """Of the times at which loops ran, only the day matters: that gives one heartbeat a day.

    When a loop could not look, the others' findings are written, but never an empty report.
    """

    def essence(state: State) -> object:
        loops = {
            name: (budget.day_of(loop.last_run), loop.findings, loop.memory)
            for name, loop in state.loops.items()
            if loop.findings or draft.deeds or not draft.errors
        }
        return state.replace(loops={}), loops

    return essence(old) != essence(draft.state)


def _draft(context: Context, request: Request, rules: Rules, state: State) -> Draft:
    if request.report_only:
        survey_loops(context, request, rules, draft := Draft(state))
        return draft
    draft = Draft(state.replace(pause_label=context.forge.pause_label()))
    recover(context, rules, draft)
    survey_loops(context, request, rules, draft)
    follow(context, rules, draft)
    _claim(context, request, rules, draft)
    return draft


def _claim(context: Context, request: Request, rules: Rules, draft: Draft) -> None:
    config, moment = rules.config, context.moment()
    ready = claims.ready(draft.state, request.scope, context.run)
    obstacles = {}
    for position, record in enumerate(ready):
        if obstacle := claims.obstacle(draft.state, config, record, moment.now):
            obstacles[obstacle] = f"Tasks wait, because {obstacle}."
        elif isinstance(start := _start(context, rules, record), str):
            draft.state = draft.state.with_record(moment.move(record, "blocked", start))
            draft.events.append(f"{record.task.name}: {start}")
        else:
            sharers = min(len(ready) - position, config.parallel)
            claim = claims.new_claim(draft.state, config, record.task, start, moment, sharers)
            trying = record.replace(claim=claim.replace(trial=True))
            draft.state = draft.state.with_record(
                trying if context.trial else moment.move(record, "working", claim=claim)
            )
    draft.events += obstacles.values() or filter(None, [_pause_event(draft.state)])


def _pause_event(state: State) -> str | None:
    pause = levels.pause_on(state, "")
    return pause and f"Nothing is started or published, because {pause}."


def _start(context: Context, rules: Rules, record: TaskRecord) -> claims.Start | str:
    """Where an attempt would start, or why it cannot."""
    task, mirror = record.task, context.forge.mirror
    base = mirror.tip(task.target) if task.target else rules.commit
    if not base:
        return f"The branch `{task.target}` is gone."
    onto = mirror.tip(task.branch) if task.kind == "change" else None
    if task.theirs and not onto:
        return f"The branch `{task.branch}` is gone."
    is_known = record.open_pull or task.theirs or (record.pull and record.pull.commit == onto)
    if onto and not is_known:
        return f"The branch `{task.branch}` already exists, and is left alone. Merge or delete it."
    return claims.Start(rules.commit, base, onto)


def _perform(context: Context, draft: Draft) -> list[LoopError]:
    errors = []
    for deed in draft.deeds:
        try:
            context.forge.perform(deed)
        except LoopError as error:
            errors.append(error)
    return errors
