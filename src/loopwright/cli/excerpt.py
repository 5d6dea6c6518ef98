"""loopwright excerpt."""

from collections.abc import Iterator
from dataclasses import asdict

import click

from loopwright.analysis.logs import excerpt
from loopwright.cli.support.files import FILE, opened, print_json
from loopwright.errors import LoopError

_CHUNK = 1 << 16
_NOT_LOGS = {
    b"PK\x03\x04": ("a zip archive", "Unpack it, and name the logs inside."),
    b"\x1f\x8b": ("compressed", "Unpack it, or give it a name that ends in `.gz`."),
    b"\xff\xfe": ("UTF-16", "Save it as UTF-8."),
    b"\xfe\xff": ("UTF-16", "Save it as UTF-8."),
}


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=FILE)
@click.option(
    "--lines", default=100, show_default=True, type=click.IntRange(min=1), help="The most to quote."
)
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON.")
def command(logs: tuple[str, ...], lines: int) -> None:
    """Find the lines that explain why a job failed. Prints one JSON line a log.

    A LOG may be gzipped, or `-` for standard input.
    """
    for name in logs:
        print_json({"file": name, **asdict(excerpt(_chunks(name), lines))})


def _chunks(name: str) -> Iterator[bytes]:
    with opened(name) as file:
        first = file.read(_CHUNK)
        for start, (kind, fix) in _NOT_LOGS.items():
            if first.startswith(start):
                raise LoopError(f"{name} is {kind}.", fix)
        yield first
        while chunk := file.read(_CHUNK):
            yield chunk
