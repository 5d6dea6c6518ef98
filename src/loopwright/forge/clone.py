"""The person's own clone, whose checkout changes only when they ask for a merge."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.workspace.git import Git, GitError, run_git


@dataclass(frozen=True)
class Clone:
    root: Path
    git: Git

    @classmethod
    def around(cls, folder: Path) -> "Clone":
        try:
            asked = run_git(
                "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", cwd=folder
            )
        except GitError as error:
            raise LoopError(
                f"{folder} is not in a git repository that can be used: {error.said}",
                "Run this in a clone of your repository.",
            ) from None
        root, common = os.fsdecode(asked).splitlines()
        return cls(Path(root), Git(Path(common)))

    @property
    def own_folder(self) -> Path:
        return self.git.directory / "loopwright"

    def default_branch(self) -> str:
        branches = self.git.word("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
        origin = self.git.word("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
        current = self.git.word("branch", "--show-current")
        if name := next((name for name in (origin, "main", "master", current) if name in branches), None):
            return name
        raise LoopError(f"{self.root} has no branch with a commit.", "Commit your files to `main` first.")

    def commit_of(self, revision: str) -> str:
        try:
            asked = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            return run_git(*asked, cwd=self.root).decode().strip()
        except GitError:
            raise LoopError(
                f"`{revision}` is not a commit in this repository.", "Check its spelling, or fetch it first."
            ) from None

    def fast_forward(self, branch: str, commit: str, source: Git) -> None:
        """Git refuses if that would lose a commit or an edit."""
        self.git.run("fetch", "--quiet", "--no-tags", str(source.directory), commit)
        is_here = run_git("branch", "--show-current", cwd=self.root).decode().strip() == branch
        step = ("merge", "--ff-only", commit) if is_here else ("fetch", ".", f"{commit}:refs/heads/{branch}")
        # With the person's own settings, which decide line endings and filters.
        done = subprocess.run(["git", *step, "--quiet"], cwd=self.root, capture_output=True, text=True)
        if done.returncode:
            raise LoopError(
                f"{branch} cannot be brought forward: {done.stderr.strip()}",
                "Commit or stash your changes, and run this again.",
            )
