"""loopwright status."""

from dataclasses import asdict

import click

from loopwright.cli import complain
from loopwright.cli._person import onlooker, repo_flag, show
from loopwright.cli._place import find_place, json_option, repo_option
from loopwright.forge.local import LocalForge
from loopwright.render.console import as_json_text
from loopwright.render.standing import screen
from loopwright.stages.recording import STATE_MD
from loopwright.stages.standing import standing


@click.command()
@repo_option
@json_option
def command(repo: str | None, as_json: bool) -> int:
    """Whose turn it is on what, what is spent, and when each loop runs next. Changes nothing."""
    context = onlooker(find_place(repo))
    found, errors = standing(context, repo_flag(repo))
    if as_json:
        click.echo(as_json_text(asdict(found), indent=2))
    else:
        is_at_hand = found.urgent_findings and context.rules().config.state_md == "default-branch"
        show("\n".join(screen(found, STATE_MD if is_at_hand else context.forge.show_command(STATE_MD))))
        if isinstance(context.forge, LocalForge):
            show("In a local repository, loops run when you start `loopwright run`.")
    for error in errors:
        complain(error)
    return 1 if errors else 0
