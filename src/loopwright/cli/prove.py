"""loopwright prove."""

import os
from pathlib import Path

import click

from loopwright.cli import say
from loopwright.documents.load import load_config
from loopwright.forge.clone import Clone
from loopwright.proof.branch import prove_branch
from loopwright.render.console import as_json_text


@click.command()
@click.option("--base", metavar="REV", required=True, help="The branch that the change is for.")
@click.option("--head", metavar="REV", default="HEAD", help="The commit to prove.")
@click.option(
    "--config",
    "trial_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this configuration instead of the base's loop.yaml.",
)
@click.option("--json", "_as_json", is_flag=True, help="Print JSON, which it always does.")
def command(base: str, head: str, trial_file: Path | None, _as_json: bool) -> int:
    """Show, by running the tests, what a change does."""
    clone = Clone.around(Path.cwd())
    trial = load_config(trial_file.read_bytes(), str(trial_file)) if trial_file else None
    evidence = prove_branch(clone.git, clone.commit_of(base), clone.commit_of(head), os.environ, trial, say)
    click.echo(as_json_text(evidence.model_dump()))
    return 0 if evidence.verdict == "proven" else 2
