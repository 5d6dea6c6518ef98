"""loopwright gate."""

import json
from pathlib import Path
from typing import get_args

import click

from loopwright.cli import in_actions, say
from loopwright.documents.gate import GATE_FILE, Action, Change, Gate
from loopwright.documents.load import load_gate
from loopwright.forge.clone import Clone
from loopwright.policy.credentials import Secrets
from loopwright.policy.gate import decide
from loopwright.policy.globs import normal_path
from loopwright.render.console import annotation
from loopwright.workspace.changes import changes_between


@click.group()
def command() -> None:
    """Judge changes by gate.yaml."""


@command.command()
@click.option("--action", type=click.Choice(get_args(Action)), required=True, help="What is to be done.")
@click.option("--paths", metavar="A,B", help="Judge these paths.")
@click.option(
    "--base", metavar="REV", help="Judge what changed since the merge base, by this commit's policy."
)
@click.option("--head", metavar="REV", default="HEAD", help="The commit to judge, with --base.")
@click.option(
    "--gate-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this policy instead.",
)
@click.option("--json", "_as_json", is_flag=True, help="Print JSON, which it always does.")
def check(
    action: Action, paths: str | None, base: str | None, head: str, gate_file: Path | None, _as_json: bool
) -> int:
    """Say whether changes may go ahead without a person."""
    if (paths is None) == (base is None):
        raise click.UsageError("Give either --paths or --base.")
    gate = _from_file(gate_file) if gate_file else None
    if base is None:
        changes = [Change(normal_path(path.strip())) for path in (paths or "").split(",") if path.strip()]
        gate = gate or _from_file(Path(GATE_FILE))
    else:
        clone = Clone.around(Path.cwd())
        base, head = clone.commit_of(base), clone.commit_of(head)
        changes = changes_between(clone.git, clone.git.word("merge-base", base, head), head, Secrets())
        gate = gate or load_gate(clone.git.read(base, GATE_FILE), warn=say)
    decision = decide(gate, action, changes)
    click.echo(json.dumps(decision.model_dump()).replace("##[", "#\\u0023["))
    if in_actions() and not decision.allowed:
        click.echo(annotation("error", decision.reason, decision.matched_paths[0]), err=True)
    return 0 if decision.allowed else 2


def _from_file(path: Path) -> Gate:
    return load_gate(path.read_bytes(), str(path), say) if path.exists() else load_gate(None)
