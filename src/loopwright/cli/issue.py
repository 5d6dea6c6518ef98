"""loopwright issue."""

import secrets
import shlex
from pathlib import Path

import click

from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.terminal import choose, is_attended, repo_flag, show, spending, words
from loopwright.errors import LoopError
from loopwright.operations.issue import draft_issue
from loopwright.render.pages import MAX_BODY_CHARACTERS
from loopwright.text.console import as_json_text, printable
from loopwright.text.decoding import text_of


@click.command()
@click.argument("idea", nargs=-1)
@click.option("--yes", "-y", is_flag=True, help="File it without asking.")
@click.option(
    "--draft",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take this Markdown file, whose first line is the title, and call no model.",
)
@repo_option
@json_option
def command(idea: tuple[str, ...], yes: bool, draft: Path | None, repo: str | None, as_json: bool) -> int:
    """Have a model draft an issue from a rough IDEA, then file and queue it if you agree."""
    if bool(idea) == bool(draft):
        raise click.UsageError("Give either an idea or --draft.")
    text_of_idea = words(" ".join(idea)) if idea else ""
    repository = find_repository(repo)
    drafts = repository.forge.runs.folder.with_name("drafts")
    path, filed = draft or drafts / f"{secrets.token_hex(4)}.md", None
    try:
        if text_of_idea:
            with spending(repository) as context:
                draft_issue(context, text_of_idea, path)
        if not path.exists():
            say("Nothing is filed. Say more, and run this again.")
            return 2
        title, body, agreed = _proposed(path, yes, as_json)
        filed = repository.forge.file_ticket(title, body) if agreed else None
    finally:
        if not filed and path.exists():
            again = f"loopwright issue --draft {shlex.quote(str(path))}{repo_flag(repo)}"
            say(f"The draft is kept. To file it: {again}{'' if is_attended() else ' --yes'}")
    if filed and path.parent == drafts:
        path.unlink()
    if as_json:
        data = {"title": title, "body": body, "filed": filed, "draft": None if filed else str(path)}
        click.echo(as_json_text(data, indent=2))
    elif filed:
        show(f"Filed and queued: {filed}")
    return 0 if filed else 2


def _proposed(path: Path, yes: bool, as_json: bool) -> tuple[str, str, bool]:
    """Show the draft until the person decides. What is filed is what was last shown."""
    while True:
        title, body = _read(path)
        asks = is_attended() and not yes
        if asks or not as_json:
            show(f"# {title}\n\n{body}\n")
        action = choose("file and queue", "edit", "quit") if asks else None
        if action != "edit":
            return title, body, yes or action == "file and queue"
        click.edit(filename=str(path))


def _read(path: Path) -> tuple[str, str]:
    text = printable(text_of(path.read_bytes(), str(path))).strip()
    first, _, body = text.partition("\n")
    title = first.removeprefix("# ").strip()
    if not title.strip("#") or len(title) > 200 or len(body) > MAX_BODY_CHARACTERS:
        fix = f"Start it with a title of up to 200 characters, and keep the rest to {MAX_BODY_CHARACTERS:,}."
        raise LoopError(f"{path} cannot be filed as it is.", fix)
    return title, body.strip()
