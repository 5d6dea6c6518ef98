"""loopwright resume."""

import click

from loopwright.cli import say
from loopwright.cli._place import find_place, repo_option
from loopwright.cli._ticks import at_the_terminal
from loopwright.stages.switching import resume


@click.command()
@click.argument("loop", required=False)
@repo_option
def command(loop: str | None, repo: str | None) -> None:
    """Lift the pause on all loops, or on one. A loop's own pause is lifted only by its name."""
    with at_the_terminal(find_place(repo)) as context:
        for line in resume(context, loop):
            say(line)
