"""loopwright prove."""

import os
from pathlib import Path

import click

from loopwright.cli import say
from loopwright.cli.support.repository import config_option
from loopwright.forge.clone import Clone
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.proof.branch import prove_branch
from loopwright.text.console import as_json_text


@click.command()
@click.option("--base", metavar="REV", required=True, help="The branch that the change is for.")
@click.option("--head", metavar="REV", default="HEAD", help="The commit to prove.")
@config_option("Use this configuration instead of the base's loop.yaml.")
@click.option("--json", "_as_json", is_flag=True, help="Print JSON, which it always does.")
def command(base: str, head: str, config: Config | None, _as_json: bool) -> int:
    """Show, by running the tests, what a change does."""
    clone = Clone.around(Path.cwd())
    base, head = clone.commit_of(base), clone.commit_of(head)
    config = config or load_config(clone.git.read(base, CONFIG_FILE))
    evidence = prove_branch(clone.git, base, head, os.environ, config, say)
    click.echo(as_json_text(evidence.model_dump()))
    return 0 if evidence.verdict == "proven" else 2
