"""loopwright audit."""

import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopwright.audit.checks import audit
from loopwright.audit.findings import some
from loopwright.audit.screen import screen
from loopwright.audit.subject import Subject, committed_files, differing, is_set_up, working_files
from loopwright.cli import in_actions, say
from loopwright.cli.support.repository import (
    Repository,
    github_forge,
    json_option,
    repo_option,
)
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE
from loopwright.stages.context import utc_now
from loopwright.text.console import as_json_text, for_log

if TYPE_CHECKING:
    from loopwright.forge.github.settings import Settings


@click.command()
@click.option("--quick", is_flag=True, help="Do not run `setup` and `verify`.")
@click.option("--working-copy", is_flag=True, help="Try your uncommitted loop.yaml, gate.yaml and workflows.")
@repo_option
@json_option
def command(quick: bool, working_copy: bool, repo: str | None, as_json: bool) -> None:
    """Try the set-up, and give a score, the level that it is ready for, and the next steps."""
    repository, github = _reach(repo)
    forge, branch = repository.forge, repository.forge.default_branch()
    if not (commit := forge.mirror.fetch(branch)):
        raise LoopError("The default branch has no commit.", "Push one.")
    if working_copy and not repository.clone:
        raise LoopError(
            f"This folder is no clone of {forge.name}.", "Run it in one, or leave out --working-copy."
        )
    committed = committed_files(forge.mirror, commit)
    working = working_files(repository.clone) if repository.clone else committed
    differs, warnings = differing(committed, working), []
    # Straight after `init`, the default branch has nothing to audit.
    is_trial = bool(differs) and (working_copy or (is_set_up(working) and not is_set_up(committed)))
    if is_trial:
        warnings.append(f"This tried your working copy's set-up on the code of {branch}.")
    elif differs:
        warnings.append(
            f"This audits {branch}. Your working copy differs in {some(differs)}: see --working-copy."
        )
    files, uncommitted = (working, differs) if is_trial else (committed, [])
    subject = Subject(forge, branch, commit, files, uncommitted, github, os.environ, utc_now(), quick, say)
    found = audit(subject, warnings)
    text = as_json_text(asdict(found), indent=2) if as_json else None
    click.echo(text or for_log("\n".join(screen(found, subject.is_local))))


def _reach(repo: str | None) -> "tuple[Repository, Settings | LoopError]":
    """GitHub, if it can be reached. Unless it was asked for, a clone is audited without it otherwise."""
    if repo := repo or (os.environ.get("GITHUB_REPOSITORY") if in_actions() else None):
        return _on_github(repo, _clone_of(repo))
    clone = Clone.around(Path.cwd())
    origin = clone.remotes().get("origin", "OWNER/NAME")
    why = LoopError("GitHub was not asked.", f"If the loop runs there: loopwright audit --repo {origin}")
    with suppress(LoopError):
        repo = load_config(clone.git.read(f"refs/heads/{clone.default_branch()}", CONFIG_FILE)).repo
    if repo:
        try:
            return _on_github(repo, clone)
        except LoopError as error:
            why = error
    return Repository(LocalForge(clone), clone), why


def _clone_of(repo: str) -> Clone | None:
    with suppress(LoopError):
        if (clone := Clone.around(Path.cwd())).remote_for(repo):
            return clone
    return None


def _on_github(repo: str, clone: Clone | None) -> "tuple[Repository, Settings]":
    from loopwright.forge.github.settings import Settings

    forge = github_forge(repo)
    # The first request, so that a bad token or a missing network shows here.
    forge.default_branch()
    return Repository(forge, clone), Settings(forge.api)
