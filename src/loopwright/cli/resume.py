"""loopwright resume."""

import click

from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.operations.pause import resume


@click.command()
@click.argument("loop", required=False)
@repo_option
def command(loop: str | None, repo: str | None) -> None:
    """Lift the pause, or the wait after an error, on all loops or one. A loop's own pause needs its name.

    With its name, a goal that has stopped goes on.
    """
    with at_the_terminal(find_repository(repo)) as context:
        for line in resume(context, loop):
            say(line)
