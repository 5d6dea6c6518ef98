"""A private bare copy of the repository, through which every fetch and push goes."""

import base64
import hashlib
import re
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.models.paths import STATE_MD
from loopwright.workspace.git import Git, GitError
from loopwright.workspace.locks import holding

_WHOLE_HISTORY = 2**30
"""A depth that fetches one branch's whole history. Git's own maximum would fetch every branch."""
_NO_HEAD = "--initial-branch=loopwright/unborn"
"""Leaves the mirror without a HEAD, whose .gitattributes git 2.43 would obey."""
_NAME_TAKEN = ("exists; cannot create", "directory file conflict", "refname conflict")


_WORKFLOW_TIMEOUT = "Unable to determine if workflow can be created or updated"
_PUSH_PAUSES_SECONDS = (0.1, 0.5, 2)


def _may_pass(said: str) -> bool:
    """Whether a push failed for another that holds the branch's lock, or for GitHub's own timeout."""
    is_locked = "cannot lock ref" in said and not any(sign in said for sign in _NAME_TAKEN)
    return is_locked or _WORKFLOW_TIMEOUT in said


@dataclass(frozen=True)
class Token:
    """A secret, and the name by which a person knows it when it is refused."""

    secret: str = field(repr=False)
    name: str = "GITHUB_TOKEN"

    @property
    def renewal(self) -> str:
        return f"Set {self.name} to a token that is valid for this repository and has not expired."

    def grant(self, needs: str) -> str:
        if self.name == Token.name:
            return f"Grant `{needs}` under `permissions:` in the calling workflow, or to the token."
        return f"Grant `{needs}` to {self.name}."


class Mirror(Git):
    def __init__(
        self, directory: Path, remote: str, token: Token | None = None, shallow: bool = False
    ) -> None:
        super().__init__(directory)
        self.remote = remote
        self.token = token
        self._shallow = shallow
        self._fetched: set[str] = set()
        directory.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if not (directory / "objects").exists():
                hashing = Git(Path(remote)).object_format() if Path(remote).is_dir() else "sha1"
                self.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}", _NO_HEAD)

    def default_branch(self) -> str | None:
        first = self._remotely("ls-remote", "--symref", self.remote, "HEAD").partition("\t")[0]
        return first.removeprefix("ref: refs/heads/") if first.startswith("ref: ") else None

    def tip(self, branch: str) -> str | None:
        """Where the remote's branch is now."""
        return self.tips(branch).get(branch)

    def tips(self, prefix: str) -> dict[str, str]:
        """The remote's branches whose names start so."""
        listing = self._remotely("ls-remote", "--heads", self.remote, f"refs/heads/{prefix}*")
        return {name: commit for commit, name in re.findall(r"(\w+)\trefs/heads/(.+)", listing)}

    def commit_named(self, name: str) -> str | None:
        """Where the remote's tag or branch of that name is, or its HEAD."""
        refs = (
            ["HEAD"]
            if name == "HEAD"
            else [f"refs/tags/{name}^{{}}", f"refs/tags/{name}", f"refs/heads/{name}"]
        )
        listing = self._remotely("ls-remote", self.remote, *refs)
        found = {ref: commit for commit, ref in re.findall(r"(\w+)\t(.+)", listing)}
        return next((found[ref] for ref in refs if ref in found), None)

    def fetch(self, branch: str) -> str | None:
        tip = self.tip(branch)
        if tip:
            self.fetch_commit(tip, f"refs/heads/{branch}")
        return tip

    def fetch_commit(self, commit: str, ref: str = "refs/fetched") -> None:
        if commit in self._fetched:
            return
        with self._lock():
            if not self.has(commit):
                depth = ["--depth=1", "--no-tags"] if self._shallow else ["--update-shallow"]
                self._remotely("fetch", "--quiet", "--force", *depth, self.remote, f"{commit}:{ref}")
        self._fetched.add(commit)

    def holds(self, branch: str, commit: str) -> bool:
        """Whether `commit` is among the latest of the remote's branch."""
        if not (tip := self.tip(branch)):
            return False
        self.deepen(tip, 100)
        return self.has(commit) and self.is_ancestor(commit, tip)

    def deepen(self, commit: str, depth: int = _WHOLE_HISTORY) -> None:
        """Fetch a commit's history and tags. A shallow mirror is cut at `depth`, even if it held more."""
        if not self._shallow:
            self.fetch_commit(commit)
            return
        with self._lock():
            cut_at = (f"--depth={depth}", *(() if depth == _WHOLE_HISTORY else ("--no-tags",)))
            self._remotely("fetch", "--quiet", "--force", *cut_at, self.remote, f"{commit}:refs/fetched")

    def push(self, branch: str, commit: str | None, expected: str | None, token: Token | None = None) -> bool:
        """Move or delete a branch, only if it is at `expected`. False when someone else has moved it."""
        ref, pauses = f"refs/heads/{branch}", iter(_PUSH_PAUSES_SECONDS)
        lease = f"--force-with-lease={ref}:{expected or ''}"
        while True:
            try:
                self._remotely("push", "--quiet", lease, self.remote, f"{commit or ''}:{ref}", token=token)
                return True
            except LoopError as error:
                # The answer may be all that was lost.
                if (tip := self.tip(branch)) != expected or tip == commit:
                    return tip == commit
                if not _may_pass(error.cause) or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)

    def _remotely(self, *args: str, token: Token | None = None) -> str:
        env = {}
        if token := token or self.token:
            login = base64.b64encode(f"x-access-token:{token.secret}".encode()).decode()
            env = {
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": f"http.{self.remote}.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
            }
        try:
            return self.word(*args, env=env)
        except GitError as error:
            raise LoopError(error.cause, self._fix(error.said, token)) from None

    def _fix(self, said: str, token: Token | None) -> str:
        fixes: dict[tuple[str, ...], str] = {
            (
                "GH006",
                "GH013",
                "protected branch",
            ): "Exempt that branch from the rule, or let the token bypass it.",
            (".lock': File exists",): "If no git command is running, delete the lock file named above.",
            (_WORKFLOW_TIMEOUT,): "Nothing is lost. The next run tries again.",
            ("`workflows` permission", "`workflow` scope"): "A person must push changes to workflows.",
            _NAME_TAKEN: "Rename the branch that is in the way: git cannot keep both `a` and `a/b`.",
            ("checked out",): "Switch your checkout to another branch.",
        }
        if token:
            fixes |= {
                ("error: 403", "denied", "not granted"): token.grant("contents: write"),
                ("Authentication", "Username"): token.renewal,
                ("not found",): f"Check the repository's name, and that {token.name} may read its contents.",
            }
        said = said.replace(self.remote, "the repository")
        fitting = (fix for signs, fix in fixes.items() if any(sign in said for sign in signs))
        return next(fitting, f"Check that {self.remote} can be reached.")

    def _lock(self) -> AbstractContextManager[None]:
        return holding(self.directory / "loopwright.lock")

    def files_digest(self, commit: str) -> str:
        """A digest of a commit's files. The loop's own commits of STATE.md leave it as it is."""
        rows = [row for row in self.fields("ls-tree", "-z", commit) if not row.endswith(f"\t{STATE_MD}")]
        return hashlib.sha256(repr(rows).encode()).hexdigest()[:12]
