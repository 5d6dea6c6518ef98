"""Read a file that the user names, and answer in JSON lines."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import click

from loopwright.errors import LoopError
from loopwright.text.console import as_json_text

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


@contextmanager
def opened(name: str) -> Iterator[IO[Any]]:
    """Open a file for bytes. `-` is standard input, and a name that ends in `.gz` is unpacked."""
    try:
        with gzip.open(name) if name.endswith(".gz") else click.open_file(name, "rb") as file:
            yield cast("IO[Any]", file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise LoopError(
            f"{name} cannot be unpacked: {error}.",
            "Fetch it again, or drop `.gz` from its name if it is text.",
        ) from None


def print_json(value: object) -> None:
    """Print JSON in which the Actions runner finds no command."""
    click.echo(as_json_text(value))
