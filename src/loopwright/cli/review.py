"""loopwright review."""

from dataclasses import asdict

import click

from loopwright.cli import complain
from loopwright.cli.support.repository import Place, find_place, json_option, repo_option
from loopwright.cli.support.terminal import choose, is_attended, onlooker, repo_flag, show, spending, words
from loopwright.errors import LoopError
from loopwright.operations.review import ask, dossier_on, give_feedback
from loopwright.render.review_details import Dossier, evidence, readable_diff
from loopwright.text.console import as_json_text, for_log

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _words(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    return None if typed is None else words(typed)


@click.command()
@click.argument("task", metavar="N")
@click.option("--ask", "question", metavar="QUESTION", callback=_words, help="Ask a model about the work.")
@click.option("--feedback", metavar="TEXT", callback=_words, help="Ask for a change to the pull request.")
@click.option("--redesign", is_flag=True, help="Post the feedback on the issue, for a different approach.")
@repo_option
@json_option
def command(
    task: str, question: str | None, feedback: str | None, redesign: bool, repo: str | None, as_json: bool
) -> None:
    """Show the evidence and the diff of N: an issue's or pull request's number, or a task's id."""
    if redesign and not feedback:
        raise click.UsageError("--redesign needs --feedback, to say what should be different.")
    place = find_place(repo)
    dossier = dossier_on(onlooker(place), task, repo_flag(repo))
    answer = _ask(place, dossier, question, []) if question else None
    if answer and not as_json:
        show(answer)
    outcome = _post(place, dossier, feedback, redesign) if feedback else None
    if as_json:
        click.echo(as_json_text({**_as_data(dossier), "answer": answer, "feedback": outcome}, indent=2))
    elif outcome:
        show(outcome)
    elif not answer:
        show(evidence(dossier))
        if is_attended():
            _converse(place, dossier)
        elif dossier.diff:
            show(f"\n{readable_diff(dossier.diff)}")


def _as_data(dossier: Dossier) -> dict[str, object]:
    record = dossier.record
    return {
        **asdict(dossier.turn),
        "round": record.round,
        "pull": record.pull.model_dump(mode="json") if record.pull else None,
        "attempts": [attempt.model_dump(mode="json") for attempt in record.attempts],
        "warnings": dossier.warnings,
        "description": dossier.description,
        "diff": dossier.diff,
        "diff_of": dossier.diff_of,
    }


def _ask(place: Place, dossier: Dossier, question: str, earlier: list[tuple[str, str]]) -> str:
    with spending(place) as context:
        return ask(context, dossier, question, earlier)


def _post(place: Place, dossier: Dossier, text: str, redesign: bool) -> str:
    return give_feedback(onlooker(place), dossier.record, "issue" if redesign else "pull", text)


def _converse(place: Place, dossier: Dossier) -> None:
    actions = [*(["diff"] if dossier.diff else []), "ask", "feedback", "redesign", "quit"]
    earlier: list[tuple[str, str]] = []
    while (action := choose(*actions)) != "quit":
        try:
            if action == "diff":
                lines = for_log(readable_diff(dossier.diff)).split("\n")
                click.echo_via_pager("\n".join(click.style(line, _COLOURS.get(line[:1])) for line in lines))
            elif action == "ask":
                question = click.prompt("Question", value_proc=words, err=True)
                earlier.append((question, _ask(place, dossier, question, earlier)))
                show(f"\n{earlier[-1][1]}")
            else:
                text = click.prompt("What should change", value_proc=words, err=True)
                show(_post(place, dossier, text, action == "redesign"))
                return
        except LoopError as error:
            complain(error)
