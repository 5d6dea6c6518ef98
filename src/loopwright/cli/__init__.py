"""The command line: parse, call, print. Each command is a module, imported only when it runs."""

import os
import sys
from importlib import import_module

import click

from loopwright import __version__
from loopwright.errors import LoopError
from loopwright.render.console import annotation, for_log

_COMMANDS = ("demo", "gate", "run", "stage")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="loopwright")
def loopwright() -> None:
    """Maintenance loops for a repository.

    Exit 0: done or allowed. Exit 2: refused, and a person must decide. Exit 1: an error.
    """


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def say(text: str) -> None:
    """Progress goes to standard error, which keeps standard output for data."""
    click.echo(for_log(text), err=True)


def complain(error: LoopError) -> None:
    click.echo(annotation("error", str(error)) if in_actions() else for_log(f"Error: {error}"), err=True)


def main() -> None:
    try:
        sys.exit(loopwright(prog_name="loopwright", standalone_mode=False))
    except click.ClickException as error:
        error.show()
    except click.Abort:
        say("Interrupted.")
    except LoopError as error:
        complain(error)
    except OSError as error:
        complain(LoopError(str(error), "Check that path, its permissions and the free space on its disk."))
    sys.exit(1)
