"""loopwright mcp."""

import os
from pathlib import Path

import click

from loopwright.cli.support.repository import repo_option
from loopwright.errors import LoopError


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The clone to serve, for a client that starts its servers elsewhere.",
)
@repo_option
def command(folder: Path, repo: str | None) -> None:
    """Serve status, state, the ledger's summary, the gate and cost to an MCP client. Changes nothing."""
    try:
        from loopwright.cli.support.mcp_server import server_for
    except ImportError as error:
        raise LoopError(
            f"`loopwright mcp` needs version 2 of the MCP SDK, an optional extra ({error}).",
            "In your clone of Loopwright, run: pip install '.[mcp]'",
        ) from None
    os.chdir(folder)
    server_for(repo).run("stdio")
