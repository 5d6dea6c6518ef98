"""Run the benchmarks, each in its own process. Fails if one misses its target."""

import subprocess
import sys
import time
from pathlib import Path

import click

FOLDER = Path(__file__).parent
_DATA = click.Path(exists=True, file_okay=False, resolve_path=True)
_WITH_ARGUMENTS = {
    "duplicates": ["duplicates", "--reports"],
    "excerpt": ["excerpt", "quality", "--logs"],
    "excerpt_scale": ["excerpt", "scale"],
    "verdicts": ["verdicts", "--clones"],
}
"""A module and its arguments. An option of this command stands for its value."""
_NOT_BENCHMARKS = {"__main__", "adoption", "excerpt_weights"}


def benchmarks():
    """Every program in this folder, the longest last."""
    programs = {path.stem for path in FOLDER.glob("*.py") if '__name__ == "__main__"' in path.read_text()}
    found = {name: [name] for name in programs - _NOT_BENCHMARKS} | _WITH_ARGUMENTS
    return {name: found[name] for name in sorted(found, key=lambda name: (name == "simulation", name))}


_NAME = click.Choice(list(benchmarks()))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=_NAME)
@click.option("--skip", multiple=True, type=_NAME, metavar="NAME", help="Leave this one out.")
@click.option("--logs", type=_DATA, help="Labelled CI logs, for excerpt.")
@click.option("--reports", type=_DATA, help="Bug reports with their duplicates, for duplicates.")
@click.option("--clones", type=_DATA, help="A clone of each project, for verdicts.")
def main(names, skip, **data):
    paths = {f"--{option}": path for option, path in data.items()}
    outcomes, failed = {}, False
    for name, words in benchmarks().items():
        if name in skip or (names and name not in names):
            outcomes[name] = "left out: not chosen"
        elif lacking := next((word for word in words if not paths.get(word, word)), None):
            outcomes[name] = f"left out: it needs {lacking} FOLDER"
            failed |= name in names
        else:
            click.echo(f"\n== {name}")
            module, *arguments = (paths.get(word, word) for word in words)
            command = [sys.executable, "-m", f"tests.benchmarks.{module}", *arguments]
            started, code = time.monotonic(), subprocess.run(command, cwd=FOLDER.parent.parent).returncode
            outcomes[name] = (
                f"{'FAILED' if code else 'met its targets'} in {time.monotonic() - started:.0f} s"
            )
            failed |= code != 0
    click.echo("\n" + "\n".join(f"{name:15}{outcome}" for name, outcome in outcomes.items()))
    sys.exit(int(failed))


if __name__ == "__main__":
    main(prog_name="python -m tests.benchmarks")
