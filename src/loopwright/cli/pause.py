"""loopwright pause."""

import click

from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.operations.pause import pause
from loopwright.policy.levels import resume_command


@click.command()
@click.argument("loop", required=False)
@click.option("--reason", default="Paused at the terminal.", help="Shown in STATE.md.")
@repo_option
def command(loop: str | None, reason: str, repo: str | None) -> None:
    """Stop all loops, or one, from starting, publishing and merging anything."""
    with at_the_terminal(find_repository(repo)) as context:
        name = pause(context, loop, reason)
    say(f"Paused. Work in flight is kept, and not published until `{resume_command(name)}`.")
