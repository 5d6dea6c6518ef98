"""loopwright gate."""

from collections import Counter
from pathlib import Path
from typing import get_args

import click

from loopwright.cli.support import gate_io
from loopwright.cli.support.files import print_json
from loopwright.forge.clone import Clone
from loopwright.models.gate import Action
from loopwright.operations import gate_history
from loopwright.policy.gate import decision_from, refusals
from loopwright.text.console import for_log

_SUBJECT_WIDTH = 44
_gate_file = click.option(
    "--gate-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this policy instead.",
)


@click.group()
def command() -> None:
    """Judge changes by gate.yaml."""


@command.command()
@click.option("--action", type=click.Choice(get_args(Action)), required=True, help="What is to be done.")
@click.option("--paths", metavar="A,B", help="Judge these paths.")
@click.option(
    "--base", metavar="REV", help="Judge what changed since the merge base, by this commit's policy."
)
@click.option("--head", metavar="REV", help="The commit to judge, with --base. HEAD by default.")
@_gate_file
@click.option("--json", "_as_json", is_flag=True, help="Print JSON, which it always does.")
def check(
    action: Action,
    paths: str | None,
    base: str | None,
    head: str | None,
    gate_file: Path | None,
    _as_json: bool,
) -> int:
    """Say whether changes may go ahead without a person."""
    if paths is not None and base is None and head is None:
        gate, changes = gate_io.working_gate(gate_file), gate_io.typed_changes(paths)
    elif base is not None and paths is None:
        clone = Clone.around(Path.cwd())
        base, head = clone.commit_of(base), clone.commit_of("HEAD" if head is None else head)
        gate = gate_io.working_gate(gate_file) if gate_file else gate_io.committed_gate(clone, base)
        changes = gate_io.branch_changes(clone, base, head)
    else:
        raise click.UsageError("Give either --paths, or --base with or without --head.")
    found = refusals(gate, action, changes)
    print_json(decision_from(found).model_dump())
    gate_io.annotate("error", found)
    return 2 if found else 0


@command.command()
@click.option("--last", "-n", type=click.IntRange(1, 10_000), default=30, metavar="N", help="30 by default.")
@click.option("--branch", metavar="REV", help="Where they were merged. The default branch by default.")
@_gate_file
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def history(last: int, branch: str | None, gate_file: Path | None, as_json: bool) -> None:
    """Show what the working copy's policy would have done with the last N merged changes."""
    clone, gate = Clone.around(Path.cwd()), gate_io.working_gate(gate_file)
    tip = clone.commit_of(branch or f"refs/heads/{clone.default_branch()}")
    judged = gate_history.history(clone.git, gate, tip, last)
    tally = dict.fromkeys(get_args(gate_history.GateOutcome), 0) | Counter(each.outcome for each in judged)
    rules = Counter(refusal.rule for each in judged if each.outcome == "refused" for refusal in each.refusals)
    if as_json:
        print_json({"changes": list(map(_as_data, judged)), "tally": tally, "rules": rules})
        return
    lines = [
        _row("Commit", "Date", "Subject", "Files", "Outcome", "Rule"),
        *(
            _row(each.commit[:7], each.date, each.subject, each.files, each.outcome, _first_rule(each))
            for each in judged
        ),
        "",
        f"Of {len(judged)} under {gate.source}: {tally['auto-merge']} could merge by themselves, "
        f"{tally['review']} need a review, {tally['refused']} refused.",
        *(f"{count:>5} refused by {rule}" for rule, count in rules.most_common()),
    ]
    click.echo(for_log("\n".join(lines)))


def _as_data(judged: gate_history.Judged) -> dict[str, object]:
    about = {name: getattr(judged, name) for name in ("commit", "date", "subject", "files", "outcome")}
    return about | decision_from(judged.refusals).model_dump(exclude={"allowed"})


def _first_rule(judged: gate_history.Judged) -> str:
    return judged.refusals[0].rule if judged.refusals else ""


def _row(commit: str, date: str, subject: str, files: int | str, outcome: str, rule: str) -> str:
    subject = subject if len(subject) <= _SUBJECT_WIDTH else f"{subject[: _SUBJECT_WIDTH - 1]}…"
    return f"{commit:7}  {date:10}  {subject:{_SUBJECT_WIDTH}}  {files:>5}  {outcome:10}  {rule}".rstrip()
