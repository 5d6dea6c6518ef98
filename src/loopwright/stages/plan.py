"""plan: read the repository as it is now, and claim the work that can start, in one state commit."""

from collections.abc import Callable
from dataclasses import dataclass, field

from loopwright.documents.config import Config, duration
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.state import Lease, LoopRecord, State
from loopwright.loops.registry import loop_named
from loopwright.loops.survey import Look
from loopwright.policy import budget, claims, lifecycle, schedule
from loopwright.stages.closing import close
from loopwright.stages.context import Context, Rules
from loopwright.stages.delivery import deliver
from loopwright.stages.recording import record as record_state
from loopwright.stages.tick import Report, Request
from loopwright.state.store import Stored, Update


@dataclass
class _Draft:
    state: State
    entries: list[LedgerEntry] = field(default_factory=list)
    patches: dict[str, bytes] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)


def plan(
    context: Context, request: Request, before_claiming: Callable[[Config], None] = lambda _: None
) -> Report:
    """`before_claiming` may raise, to stop a tick whose tasks could not be worked on."""
    rules = context.rules()
    draft = _Draft(State())

    def decide(stored: Stored) -> Update | None:
        nonlocal draft
        draft = _draft(context, request, rules, stored.state)
        claimed = _claimed(context, draft.state)
        if request.dry_run or not _is_worth_a_commit(stored.state, draft.state):
            return None
        if claimed:
            before_claiming(rules.config)
        message = f"Claim {', '.join(claimed)}" if claimed else "Triage"
        return Update(draft.state, message, context.clock(), draft.entries, draft.patches)

    record_state(context, rules.config, decide)
    state, claimed = draft.state, _claimed(context, draft.state)
    verb = "would be started" if request.dry_run else "claimed"
    events = draft.events + [
        f"{state.tasks[key].task.name}: {verb}: {state.tasks[key].task.title}" for key in claimed
    ]
    if claims.ready(state, request.scope(rules.config), context.run):
        events.append(f"Other tasks wait, because {claims.obstacle(state, rules.config, context.clock())}.")
    for event in events:
        context.say(event)
    if request.dry_run or request.report_only or context.trial:
        return Report(rules.config, state, [] if request.dry_run else claimed, events)
    state, errors = deliver(context, rules.config, state)
    return Report(rules.config, state, claimed, events, errors)


def _claimed(context: Context, state: State) -> list[str]:
    return [
        key for key, record in state.tasks.items() if record.claim and record.claim.lease.run == context.run
    ]


def _is_worth_a_commit(old: State, new: State) -> bool:
    """Of the times at which loops ran, only the day matters: that gives one heartbeat a day."""

    def essence(state: State) -> object:
        loops = {name: (budget.day_of(loop.last_run), loop.findings) for name, loop in state.loops.items()}
        return state.tasks, state.spend, loops

    return essence(old) != essence(new)


def _draft(context: Context, request: Request, rules: Rules, state: State) -> _Draft:
    config = rules.config
    draft = _Draft(
        state.but(loops={name: loop for name, loop in state.loops.items() if name in config.loops})
    )
    if not request.report_only:
        _recover(context, rules, draft)
        _follow_pulls(context, rules, draft)
    for name in request.loops(config):
        _survey(context, request, config, name, draft)
    scope, trial = request.scope(config), context.trial is not None
    draft.state = claims.claim_tasks(draft.state, config, scope, context.moment(), rules.commit, trial)
    return draft


def _recover(context: Context, rules: Rules, draft: _Draft) -> None:
    """Take over what runs that have ended left unfinished."""
    moment = context.moment()
    ended: dict[tuple[str, int], bool] = {}

    def is_dead(lease: Lease) -> bool:
        run = lease.run
        if (run.id, run.attempt) not in ended:
            superseded = run.id == moment.run.id and run.attempt < moment.run.attempt
            ended[run.id, run.attempt] = run != moment.run and (
                superseded or not context.forge.is_running(run)
            )
        return lease.deadline < moment.now or ended[run.id, run.attempt]

    for task_id, record in draft.state.tasks.items():
        if record.claim and is_dead(record.claim.lease):
            saved = context.forge.saved_artifacts(
                record.claim.lease.run, task_id, context.artifacts / "recovered"
            )
            closed = close(context, rules, draft.state, record, record.claim, saved, cancelled=False)
            draft.state = closed.state
            draft.entries.append(closed.entry)
            draft.patches |= {task_id: closed.patch} if closed.patch else {}
            draft.events.append(
                f"{record.task.name}: recovered from a run that ended early: {closed.entry.outcome}."
            )
        elif record.delivery and is_dead(record.delivery):
            draft.state = draft.state.with_record(record.but(delivery=moment.lease))


def _follow_pulls(context: Context, rules: Rules, draft: _Draft) -> None:
    moment = context.moment()
    for record in draft.state.tasks.values():
        if record.status != "review" or not record.pull or lifecycle.is_busy(record):
            continue
        ending = context.forge.pull_state(record.task, record.pull, rules.commit)
        if ending != "open":
            draft.state = draft.state.with_record(lifecycle.follow_pull(record, ending, moment))
            draft.entries.append(
                moment.entry(record.task, ending, commit=record.pull.commit, pull=record.pull.url)
            )
            draft.events.append(f"{record.task.name}: its pull request was {ending}.")


def _survey(context: Context, request: Request, config: Config, name: str, draft: _Draft) -> None:
    loop, module, moment = config.loop(name), loop_named(name), context.moment()
    assert loop
    earlier, every = draft.state.loops.get(name), duration(loop.every or module.EVERY)
    if request.on_schedule and not schedule.is_due(earlier, every, moment.now):
        return
    acts = name in request.scope(config).loops
    # A chained tick carries the issue's number only to keep to it. It approves nothing.
    asked = None
    if request.issue and not request.chain:
        asked = context.forge.ticket(request.issue, approval=f"run-{context.run.id}")
    since = schedule.news_since(earlier, every, moment.now)
    survey = module.survey(
        Look(context.forge, draft.state, moment.now, since, acts or loop.level == "L0", asked)
    )
    if loop.level == "L0":
        draft.events += [f"{name} (L0) would report {found.name}: {found.why}" for found in survey.findings]
        draft.events += [f"{name} (L0) would work on {task.name}: {task.title}" for task in survey.tasks]
        return
    state = draft.state
    if not request.report_only:
        state = lifecycle.take_in(
            lifecycle.withdraw(state, name, survey.still_wanted, moment), survey.tasks, moment
        )
    record = LoopRecord(last_run=moment.now, since=since, findings=list(survey.findings))
    draft.state = state.but(loops={**state.loops, name: record})
