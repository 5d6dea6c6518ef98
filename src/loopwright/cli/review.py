"""loopwright review."""

from dataclasses import asdict

import click

from loopwright.cli import complain, say
from loopwright.cli.support.repository import Repository, find_repository, json_option, repo_option
from loopwright.cli.support.terminal import (
    choose,
    is_attended,
    read_only_context,
    repo_flag,
    show,
    spending,
    words,
)
from loopwright.errors import LoopError
from loopwright.operations.review import ask_about, give_feedback, review_details
from loopwright.operations.review_pull import checked
from loopwright.render.review_details import ReviewDetails, evidence, readable_diff
from loopwright.text.console import as_json_text, for_log

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _words(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    return None if typed is None else words(typed)


@click.command()
@click.argument("task", metavar="N")
@click.option("--ask", "question", metavar="QUESTION", callback=_words, help="Ask a model about the work.")
@click.option("--feedback", metavar="TEXT", callback=_words, help="Ask for a change to the pull request.")
@click.option("--redesign", is_flag=True, help="Post the feedback on the issue, for a different approach.")
@click.option("--check", is_flag=True, help="Prove a person's pull request, and pay the checker to read it.")
@repo_option
@json_option
def command(
    task: str,
    question: str | None,
    feedback: str | None,
    redesign: bool,
    check: bool,
    repo: str | None,
    as_json: bool,
) -> None:
    """Show the evidence and the diff of N: an issue's or pull request's number, or a task's id."""
    if redesign and not feedback:
        raise click.UsageError("--redesign needs --feedback, to say what should be different.")
    repository = find_repository(repo)
    details = review_details(read_only_context(repository), task, repo_flag(repo))
    if check and not details.record.task.request:
        raise click.UsageError("--check is for a person's pull request. The loop's own are checked already.")
    if check:
        with spending(repository) as context:
            details = checked(context, details)
    answer = _ask(repository, details, question, []) if question else None
    if answer and not as_json:
        show(answer)
    outcome = _post(repository, details, feedback, redesign) if feedback else None
    if as_json:
        click.echo(as_json_text({**_as_data(details), "answer": answer, "feedback": outcome}, indent=2))
    elif outcome:
        show(outcome)
    elif not answer:
        _present(repository, details, repo)


def _present(repository: Repository, details: ReviewDetails, repo: str | None) -> None:
    show(evidence(details))
    if details.diff and not is_attended():
        show(f"\n{readable_diff(details.diff)}")
    if merge := _merge_command(details, repo):
        say(f"\nTo merge it as it is: {merge}")
    if is_attended():
        _converse(repository, details)


def _merge_command(details: ReviewDetails, repo: str | None) -> str | None:
    """Not after a warning, most of which `merge` would refuse."""
    record = details.record
    if record.status != "review" or not details.turn.command or details.warnings or record.task.request:
        return None
    return f"loopwright merge {record.task.number or record.task.id}{repo_flag(repo)}"


def _as_data(details: ReviewDetails) -> dict[str, object]:
    record = details.record
    return {
        **asdict(details.turn),
        "round": record.round,
        "pull": record.pull.model_dump(mode="json") if record.pull else None,
        "attempts": [attempt.model_dump(mode="json") for attempt in record.attempts],
        "warnings": details.warnings,
        "description": details.description,
        "diff": details.diff,
        "diff_of": details.diff_of,
    }


def _ask(
    repository: Repository, details: ReviewDetails, question: str, earlier: list[tuple[str, str]]
) -> str:
    with spending(repository) as context:
        return ask_about(context, details, question, earlier)


def _post(repository: Repository, details: ReviewDetails, text: str, redesign: bool) -> str:
    return give_feedback(read_only_context(repository), details.record, "issue" if redesign else "pull", text)


def _converse(repository: Repository, details: ReviewDetails) -> None:
    steering = [] if details.record.task.request else ["feedback", "redesign"]
    actions = [*(["diff"] if details.diff else []), "ask", *steering, "quit"]
    earlier: list[tuple[str, str]] = []
    while (action := choose(*actions)) != "quit":
        try:
            if action == "diff":
                lines = for_log(readable_diff(details.diff)).split("\n")
                click.echo_via_pager("\n".join(click.style(line, _COLOURS.get(line[:1])) for line in lines))
            elif action == "ask":
                question = click.prompt("Question", value_proc=words, err=True)
                earlier.append((question, _ask(repository, details, question, earlier)))
                show(f"\n{earlier[-1][1]}")
            else:
                text = click.prompt("What should change", value_proc=words, err=True)
                show(_post(repository, details, text, action == "redesign"))
                return
        except LoopError as error:
            complain(error)
