"""loopwright status."""

from dataclasses import asdict

import click

from loopwright.cli import complain
from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.terminal import read_only_context, repo_flag, show
from loopwright.models.paths import STATE_MD
from loopwright.operations.status import status_report
from loopwright.render.status_screen import screen
from loopwright.text.console import as_json_text


@click.command()
@repo_option
@json_option
def command(repo: str | None, as_json: bool) -> int:
    """Whose turn it is on what, what is spent, and when each loop runs next. Changes nothing."""
    context = read_only_context(find_repository(repo))
    found, errors = status_report(context, repo_flag(repo))
    if as_json:
        click.echo(as_json_text(asdict(found), indent=2))
    else:
        is_at_hand = found.urgent_findings and context.rules().config.state_md == "default-branch"
        show("\n".join(screen(found, STATE_MD if is_at_hand else context.forge.show_command(STATE_MD))))
        if context.forge.is_local:
            show("In a local repository, loops run when you start `loopwright run`.")
    for error in errors:
        complain(error)
    return 1 if errors else 0
