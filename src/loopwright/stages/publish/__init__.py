"""Bring the forge up to date with the records that this run owes it: pull requests, labels and comments."""

from contextlib import suppress
from dataclasses import dataclass, field

from loopwright.errors import LoopError, PatchError
from loopwright.forge.state_branch import StateUpdate, Stored, patch_path
from loopwright.loops.builtin.pr_babysitter import is_still_opted_in
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Publication
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import gate, levels
from loopwright.render.pages import page
from loopwright.stages.context import Context, Rules
from loopwright.stages.publish.slack import notify, turn_of
from loopwright.stages.transaction import commit_state
from loopwright.tasks import feedback, lifecycle
from loopwright.workspace.task_changes import authored_changes, fetch_start

_CHANGES_A_WORKFLOW = "to create or update workflow"


@dataclass
class _Progress:
    before: TaskRecord
    after: TaskRecord
    entries: list[LedgerEntry] = field(default_factory=list)


def deliver(context: Context, rules: Rules, state: State) -> tuple[State, list[LoopError]]:
    """What fails stays owed, and a later tick takes it over. One task's failure stops no other."""
    progress, errors = [], []
    for record in list(state.tasks.values()):
        if not record.delivery or record.delivery.run != context.run:
            continue
        if record.intent and (hold := levels.hold_on(state, rules.config, record.task)):
            context.say(f"{record.task.name}: kept and not published, because {hold}.")
            continue
        progress.append(step := _Progress(record, record))
        try:
            _deliver(context, rules, state, step)
        except LoopError as error:
            errors.append(error)
        state = state.with_record(step.after)
    try:
        return _record(context, rules, state, progress), errors
    except LoopError as error:
        return state, [*errors, error]


def _record(context: Context, rules: Rules, shown: State, progress: list[_Progress]) -> State:
    """`shown` is the state that the forge has been brought up to."""
    recorded: list[_Progress] = []

    def decide(stored: Stored) -> StateUpdate | None:
        tasks = stored.state.tasks
        recorded[:] = [
            step for step in progress if tasks.get(step.before.task.id) == step.before != step.after
        ]
        if not recorded:
            return None
        after = {step.after.task.id: step.after for step in recorded}
        state = stored.state.replace(tasks=tasks | after)
        for key, record in after.items():
            # Another run has published meanwhile, so a note is still owed.
            if _overlaps(state, key).keys() - _overlaps(shown, key).keys():
                state = state.with_record(record.replace(delivery=context.run_at().lease))
        entries = [entry for step in recorded for entry in step.entries]
        return StateUpdate(state, f"Deliver {', '.join(after)}", context.clock(), entries)

    if all(step.after == step.before for step in progress):
        return shown
    state = commit_state(context, rules.config, decide)
    for step in recorded:
        if step.after.told != step.before.told:
            notify(context, step.after)
    return state


def _deliver(context: Context, rules: Rules, state: State, step: _Progress) -> None:
    forge, task = context.forge, step.before.task
    if step.before.intent:
        _publish(context, rules, step.before.intent, step)
    if not (record := step.after).delivery:
        return
    if record.status == "review":
        _note_overlaps(context, state.with_record(record), record)
    if record.status == "done" and record.pull and not record.open_pull and not task.theirs:
        # A branch that cannot be deleted now is left for `loopwright clean`.
        with suppress(LoopError):
            forge.push_work(task.branch, None, record.pull.commit)
    if task.kind == "change":
        command, is_out_of_rounds = context.apply_command(task.id), feedback.is_out_of_rounds(record)
        forge.announce(
            record, page("turn", record=record, apply_command=command, is_out_of_rounds=is_out_of_rounds)
        )
    step.after = record.replace(delivery=None, told=turn_of(record) or record.told)


