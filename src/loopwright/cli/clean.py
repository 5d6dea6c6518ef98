"""loopwright clean."""

import click

from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.operations.clean import leftovers
from loopwright.text.console import as_json_text, for_log


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list them.")
@repo_option
@json_option
def command(dry_run: bool, repo: str | None, as_json: bool) -> None:
    """Remove leftovers: finished runs' files, abandoned checkouts, and branches of ended pull requests."""
    repository = find_repository(repo)
    with at_the_terminal(repository) as context:
        found = list(leftovers(context, repository.forge.runs))
        for leftover in () if dry_run else found:
            leftover.remove()
    names = [leftover.name for leftover in found]
    lines = [f"{'Would remove' if dry_run else 'Removed'} {name}" for name in names] or [
        "Nothing is left over."
    ]
    click.echo(
        as_json_text({"leftovers": names, "removed": not dry_run}) if as_json else for_log("\n".join(lines))
    )
