"""plan: read the repository as it is now, and claim the work that can start, in one state commit."""

from collections.abc import Callable

from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.config import Config
from loopwright.models.state import State
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.stages.context import Context, Rules, RunReport, RunRequest
from loopwright.stages.plan.auto_merge import merge_one
from loopwright.stages.plan.claim import claim_ready, claimed_by
from loopwright.stages.plan.commands import read_commands
from loopwright.stages.plan.recover import recover
from loopwright.stages.plan.run_loops import run_loops
from loopwright.stages.plan.sync_pulls import sync_pulls
from loopwright.stages.publish import publish
from loopwright.stages.publish.actions import perform_actions
from loopwright.stages.transaction import Transaction, commit_state


def plan(
    context: Context,
    request: RunRequest,
    before_claiming: Callable[[Config, list[Task]], None] = lambda *_: None,
) -> RunReport:
    """Run the stage. `before_claiming` may raise, to stop a tick whose tasks could not be worked on."""
    mode = context.mode
    if levels.is_disabled(context.environ):
        context.say(event := f"Nothing is done while the variable {levels.DISABLE} is set.")
        return RunReport(Config(version=1), State(), events=[event])
    rules = context.rules()
    request.require_known_loop(rules.config)
    merges = merge_one(context, rules, request.scope) if mode.publishes else []
    if merges:
        rules = context.rules()
    transaction = Transaction(State())

    def decide(stored: Stored) -> StateUpdate | None:
        nonlocal transaction
        transaction = decide_tick(context, request, rules, stored.state)
        claimed = [record.task for record in claimed_by(context.run, transaction.state)]
        if not mode.saves or not _is_worth_a_commit(stored.state, transaction):
            return None
        if claimed:
            before_claiming(rules.config, claimed)
        message = f"Claim {', '.join(task.id for task in claimed)}" if claimed else "Triage"
        return transaction.as_update(message, context.clock())

    committed = commit_state(context, rules.config, decide)
    state = committed if mode.saves else transaction.state
    claimed = [record.task for record in claimed_by(context.run, transaction.state)]
    verb = "claimed" if mode.saves else "would be started"
    events = [*merges, *transaction.events, *(f"{task.name}: {verb}: {task.title}" for task in claimed)]
    for event in events:
        context.say(event)
    if mode.publishes:
        state, errors = publish(context, rules, state)
        state, unperformed = perform_actions(context, rules, state)
        transaction.errors += errors + unperformed
    task_ids = [task.id for task in claimed] if mode.saves else []
    return RunReport(rules.config, state, task_ids, events, transaction.errors)


def decide_tick(context: Context, request: RunRequest, rules: Rules, state: State) -> Transaction:
    """All that plan would change, starting from `state`. Nothing is written."""
    if not context.mode.runs_tasks:
        transaction = Transaction(state)
        run_loops(context, request, rules, transaction)
        return transaction
    transaction = Transaction(state.replace(pause_label=context.forge.pause_label()))
    recover(context, rules, transaction)
    run_loops(context, request, rules, transaction)
    # A session of Claude Code has no way to pay for a reading.
    if not request.external:
        read_commands(context, rules, transaction)
    sync_pulls(context, rules, transaction, may_read=not request.external)
    claim_ready(context, request, rules, transaction)
    return transaction


def _is_worth_a_commit(old: State, transaction: Transaction) -> bool:
    """Whether anything changed. Only the day of a loop's run counts, which gives one heartbeat a day.

    When a loop could not read its facts, the others' findings are written, but never an empty report.
    """

    def essence(state: State) -> object:
        loops = {
            name: (budget.day_of(loop.last_run), loop.findings, loop.memory)
            for name, loop in state.loops.items()
            if loop.findings or state.actions or not transaction.errors
        }
        return state.replace(loops={}), loops

    return essence(old) != essence(transaction.state)