def _publish(context: Context, rules: Rules, intent: Publication, step: _Progress) -> None:
    forge, record, run_at = context.forge, step.before, context.run_at()
    task = record.task
    tip = forge.mirror.tip(task.branch)
    updates = forge.task_updates([record], rules.commit)[task.id]
    if updates.pull and updates.pull.state != "open":
        note = f"Its pull request was {updates.pull.state} meanwhile."
        ended = run_at.move(record, "review", note, intent=None, patch_kept=False)
        # It is nobody's turn: the next tick ends the task.
        step.after = ended.replace(delivery=None)
        return
    if updates.is_withdrawn and not record.open_pull and not tip:
        step.after = lifecycle.withdrawn(record, run_at)
        return
    is_pushed = tip == intent.commit or (
        tip not in (None, intent.onto) and forge.mirror.holds(task.branch, intent.commit)
    )
    if task.theirs and not is_pushed and not is_still_opted_in(forge.facts, task.theirs):
        context.say(f"{task.name}: nothing is pushed, because it was closed or unlabelled meanwhile.")
        step.after = lifecycle.withdrawn(record, run_at)
        return
    is_to_push = not is_pushed and tip == intent.onto
    refusal = _gate_refusal(context, rules, task, intent) if is_to_push else None
    if obstacle := refusal or _lost_base(context, record):
        step.after = _blocked(context, record, obstacle)
        return
    try:
        if is_to_push:
            is_pushed = forge.push_work(task.branch, _rebuilt(context, task.id, intent), tip)
    except LoopError as error:
        if _CHANGES_A_WORKFLOW not in error.cause:
            raise
        step.after = _refused_for_a_workflow(context, record, intent)
        context.say(f"{task.name}: {step.after.note}")
        return
    if not is_pushed:
        note = f"Someone else changed `{task.branch}` meanwhile, and their commits are left alone."
        step.after = _blocked(context, record, note)
        return
    pull = forge.open_pull(record, intent)
    context.say(f"{task.name}: published on {task.branch} ({intent.account.verdict}): {pull.url}")
    if task.theirs:
        step.after = run_at.move(record, "done", "A commit was added.", intent=None, patch_kept=False)
    else:
        refreshes = record.open_pull.refreshes if record.open_pull else 0
        pull = pull.replace(approval=task.approval, round=record.round, refreshes=refreshes)
        step.after = run_at.move(record, "review", intent=None, pull=pull, patch_kept=False)
    about = {"commit": pull.commit, "pull": pull.url, "base": intent.base, "verdict": intent.account.verdict}
    step.entries.append(run_at.entry(task, "published", round=record.round, **about))


def _blocked(context: Context, record: TaskRecord, note: str) -> TaskRecord:
    context.say(f"{record.task.name}: {note}")
    return context.run_at().move(record, "blocked", note, intent=None)


def _lost_base(context: Context, record: TaskRecord) -> str | None:
    """GitHub would refuse to open its pull request, at every tick."""
    task = record.task
    if task.target and not (task.theirs or record.open_pull or context.forge.mirror.tip(task.target)):
        return f"The branch `{task.target}` is gone."
    return None


def _gate_refusal(context: Context, rules: Rules, task: Task, intent: Publication) -> str | None:
    """A kept patch can wait for days, and a pause is just when people tighten the gate."""
    mirror, commit = context.forge.mirror, _rebuilt(context, task.id, intent)
    fetch_start(mirror, intent)
    changes = authored_changes(mirror, task, intent, commit, context.secrets(rules.config))
    decision = gate.decide(rules.gate, "commit", changes)
    return None if decision.allowed else f"The gate now refuses the patch. {decision.reason}"


def _refused_for_a_workflow(context: Context, record: TaskRecord, intent: Publication) -> TaskRecord:
    """No patch touches a workflow, but GitHub takes an older base's for a change, and always will."""
    forge, run_at = context.forge, context.run_at()
    if forge.mirror.tip(record.task.target or forge.default_branch()) != intent.base:
        note = "A workflow changed on its base meanwhile, so the patch is proven again there."
        return run_at.move(record, "queued", note, intent=None, step="reprove")
    note = "GitHub refused the push, because it brings along a workflow that the token may not write."
    return run_at.move(record, "blocked", note, intent=None)


def _rebuilt(context: Context, task_id: str, intent: Publication) -> str:
    """The intent's commit, which may have been made on a runner that is gone."""
    mirror, path = context.forge.mirror, patch_path(task_id)
    if not mirror.has(intent.commit):
        for commit in (intent.base, *intent.parents):
            mirror.fetch_commit(commit)
        tree = None
        with suppress(PatchError):
            tree = mirror.apply(intent.base, context.store.file(context.store.read(), path) or b"")
        if not tree or mirror.commit(tree, intent.parents, intent.message, intent.at) != intent.commit:
            raise LoopError(
                f"{path} is not the patch that was checked.", "Revert the commit that changed it."
            )
    return intent.commit


def _overlaps(state: State, task_id: str) -> dict[str, list[str]]:
    """The files that a task's open pull request shares with each other one."""
    files = {key: pull.account.files for key, record in state.tasks.items() if (pull := record.open_pull)}
    own = set(files.pop(task_id, ()))
    return {key: shared for key, theirs in files.items() if (shared := sorted(own.intersection(theirs)))}


def _note_overlaps(context: Context, state: State, published: TaskRecord) -> None:
    others = _overlaps(state, published.task.id)
    for task_id in [published.task.id, *others] if others else ():
        overlaps = [(state.tasks[key], paths) for key, paths in _overlaps(state, task_id).items()]
        if pull := state.tasks[task_id].open_pull:
            context.forge.note_on_pull(pull, "overlap", page("overlap", overlaps=overlaps))
