"""Bring the forge up to date with the records that this run owes it: pull requests, labels and comments."""

from loopwright.documents.config import Config
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.state import Intent, State, TaskRecord
from loopwright.errors import LoopError
from loopwright.render.pages import page
from loopwright.stages.context import Context
from loopwright.stages.recording import record as record_state
from loopwright.state.store import Stored, Update, patch_path


def deliver(context: Context, config: Config, state: State) -> tuple[State, list[LoopError]]:
    """What fails stays owed, and a later tick takes it over. One task's failure stops no other."""
    owed = [
        record for record in state.tasks.values() if record.delivery and record.delivery.run == context.run
    ]
    progress: list[tuple[TaskRecord, TaskRecord, list[LedgerEntry]]] = []
    errors = []
    for before in owed:
        record, entries = before, list[LedgerEntry]()
        try:
            if record.intent:
                record, entries = _publish(context, record, record.intent)
            context.forge.announce(
                record, page("turn", record=record, apply_command=context.apply_command(record.task.id))
            )
            record = record.but(delivery=None)
        except LoopError as error:
            errors.append(error)
        if record != before:
            progress.append((before, record, entries))

    def decide(stored: Stored) -> Update | None:
        current = [step for step in progress if stored.state.tasks.get(step[0].task.id) == step[0]]
        if not current:
            return None
        state = stored.state.but(tasks=stored.state.tasks | {after.task.id: after for _, after, _ in current})
        message = f"Deliver {', '.join(after.task.id for _, after, _ in current)}"
        return Update(
            state, message, context.clock(), [entry for *_, entries in current for entry in entries]
        )

    return record_state(context, config, decide) if progress else state, errors


def _publish(context: Context, record: TaskRecord, intent: Intent) -> tuple[TaskRecord, list[LedgerEntry]]:
    forge, task, moment = context.forge, record.task, context.moment()
    tip = forge.mirror.tip(task.branch)
    ours = tip is None or (record.pull is not None and tip == record.pull.commit)
    if tip != intent.commit and not (
        ours and forge.push_work(task.branch, _rebuilt(context, record, intent), tip)
    ):
        note = f"`{task.branch}` holds commits that the loop did not push. Merge or delete that branch."
        context.say(f"{task.name}: {note}")
        return moment.move(record, "blocked", note, intent=None), []
    pull = forge.open_pull(task, intent)
    context.say(f"{task.name}: published as {task.branch} ({intent.verdict}): {pull.url}")
    note = f"The evidence is: {intent.verdict}."
    published = moment.move(record, "review", note, intent=None, pull=pull, patch_kept=False)
    return published, [moment.entry(task, "published", commit=pull.commit, pull=pull.url, base=intent.base)]


def _rebuilt(context: Context, record: TaskRecord, intent: Intent) -> str:
    """The intent's commit, which may have been made on a runner that is gone."""
    mirror, path = context.forge.mirror, patch_path(record.task.id)
    if not mirror.has(intent.commit):
        mirror.fetch_commit(intent.base)
        patch = context.store.file(context.store.read(), path) or b""
        if (
            mirror.commit(mirror.apply(intent.base, patch), intent.base, intent.message, intent.at)
            != intent.commit
        ):
            raise LoopError(
                f"{path} is not the patch that was checked.", "Revert the commit that changed it."
            )
    return intent.commit
