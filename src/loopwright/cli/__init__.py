"""The command line: parse, call, print.

Each command is a module, imported only when it runs. What they share is in `support`.
"""

import io
import os
import pkgutil
import sys
from importlib import import_module

import click

from loopwright import __version__
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.text.console import annotation, for_log


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None
        )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="loopwright")
def loopwright() -> None:
    """Maintenance loops for a repository.

    Exit 0: done or allowed. Exit 2: refused, and a person must decide. Exit 1: an error.
    """


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def say(text: str) -> None:
    """Print progress to standard error, which keeps standard output for data."""
    click.echo(for_log(text), err=True)


def complain(error: LoopError) -> None:
    click.echo(annotation("error", str(error)) if in_actions() else for_log(f"Error: {error}"), err=True)


def _from_click(error: click.ClickException) -> LoopError:
    context = error.ctx if isinstance(error, click.UsageError) else None
    return LoopError(
        error.format_message(), f"See `{context.command_path if context else 'loopwright'} --help`."
    )


def _from_system(error: OSError) -> LoopError:
    if error.filename is None:
        return LoopError(str(error), "Check the network and the free space on the disk, and run again.")
    return LoopError(str(error), "Check that path, its permissions and the free space on its disk.")


def main() -> None:
    """Run the command line.

    Every error exits 1, since click's 2 for a usage error would read as a refusal.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(loopwright(prog_name="loopwright", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        complain(_from_click(error))
    except (click.Abort, Cancelled):
        say("Interrupted.")
    except LoopError as error:
        complain(error)
    except PatchError as error:
        complain(LoopError(str(error), "Fix the error above, then run it again."))
    except OSError as error:
        complain(_from_system(error))
    sys.exit(1)
