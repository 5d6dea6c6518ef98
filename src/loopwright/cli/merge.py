"""loopwright merge."""

from pathlib import Path

import click

from loopwright.cli import complain, say
from loopwright.cli.support.repository import Repository, find_repository, json_option, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.cli.support.terminal import show
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.operations.merge import clean_up, has_open_feedback, is_merged, refusal
from loopwright.operations.preview import record_named
from loopwright.text.console import as_json_text


@click.command()
@click.argument("name", metavar="N")
@click.option("--despite-ci", is_flag=True, help="Merge it although a CI check fails.")
@repo_option
@json_option
def command(name: str, despite_ci: bool, repo: str | None, as_json: bool) -> int:
    """Merge N if its head is what was verified, clean up, and bring your own branch forward."""
    repository = find_repository(repo)
    forge = repository.forge
    with at_the_terminal(repository) as context:
        state = context.store.read().state
        record = record_named(state, name, forge.is_local)
        task, branch = record.task, record.task.target or forge.default_branch()
        updates = forge.task_updates([record], context.rules().commit)[task.id]
        was_merged = is_merged(record, updates)
        has_feedback = has_open_feedback(state, context.rules().config, record, updates)
        if reason := None if was_merged else refusal(record, updates, branch, has_feedback, despite_ci):
            say(f"{task.name} is not merged: {reason}.")
            if as_json:
                click.echo(as_json_text({"id": task.id, "merged": False, "reason": reason}, indent=2))
            return 2
        if not was_merged:
            assert record.pull
            forge.merge(task, record.pull)
        (say if as_json else show)(
            f"{task.name} {'was already' if was_merged else 'is'} merged into {branch}."
        )
        is_clean, errors = clean_up(context, task.id)
    is_forward, local = _bring_forward(repository, branch)
    if as_json:
        data = {"id": task.id, "merged": True, "cleaned_up": is_clean, "brought_forward": is_forward}
        click.echo(as_json_text({**data, "local": local}, indent=2))
    else:
        show(f"{'Cleaned up.' if is_clean else 'The next run finishes cleaning up.'} {local}")
    for error in errors:
        complain(error)
    return 1 if errors else 0


def _bring_forward(repository: Repository, branch: str) -> tuple[bool, str]:
    forge, done = repository.forge, f"Your {branch} is up to date."
    if forge.is_local:
        return True, done
    try:
        clone = repository.clone or Clone.around(Path.cwd())
    except LoopError:
        clone = None
    remote = clone.remote_for(forge.name) if clone else None
    if not clone or not (remote or repository.clone):
        return False, f"This folder is not a clone of {forge.name}, so no local branch is moved."
    try:
        commit = forge.mirror.fetch(branch)
        assert commit
        clone.fast_forward(branch, commit, forge.mirror, remote)
    except LoopError as error:
        return False, f"{error.cause} Pull when you are ready."
    return True, done
