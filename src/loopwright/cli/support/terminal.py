"""What the commands of a person's side of the conversation share."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import click

from loopwright.cli import say
from loopwright.cli.support.repository import Repository
from loopwright.cli.support.runs import at_the_terminal, stop_on_signals
from loopwright.errors import Cancelled
from loopwright.models.state import Run
from loopwright.stages.context import Context
from loopwright.text.console import for_log, printable

MAX_WORDS_CHARACTERS = 8000


def read_only_context(repository: Repository) -> Context:
    """A context that claims nothing, and so needs no run's folder or lock."""
    run = Run(id="read-only")
    return Context(repository.forge, run, os.environ, repository.forge.runs.artifacts(run), say)


@contextmanager
def spending(repository: Repository) -> Iterator[Context]:
    """A context in which Ctrl-C books what was spent. Dying at once would cost the whole reservation."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    stop = stop_on_signals()
    try:
        with at_the_terminal(repository) as context:
            yield replace(context, stop=stop)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if stop.is_set():
        raise Cancelled


def repo_flag(repo: str | None) -> str:
    return f" --repo {repo}" if repo else ""


def show(text: str) -> None:
    click.echo(for_log(text))


def is_attended() -> bool:
    """Whether a person both sees what is shown and can answer."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def choose(*actions: str) -> str:
    """Ask for one of the actions, by its first letter. The last is the default."""
    by_key = {key: action for action in actions for key in (action[0], action)}
    menu = ", ".join(f"[{action[0]}]{action[1:]}" for action in actions)
    keys = click.Choice(list(by_key), case_sensitive=False)
    return by_key[click.prompt(f"\n{menu}", actions[-1][0], type=keys, show_choices=False, err=True)]


def words(typed: str) -> str:
    text = printable(typed).strip()
    if not text or len(text) > MAX_WORDS_CHARACTERS:
        raise click.BadParameter(f"write between 1 and {MAX_WORDS_CHARACTERS:,} characters")
    return text
