"""Where a repository's submodules come from. Only the base says so: no patch can name an address."""

import hashlib
import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from loopwright.errors import LoopError
from loopwright.workspace.git import Git, GitError
from loopwright.workspace.mirror import Mirror, Token

_GITLINK = "160000"
_OVER_SSH = re.compile(r"ssh://(?:[^@/]+@)?([\w.-]+)(?::\d+)?/(.*)|[\w.-]+@([\w.-]+):/?(.*)")


def pointers(git: Git, tree: str) -> dict[str, str]:
    """The commit of each submodule, by its path."""
    entries = (entry.partition("\t") for entry in git.fields("ls-tree", "-r", "-d", "-z", tree))
    return {path: about.split()[2] for about, _, path in entries if about.startswith(_GITLINK)}


def address_of(written: str, parent: str) -> str | None:
    """Where to fetch from, given the address of the repository that holds the submodule.

    SSH becomes HTTPS, since a job has a token and no key. Only a repository on this machine may name a
    folder of it.
    """
    written, parent = _over_https(written), _over_https(parent)
    if written.startswith(("./", "../")) and (parts := re.fullmatch(r"(\w+://[^/]+|)(/.*)", parent)):
        written = parts[1] + posixpath.normpath(f"{parts[2]}/{written}")
    is_local = written.startswith(("/", "file:///")) and parent.startswith(("/", "file:///"))
    return written if is_local or re.match(r"(?:https?|git)://[\w.:@-]+/", written) else None


def _over_https(address: str) -> str:
    found = _OVER_SSH.fullmatch(address)
    return (
        "https://{}/{}".format(*filter(lambda part: part is not None, found.groups())) if found else address
    )


@dataclass(frozen=True)
class Upstream:
    """The places that hold a repository's commits."""

    address: str | None
    clone: Path | None = None
    """The git folder of a person's own clone, which needs neither the network nor a login."""
    token: Token | None = None

    @classmethod
    def of(cls, source: Git) -> "Upstream":
        if isinstance(source, Mirror) and not Path(source.remote).is_dir():
            return cls(source.remote, token=source.token)
        clone = Path(source.remote) if isinstance(source, Mirror) else source.directory
        own = clone.parent if clone.name == ".git" else clone
        return cls(Git(clone).word("config", "--default", str(own), "remote.origin.url"), clone)

    def of_submodule(self, name: str, written: str) -> "Upstream":
        address = address_of(written, self.address or "")
        clone = self.clone / "modules" / name if self.clone and _is_plain(name) else None
        is_same_host = address and urlsplit(address)[:2] == urlsplit(self.address or "")[:2]
        return Upstream(
            address, clone if clone and clone.is_dir() else None, self.token if is_same_host else None
        )


def _is_plain(name: str) -> bool:
    return not {"", ".."} & {*name.split("/")}


class Submodule:
    """One submodule, and the private store of its commits, which lies in its parent's git folder."""

    def __init__(self, parent: Git, path: str, name: str, upstream: Upstream, is_wanted: bool) -> None:
        self.name, self.upstream, self.is_wanted = name, upstream, is_wanted
        folder = parent.directory / "submodules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        # Made after its parent, whose kind of hashes it must have.
        self.git: Git = Mirror(folder, str(parent.directory))
        places = [str(place) for place in (upstream.clone, upstream.address) if place]
        self._mirrors = [Mirror(folder, place, upstream.token, shallow=True) for place in places]

    def fetch(self, commit: str) -> str | None:
        """Fetch a commit. Returns why that failed, if it did."""
        failure = ".gitmodules gives no address for it that can be used"
        for mirror in self._mirrors:
            try:
                mirror.fetch_commit(commit, f"refs/fetched/{commit}")
                return None
            except LoopError as error:
                failure = error.cause.strip().partition("\n")[0]
        return failure

    def resolve(self, revision: str) -> str | None:
        """The commit that a full hash, a tag or a branch names upstream."""
        if re.fullmatch(r"[0-9a-f]{40,64}", revision):
            return revision
        for mirror in self._mirrors[::-1]:
            with suppress(LoopError):
                return mirror.commit_named(revision)
        return None


def submodules_of(git: Git, commit: str, upstream: Upstream | None) -> dict[str, Submodule]:
    """A commit's submodules, by path. Without an upstream, none is fetched."""
    if not (paths := pointers(git, commit)):
        return {}
    declared = {
        each.get("path", "").rstrip("/"): (name, each) for name, each in _declared(git, commit).items()
    }
    found = {}
    for path in paths:
        name, settings = declared.get(path, (path, {}))
        own = upstream.of_submodule(name, settings.get("url", "")) if upstream else Upstream(None)
        found[path] = Submodule(git, path, name, own, bool(upstream) and settings.get("update") != "none")
    return found


def _declared(git: Git, commit: str) -> Mapping[str, Mapping[str, str]]:
    declared: dict[str, dict[str, str]] = {}
    with suppress(GitError):
        for entry in git.fields("config", "--no-includes", "-z", "--list", "--blob", f"{commit}:.gitmodules"):
            key, _, value = entry.partition("\n")
            name, _, setting = key.removeprefix("submodule.").rpartition(".")
            declared.setdefault(name, {})[setting] = value
    return declared
