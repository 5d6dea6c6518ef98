"""A task's working tree, and the way between it and git's trees."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwright.errors import LoopError, PatchError
from loopwright.models.reasons import AttemptCode
from loopwright.text.console import cut
from loopwright.workspace.git import Git, run_git
from loopwright.workspace.process import MAX_OUTPUT_BYTES, Completed
from loopwright.workspace.shell import Shell

CACHES = (
    "__pycache__/",
    "*.pyc",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".coverage",
)
MAX_FILE_BYTES = MAX_OUTPUT_BYTES - 1
MAX_CHANGED_BYTES = 30_000_000


# Unlike `git add`, these never ask a nested repository for its status, which runs programs that it names.
_RECORD = """
git diff-files -z --name-only --diff-filter=D --ignore-submodules=dirty |
  git update-index -z --force-remove --stdin
git ls-files -z --cached --others --exclude-standard | git update-index -z --add --remove --replace --stdin
git write-tree
"""
_LIST_CHANGED = """
git diff-files -z --name-only --diff-filter=d --ignore-submodules=dirty
git ls-files -z --others --exclude-standard
"""
# A .gitignore saves nothing from removal: only what was there at `settle_in` stays.
_RESTORE = """
git read-tree --reset -u "$1"
git ls-files -z --others --directory --exclude-from=.git/info/exclude | xargs -0 rm -rf --
"""


def require_small(root: Path, changed: Iterable[str]) -> None:
    """Refuse huge files by their size, before git reads them into memory."""
    sizes = {name: (root / name).lstat().st_size for name in changed if os.path.lexists(root / name)}
    if (size := sum(sizes.values())) > MAX_CHANGED_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise PatchError(AttemptCode.FILES_TOO_LARGE.reason(size=size, limit=MAX_CHANGED_BYTES, path=largest))


def _pattern(path: str) -> str:
    """Matches the path, in an exclude or attributes file. Neither can spell every kind of white space."""
    return "/" + re.sub(r"[ \t\r\n]", "[[:space:]]", re.sub(r"[\\*?\[]", r"\\\g<0>", path))


class Checkout:
    """A task's working tree. Git touches it only inside the sandbox."""

    def __init__(self, shell: Shell, source: Git, base: str) -> None:
        self.shell = shell
        self.base = base
        self.root = shell.folders.work
        self.git = Git(self.root / ".git")
        self.notes: list[str] = []
        """How the checkout falls short of what the project asks for, in sentences."""
        self._start = base
        self._setup_edits = b""
        # A fetch brings the base's history alone: no other branch, and nothing later.
        hashing = f"--object-format={source.object_format()}"
        run_git("init", "--quiet", "--template=", "--initial-branch=work", hashing, cwd=self.root)
        self.git.run(
            "fetch", "-q", "--update-shallow", "--update-head-ok", str(source.directory), f"{base}:work"
        )
        shell.own_index.parent.mkdir()
        self._note("exclude", CACHES)
        with _as_trouble():
            self._keep_committed_line_endings()
            self._git('git read-tree --reset -u "$1"', base)
        shutil.copy2(shell.own_index, self.git.directory / "index")

    def _keep_committed_line_endings(self) -> None:
        """Stop git from converting files committed with CRLF, whose every line would then differ."""
        listing = self._git('git read-tree "$1"; git ls-files -z --eol', self.base).split("\0")
        entries = (re.fullmatch(r"(?s)i/(?:crlf|mixed) .*?attr/text.*?\t(.*)", entry) for entry in listing)
        self._note("attributes", (f"{_pattern(entry[1])} -text" for entry in entries if entry))

    def settle_in(self) -> None:
        """Ignore what set-up and the first verification have changed, so that none of it enters a patch."""
        with _as_trouble():
            # Ignored files are listed too, since the patch may change .gitignore.
            leftovers = self._git("git ls-files -z --others --directory").split("\0")[:-1]
            self._note("exclude", map(_pattern, leftovers))
            self._start = self._current()
        self._setup_edits = self.git.diff(self.base, self._start)

    def snapshot(self) -> str:
        """The base's tree with all that was changed since `settle_in`."""
        require_small(self.root, self._git(_LIST_CHANGED).split("\0")[:-1])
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
        self._git(_RESTORE, tree)

    def read(self, path: str) -> bytes:
        done = self.shell.trusted('head -c "$1" "$2"', str(MAX_FILE_BYTES + 1), str(self._inside(path)))
        if len(content := _checked(done)) > MAX_FILE_BYTES:
            raise PatchError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes.")
        return content

    def write(self, path: str, content: bytes) -> None:
        target = self._inside(path)
        _checked(
            self.shell.trusted('mkdir -p "$1"; cat > "$2"', str(target.parent), str(target), stdin=content)
        )

    def _inside(self, path: str) -> Path:
        """A file of the working tree or of $TMPDIR, as commands see it."""
        temporary = self.shell.temporary
        expanded = re.sub(r"^\$(?:TMPDIR|\{TMPDIR\})(?=/)", lambda _: str(temporary), path)
        if re.match(r"~/|\$\{?[A-Z_]+\}?/", expanded):
            raise PatchError(f"{path} is outside the working tree. Only $TMPDIR is expanded.")
        try:
            named = Path(os.path.normpath(self.root / expanded))
            is_scratch = named.is_relative_to(temporary) and expanded.startswith(f"{temporary}/")
            if is_scratch and not named.is_relative_to(self.root):
                top, target = self.shell.folders.tmp, self.shell.folders.tmp / named.relative_to(temporary)
            else:
                top, target = self.root, self.root / expanded
            target = Path(os.path.realpath(target))
            if not target.is_relative_to(top) or target.is_relative_to(self.git.directory):
                raise PatchError(f"{path} is outside the working tree.")
            if target.exists() and not target.is_file():
                raise PatchError(f"{path} is not a file.")
        except (OSError, ValueError, RecursionError):
            raise PatchError(f"{path[:200]!r} is not a usable path.") from None
        return target if top == self.root else temporary / target.relative_to(top)

    def _current(self) -> str:
        return self._git(_RECORD).strip()

    def _git(self, script: str, *args: str) -> str:
        """Run a git script in the sandbox. Its output comes through a file, whole and without warnings."""
        answer = self.shell.own_index.with_name("answer")
        writable = (self.git.directory / "objects", answer.parent)
        _checked(self.shell.trusted(f"exec > {shlex.quote(str(answer))}\n{script}", *args, writable=writable))
        return os.fsdecode(answer.read_bytes())

    def _note(self, name: str, lines: Iterable[str]) -> None:
        (self.git.directory / "info").mkdir(exist_ok=True)
        with (self.git.directory / "info" / name).open("ab") as file:
            file.write(os.fsencode("".join(f"{line}\n" for line in lines)))


def _checked(done: Completed) -> bytes:
    if not done.ok:
        raise PatchError(cut(done.output.strip(), 1500) or done.ending)
    return done.raw


@contextmanager
def _as_trouble() -> Iterator[None]:
    """Report a failure as the loop's error and not the task's, since no agent has worked yet."""
    try:
        yield
    except PatchError as error:
        raise LoopError(
            f"The checkout of the default branch cannot be used: {error}",
            "Fix the error above, in the repository or in `setup`, `verify` or `sandbox` in loop.yaml.",
        ) from None
