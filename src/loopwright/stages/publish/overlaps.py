"""Tell reviewers which of the loop's open pull requests change the same files."""

from loopwright.models.state import State, TaskRecord
from loopwright.render.pages import page
from loopwright.stages.context import Context


def shared_files(state: State, task_id: str) -> dict[str, list[str]]:
    """The files that a task's open pull request shares with each other one."""
    files = {key: pull.account.files for key, record in state.tasks.items() if (pull := record.open_pull)}
    own = set(files.pop(task_id, ()))
    return {key: shared for key, theirs in files.items() if (shared := sorted(own.intersection(theirs)))}


def note_overlaps(context: Context, state: State, published: TaskRecord) -> None:
    others = shared_files(state, published.task.id)
    for task_id in [published.task.id, *others] if others else ():
        overlaps = [(state.tasks[key], paths) for key, paths in shared_files(state, task_id).items()]
        if pull := state.tasks[task_id].open_pull:
            context.forge.note_on_pull(pull, "overlap", page("overlap", overlaps=overlaps))
