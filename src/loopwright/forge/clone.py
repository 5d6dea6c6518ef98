"""The person's own clone, whose checkout changes only when they ask for a merge."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.workspace.git import Git, GitError, run_git

_REPOSITORY = re.compile(r"[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/? \(fetch\)")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")


@dataclass(frozen=True)
class Clone:
    root: Path
    git: Git

    @classmethod
    def around(cls, folder: Path) -> "Clone":
        try:
            # The person's `safe.directory` decides whether a clone of another owner's may be used.
            places = ("--path-format=absolute", "--show-toplevel", "--git-common-dir")
            asked = run_git("rev-parse", *places, cwd=folder, as_configured=True)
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
        listed = self.git.word("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
        branches = [name for name in listed if name and not name.startswith(("agent/", "loopwright/"))]
        origin = self.git.word("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
        current = self.git.word("branch", "--show-current")
        likely = (origin, "main", "master", "trunk", current, *([] if branches[1:] else branches))
        if name := next((name for name in likely if name in branches), None):
            return name
        if branches:
            raise LoopError(f"The default branch of {self.root} cannot be told.", "Switch to it.")
        raise LoopError(f"{self.root} has no branch with a commit.", "Commit your files to `main` first.")

    def commit_of(self, revision: str) -> str:
        try:
            asked = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            return run_git(*asked, cwd=self.root).decode().strip()
        except GitError:
            raise LoopError(
                f"`{revision}` is not a commit in this repository.", "Check its spelling, or fetch it first."
            ) from None

    def remotes(self) -> dict[str, str]:
        """The OWNER/NAME that each remote's address ends in."""
        listed = (line.split(maxsplit=1) for line in self.git.word("remote", "--verbose").splitlines())
        ends = ((name, _REPOSITORY.search(" ".join(rest))) for name, *rest in listed)
        return {name: found[1] for name, found in ends if found}

    def remote_for(self, repo: str) -> str | None:
        return next((name for name, named in self.remotes().items() if named.lower() == repo.lower()), None)

    def fast_forward(self, branch: str, commit: str, source: Git, remote: str | None = None) -> None:
        """Move the branch to `commit`, unless a commit or an edit would be lost. `remote` has it already."""
        tracking = f":refs/remotes/{remote}/{branch}" if remote else ""
        self.git.run(*_FETCH, str(source.directory), f"{commit}{tracking}")
        tip = self.git.word("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        if tip and not self.git.is_ancestor(tip, commit):
            raise LoopError(
                f"Your {branch} is left as it is, because it has commits of its own.", "Run this again."
            )
        if run_git("branch", "--show-current", cwd=self.root).decode().strip() == branch:
            step = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit]
        else:
            step = [*_FETCH, ".", f"{commit}:refs/heads/{branch}"]
        # With the person's own settings, which decide line endings and filters.
        done = subprocess.run(["git", *step], cwd=self.root, capture_output=True, text=True, errors="replace")
        if done.returncode:
            files = re.findall(r"(?m)^\t(.+)", done.stderr)
            why = f"your changes to {', '.join(files[:5])} would be lost" if files else done.stderr.strip()
            fix = "Commit or stash your changes" if files else "Fix the error that git reports"
            if "checked out at" in why:
                fix = f"Go to the worktree that has {branch} checked out"
            raise LoopError(f"Your {branch} is left as it is, because {why}.", f"{fix}, and run this again.")
