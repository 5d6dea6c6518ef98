"""loopwright demo."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from loopwright.agents.engines import require_engines
from loopwright.cli import say
from loopwright.cli.support.runs import conclude, run_here
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.models.config import Config
from loopwright.models.paths import STATE_MD
from loopwright.render.state_md import without_marks
from loopwright.scaffold.demo.sample import make_sample
from loopwright.scaffold.demo.scripted_model import scripted_model
from loopwright.stages.context import RunRequest
from loopwright.text.console import for_log
from loopwright.workspace.sandbox import require_sandbox


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to make the sample repository.",
)
@click.option("--live", is_flag=True, help="Use the real API with ANTHROPIC_API_KEY, for at most $3.")
def command(folder: Path | None, live: bool) -> int:
    """Run the whole loop on a sample repository with three tasks."""
    environ = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"}
    if live:
        require_engines(Config(version=1), environ, ["maker"])
    sandboxed = _has_sandbox(environ, live)
    folder = (folder or Path(tempfile.mkdtemp(prefix="loopwright-demo-"))).resolve()
    make_sample(folder, sandboxed)
    say(f"The sample repository is {folder}")
    forge = LocalForge(Clone.around(folder))
    with ExitStack() as stack:
        if not live:
            say("The model's replies are scripted and cost nothing. All else is real. --live uses the API.\n")
            environ |= {
                "ANTHROPIC_BASE_URL": stack.enter_context(scripted_model()),
                "ANTHROPIC_API_KEY": "none",
            }
        context, report = run_here(forge, RunRequest(), environ)
    _show(STATE_MD, without_marks((context.store.file(context.store.read(), STATE_MD) or b"").decode()))
    for record in report.state.tasks.values():
        if record.pull:
            _show(
                f"The pull request for {record.task.branch}",
                Path(record.pull.url).read_text(encoding="utf-8"),
            )
    say(f"Look around: cd {folder} && git log --oneline --all")
    return conclude(context, "demo", report)


def _has_sandbox(environ: dict[str, str], live: bool) -> bool:
    try:
        require_sandbox(environ)
    except LoopError as error:
        if live:
            raise LoopError(
                error.cause, "Install bubblewrap. A real model's commands need the sandbox."
            ) from None
        say(f"{error.cause} The demo's scripted commands run without one (`sandbox: none`).")
        return False
    return True


def _show(title: str, text: str) -> None:
    click.echo(for_log(f"\n{f'── {title} ':─<100}\n\n{text}"))
