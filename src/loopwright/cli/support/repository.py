"""Which repository, on which forge, a command acts on."""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopwright.cli import in_actions
from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.forge.protocol import Forge
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE, REPO_NAME, Config

if TYPE_CHECKING:
    from click.decorators import FC

    from loopwright.forge.github.forge import GitHubForge

repo_option = click.option("--repo", metavar="OWNER/NAME", help="Act on this repository on GitHub.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def config_option(purpose: str) -> "Callable[[FC], FC]":
    """Gives the command `config`, a configuration to use in place of the committed one."""

    def loaded(_context: click.Context, _option: click.Parameter, file: Path | None) -> Config | None:
        return load_config(file.read_bytes(), str(file)) if file else None

    file_type = click.Path(exists=True, dir_okay=False, path_type=Path)
    return click.option("--config", type=file_type, callback=loaded, help=purpose)


def require_repo_name(repo: str) -> None:
    if not re.fullmatch(REPO_NAME, repo) or ".." in repo:
        raise LoopError(f"`{repo}` does not name a repository.", "Write it as OWNER/NAME.")


@dataclass(frozen=True)
class Repository:
    forge: Forge
    clone: Clone | None
    """The person's own clone, when it is the one that names the repository."""


def find_repository(repo: str | None, config: Config | None = None, shallow: bool = False) -> Repository:
    clone = None
    if not (repo := repo or (os.environ.get("GITHUB_REPOSITORY") if in_actions() else None)):
        clone = Clone.around(Path.cwd())
        committed = clone.git.read(f"refs/heads/{clone.default_branch()}", CONFIG_FILE)
        if not (repo := (config or load_config(committed)).repo):
            return Repository(LocalForge(clone), clone)
    return Repository(github_forge(repo, shallow), clone)


def github_forge(repo: str, shallow: bool = False) -> "GitHubForge":
    require_repo_name(repo)
    from loopwright.forge.github.forge import GitHubForge

    return GitHubForge(repo, os.environ, _own_folder(repo), shallow)


def _own_folder(repo: str) -> Path:
    if in_actions():
        return Path(tempfile.mkdtemp(prefix="loopwright-", dir=os.environ.get("RUNNER_TEMP") or None))
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "loopwright", repo)
