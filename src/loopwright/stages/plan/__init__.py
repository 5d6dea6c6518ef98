"""plan: read the repository as it is now, and claim the work that can start, in one state commit."""

from collections.abc import Callable

from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored, replacing
from loopwright.models.config import Config
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.stages.context import Context, Rules, RunReport, RunRequest
from loopwright.stages.plan.auto_merge import merge_one
from loopwright.stages.plan.recover import recover
from loopwright.stages.plan.run_loops import run_loops
from loopwright.stages.plan.sync_pulls import sync_pulls
from loopwright.stages.publish import deliver
from loopwright.stages.transaction import Transaction, commit_state
from loopwright.tasks import claims


def plan(
    context: Context,
    request: RunRequest,
    before_claiming: Callable[[Config, list[Task]], None] = lambda *_: None,
) -> RunReport:
    """`before_claiming` may raise, to stop a tick whose tasks could not be worked on."""
    if levels.is_disabled(context.environ):
        context.say(event := f"Nothing is done while the variable {levels.DISABLE} is set.")
        return RunReport(Config(version=1), State(), events=[event])
    rules = context.rules()
    request.loops(rules.config)
    publishes = not (request.dry_run or request.report_only or context.trial)
    if merges := merge_one(context, rules, request.scope) if publishes else []:
        rules = context.rules()
    transaction = Transaction(State())

    def decide(stored: Stored) -> StateUpdate | None:
        nonlocal transaction
        transaction = _transaction(context, request, rules, stored.state)
        claimed = _claimed(context, transaction.state)
        if request.dry_run or not _is_worth_a_commit(stored.state, transaction):
            return None
        if claimed:
            before_claiming(rules.config, claimed)
        message = f"Claim {', '.join(task.id for task in claimed)}" if claimed else "Triage"
        return StateUpdate(
            transaction.state,
            message,
            context.clock(),
            transaction.entries,
            transaction.patches,
            replacing(transaction.files),
        )

    state = commit_state(context, rules.config, decide)
    state, claimed = transaction.state if request.dry_run else state, _claimed(context, transaction.state)
    verb = "would be started" if request.dry_run else "claimed"
    events = [*merges, *transaction.events, *(f"{task.name}: {verb}: {task.title}" for task in claimed)]
    for event in events:
        context.say(event)
    if publishes:
        state, undelivered = deliver(context, rules, state)
        transaction.errors += undelivered + _perform(context, transaction)
    task_ids = [] if request.dry_run else [task.id for task in claimed]
    return RunReport(rules.config, state, task_ids, events, transaction.errors)


def _claimed(context: Context, state: State) -> list[Task]:
    return [r.task for r in state.tasks.values() if r.claim and r.claim.lease.run == context.run]


def _is_worth_a_commit(old: State, transaction: Transaction) -> bool:
    """Of the times at which loops ran, only the day matters: that gives one heartbeat a day.

    When a loop could not look, the others' findings are written, but never an empty report.
    """

    def essence(state: State) -> object:
        loops = {
            name: (budget.day_of(loop.last_run), loop.findings, loop.memory)
            for name, loop in state.loops.items()
            if loop.findings or transaction.actions or not transaction.errors
        }
        return state.replace(loops={}), loops

    return essence(old) != essence(transaction.state)


def _transaction(context: Context, request: RunRequest, rules: Rules, state: State) -> Transaction:
    if request.report_only:
        run_loops(context, request, rules, transaction := Transaction(state))
        return transaction
    transaction = Transaction(state.replace(pause_label=context.forge.pause_label()))
    recover(context, rules, transaction)
    run_loops(context, request, rules, transaction)
    sync_pulls(context, rules, transaction)
    _claim(context, request, rules, transaction)
    return transaction


def _claim(context: Context, request: RunRequest, rules: Rules, transaction: Transaction) -> None:
    config, run_at = rules.config, context.run_at()
    ready = claims.ready(transaction.state, request.scope, context.run)
    obstacles = {}
    for position, record in enumerate(ready):
        if obstacle := claims.obstacle(transaction.state, config, record, run_at.now):
            obstacles[obstacle] = f"Tasks wait, because {obstacle}."
        elif isinstance(start := _start(context, rules, record), str):
            transaction.state = transaction.state.with_record(run_at.move(record, "blocked", start))
            transaction.events.append(f"{record.task.name}: {start}")
        else:
            sharers = min(len(ready) - position, config.parallel)
            claim = claims.new_claim(transaction.state, config, record.task, start, run_at, sharers)
            trying = record.replace(claim=claim.replace(trial=True))
            transaction.state = transaction.state.with_record(
                trying if context.trial else run_at.move(record, "working", claim=claim)
            )
    transaction.events += obstacles.values() or filter(None, [_pause_event(transaction.state)])


def _pause_event(state: State) -> str | None:
    pause = levels.pause_on(state, "")
    return pause and f"Nothing is started or published, because {pause}."


def _start(context: Context, rules: Rules, record: TaskRecord) -> claims.StartPoint | str:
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
    return claims.StartPoint(rules.commit, base, onto)


def _perform(context: Context, transaction: Transaction) -> list[LoopError]:
    errors = []
    for action in transaction.actions:
        try:
            context.forge.perform(action)
        except LoopError as error:
            errors.append(error)
    return errors
