"""loopwright optimize."""

from pathlib import Path

import click

from loopwright.analysis.lessons import FEWEST_ATTEMPTS, FEWEST_FAILURES
from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.operations.optimize import applied_to, optimize
from loopwright.stages.context import Context
from loopwright.text.console import as_json_text, for_log
from loopwright.workspace.changes import changes_between


@click.command()
@click.option("--apply", "file", metavar="FILE", help="Write this proposal's changes to your working tree.")
@repo_option
@json_option
def command(file: str | None, repo: str | None, as_json: bool) -> None:
    """Propose changes to the prompts, against the three commonest causes of failure."""
    with at_the_terminal(find_repository(repo)) as context:
        if file:
            written = _apply(context, file)
            click.echo(as_json_text({"written": written}) if as_json else "\n".join(written))
            say("Read them, then commit them to the default branch.")
            return
        files = optimize(context)
    path = next(iter(files or {}), None)
    if files is None:
        say(f"No proposal: it takes {FEWEST_ATTEMPTS} attempts, and {FEWEST_FAILURES} failures of one cause.")
    elif not path:
        say("No proposal: the failures share nothing that a prompt could fix.")
    text = files[path].decode() if files and path else ""
    click.echo(as_json_text({"proposal": path, "text": text}) if as_json else for_log(text), nl=as_json)


def _apply(context: Context, file: str) -> list[str]:
    git, head, root = context.forge.mirror, context.rules().commit, Clone.around(Path.cwd()).root
    tree = applied_to(context.store, head, file)
    paths = [change.path for change in changes_between(git, head, tree)]
    for path in paths:
        present = (root / path).read_bytes().split() if (root / path).exists() else []
        if present not in ((git.read(each, path) or b"").split() for each in (head, tree)):
            raise LoopError(
                f"Your {path} differs from the default branch's.", "Commit or remove your changes to it."
            )
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(git.read(tree, path) or b"")
    return paths
