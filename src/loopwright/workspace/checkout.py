"""A task's working tree, and the way between it and git's trees."""

import os
import re
from contextlib import suppress
from pathlib import Path

from loopwright.errors import PatchError
from loopwright.workspace.git import Git, run_git
from loopwright.workspace.process import MAX_OUTPUT_BYTES, Completed
from loopwright.workspace.shell import Shell

_CACHES = (
    "__pycache__/",
    "*.pyc",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".coverage",
)
MAX_FILE_BYTES = MAX_OUTPUT_BYTES - 1


class Checkout:
    """Git reads the working tree only in the sandbox: a nested repository's settings can name programs."""

    def __init__(self, shell: Shell, source: Git, base: str) -> None:
        self.shell = shell
        self.base = base
        self.root = shell.folders.work
        self.git = Git(self.root / ".git")
        self._start = base
        self._setup_edits = b""
        # A fetch brings the base's history alone: no other branch, and nothing later.
        run_git("init", "--quiet", "--template=", "--initial-branch=work", cwd=self.root)
        self.git.run(
            "fetch", "-q", "--update-shallow", "--update-head-ok", str(source.directory), f"{base}:work"
        )
        run_git("reset", "--quiet", "--hard", cwd=self.root)
        shell.own_index.parent.mkdir()
        shell.own_index.write_bytes((self.git.directory / "index").read_bytes())
        self._exclude(*_CACHES)

    def settle_in(self) -> None:
        """Take all that set-up and the first verification have done as given: none of it enters a patch."""
        listing = self._git("ls-files", "-z", "--others", "--directory", "--exclude-standard")
        leftovers = os.fsdecode(listing).split("\0")[:-1]
        self._exclude(
            *("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in leftovers)
        )
        self._start = self._current()
        self._setup_edits = self.git.diff(self.base, self._start)

    def snapshot(self) -> str:
        """The base's tree with all that was changed since `settle_in`."""
        current = self._current()
        if not self._setup_edits:
            return current
        try:
            return self.git.apply(self.base, self.git.diff(self._start, current))
        except PatchError as error:
            raise PatchError(f"The change overlaps what `setup` or `verify` rewrites: {error}") from None

    def switch(self, tree: str) -> None:
        # Where the tree rewrites the same lines as set-up, its own version is the one to try.
        with suppress(PatchError):
            tree = self.git.apply(tree, self._setup_edits) if self._setup_edits else tree
        self._git("read-tree", "--reset", "-u", tree)
        self._git("clean", "-ffdq")

    def read(self, path: str) -> bytes:
        content = self._checked(
            self.shell.trusted("head", "-c", str(MAX_FILE_BYTES + 1), str(self._inside(path)))
        )
        if len(content) > MAX_FILE_BYTES:
            raise PatchError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes.")
        return content

    def write(self, path: str, content: bytes) -> None:
        target = self._inside(path)
        script = 'mkdir -p "$1" && cat > "$2"'
        self._checked(
            self.shell.trusted("sh", "-c", script, "sh", str(target.parent), str(target), stdin=content)
        )

    def _inside(self, path: str) -> Path:
        target = Path(os.path.realpath(self.root / path.replace("\0", "")))
        if not target.is_relative_to(self.root) or target.is_relative_to(self.git.directory):
            raise PatchError(f"{path} is outside the working tree.")
        if target.exists() and not target.is_file():
            raise PatchError(f"{path} is not a file.")
        return target

    def _current(self) -> str:
        self._git("add", "--all")
        return self._git("write-tree").decode().strip()

    def _git(self, *args: str) -> bytes:
        writable = (self.git.directory / "objects", self.shell.own_index.parent)
        return self._checked(self.shell.trusted("git", *args, writable=writable))

    def _checked(self, done: Completed) -> bytes:
        if not done.ok:
            raise PatchError(done.output.strip() or done.ending)
        return done.raw

    def _exclude(self, *patterns: str) -> None:
        (self.git.directory / "info").mkdir(exist_ok=True)
        with (self.git.directory / "info/exclude").open("ab") as file:
            file.write(os.fsencode("".join(f"{pattern}\n" for pattern in patterns)))
