"""loopwright init."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from loopwright.forge.clone import Clone
from loopwright.render.console import for_log
from loopwright.scaffold.caller import Home, installed_home
from loopwright.scaffold.start import Start, plan_start, write_all


@click.command()
@click.option(
    "--level",
    type=click.Choice(["L1", "L2"], case_sensitive=False),
    metavar="L1|L2",
    default="L2",
    help="L1 only reports, and needs no model key. L2, the default, also opens pull requests.",
)
@click.option(
    "--uses",
    metavar="OWNER/REPO@REF",
    help="Where Loopwright is on GitHub. By default, where it was installed from.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(level: str, uses: str | None, as_json: bool) -> None:
    """Write loop.yaml, gate.yaml and a workflow. Overwrites nothing."""
    home = installed_home() if uses is None else Home.parse(uses)
    clone = Clone.around(Path.cwd())
    start = plan_start(clone, level, home)
    write_all(clone.root, start.new)
    data = {
        "written": list(start.new),
        "kept": start.kept,
        "ecosystems": start.ecosystems,
        "uses": home and str(home),
        "next_steps": start.next_steps,
    }
    click.echo(json.dumps(data, indent=2) if as_json else for_log("\n".join(_lines(start))))


def _lines(start: Start) -> Iterator[str]:
    yield from (f"Wrote {name}" for name in start.new)
    yield from (f"Kept  {name}, which was already there" for name in start.kept)
    if start.ecosystems:
        found = " and ".join(start.ecosystems)
        yield f"`setup` and `verify` are suggestions for {found}, and have not been run."
    yield "\nNext:"
    yield from (f"  {number}. {step}" for number, step in enumerate(start.next_steps, 1))
