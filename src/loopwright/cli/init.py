"""loopwright init."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from loopwright.claude_code.files import write_whole
from loopwright.cli import complain, say
from loopwright.cli.support.repository import json_option, require_repo_name
from loopwright.cli.support.terminal import is_attended
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.proof.verification import shown
from loopwright.scaffold.caller import Home, installed_home
from loopwright.scaffold.claude_code import with_claude_code
from loopwright.scaffold.init import InitPlan, plan_init, write_all
from loopwright.scaffold.suggestions import Suggested
from loopwright.scaffold.trial import tried
from loopwright.text.console import as_json_text, for_log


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
@click.option("--repo", metavar="OWNER/NAME", help="This repository on GitHub, where the labels are created.")
@click.option(
    "--local", "is_local", is_flag=True, help="Work without GitHub: write no workflow or issue form."
)
@click.option("--claude-code", is_flag=True, help="Also add the loop's subagents and hooks to .claude/.")
@click.option(
    "--try/--no-try",
    "should_try",
    default=None,
    help="Run the suggested commands in the sandbox first. By default, a person at a terminal is asked.",
)
@json_option
def command(
    level: str,
    uses: str | None,
    repo: str | None,
    is_local: bool,
    claude_code: bool,
    should_try: bool | None,
    as_json: bool,
) -> int:
    """Write loop.yaml, gate.yaml, a workflow and an issue form, and create the labels. Overwrites nothing."""
    if is_local and (uses, repo) != (None, None):
        raise click.UsageError("--local cannot go with --uses or --repo, which are for GitHub.")
    home = None if is_local else installed_home() if uses is None else Home.parse(uses)
    if repo is not None:
        require_repo_name(repo)
    clone = Clone.around(Path.cwd())
    start = plan_init(
        clone,
        level,
        home,
        repo,
        partial(_reviewed, clone, should_try, not as_json and level != "L1"),
        is_local,
    )
    start, merged = with_claude_code(clone.root, start) if claude_code else (start, {})
    write_all(clone.root, start.new)
    for name, content in merged.items():
        write_whole((clone.root / name).resolve(), content)
    labels, failure = None, None
    try:
        labels = _create_labels(start.repo)
    except LoopError as error:
        failure = error
    if labels is None and not is_local:
        named = start.repo or clone.remotes().get("origin", "OWNER/NAME")
        again = f"loopwright init --repo {named}{' --level L1' if level == 'L1' else ''}"
        step = f"Create the labels: GITHUB_TOKEN=$(gh auth token) {again}"
        start = replace(start, next_steps=[*start.next_steps[:-1], step, start.next_steps[-1]])
    data = {
        "written": list(start.new),
        "merged": list(merged),
        "kept": start.kept,
        "labels_created": labels,
        "ecosystems": start.suggested.ecosystems,
        "sources": start.suggested.sources,
        "tried": start.suggested.results,
        "notes": start.suggested.notes,
        "carried_over": start.adoption.carried,
        "added": start.adoption.added,
        "not_carried_over": start.adoption.unread,
        "uses": home and str(home),
        "next_steps": start.next_steps,
    }
    click.echo(
        as_json_text(data, indent=2)
        if as_json
        else for_log("\n".join(_lines(start, list(merged), labels, is_local)))
    )
    if failure:
        complain(failure)
    return 1 if failure else 0


def _reviewed(clone: Clone, should_try: bool | None, may_ask: bool, suggested: Suggested) -> Suggested:
    if should_try is None and may_ask and is_attended():
        commands = [
            *(each.value for each in suggested.setup),
            *(shown(each.value) for each in suggested.verify),
        ]
        say("\n  ".join([f"Suggested from {', '.join(suggested.sources)}:", *commands]))
        should_try = click.confirm("Try these in the sandbox now? `setup` has the network", True, err=True)
    return tried(clone, suggested, os.environ, say) if should_try else suggested


def _create_labels(repo: str | None) -> list[str] | None:
    """Create the missing labels. Returns None without a repository and a token."""
    if not repo:
        return None
    from loopwright.forge.github.access import Access
    from loopwright.forge.github.api import Api
    from loopwright.forge.github.labels import create_missing

    access = Access(repo, os.environ)
    try:
        token = access.token
    except LoopError:
        return None
    return create_missing(Api(access.api_url, repo, token))


def _lines(start: InitPlan, merged: list[str], labels: list[str] | None, is_local: bool) -> Iterator[str]:
    yield from (f"Wrote {name}" for name in start.new)
    yield from (f"Added the hooks to {name}" for name in merged)
    yield from (f"Kept  {name}, which was already there" for name in start.kept)
    if labels is not None:
        yield f"Created the labels {', '.join(labels)}" if labels else "The labels were already there"
    if (suggested := start.suggested).ecosystems:
        found, sources = " and ".join(suggested.ecosystems), ", ".join(suggested.sources)
        yield f"`setup` and `verify` are suggestions for {found}, from {sources}."
        yield from () if suggested.results else ["They have not been run."]
    for title, told in (
        ("Tried in the sandbox", [result.replace("\n", "\n    ") for result in suggested.results]),
        ("To look at", suggested.notes),
        ("Carried over", start.adoption.carried),
        ("Added", start.adoption.added),
        ("Not carried over", start.adoption.unread),
    ):
        yield from ["\n  ".join([f"\n{title}:", *told])] if told else ()
    yield "\nNext:"
    yield from (f"  {number}. {step}" for number, step in enumerate(start.next_steps, 1))
    if not (start.repo or is_local):
        unwanted = [name for name in start.new if name.startswith(".github/")]
        remove = f"rm {' '.join(unwanted)} && " if unwanted else ""
        yield f"\nWithout GitHub: {remove}loopwright init --local"
