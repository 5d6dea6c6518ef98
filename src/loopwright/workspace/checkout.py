"""A task's working tree, and the way between it and git's trees."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from loopwright.ecosystems.dependencies.declared import Declared
from loopwright.errors import LoopError, PatchError
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode
from loopwright.workspace.declarations import dependency_change
from loopwright.workspace.environments import Environment, Environments
from loopwright.workspace.git import Git, run_git
from loopwright.workspace.process import MAX_OUTPUT_BYTES
from loopwright.workspace.shell import Shell
from loopwright.workspace.submodules import Submodule, Upstream, pointers, submodules_of
from loopwright.workspace.working_tree import WorkingTree, checked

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


def require_small(root: Path, changed: Iterable[str]) -> None:
    """Refuse huge files by their size, before git reads them into memory."""
    sizes = {name: (root / name).lstat().st_size for name in changed if os.path.lexists(root / name)}
    if (size := sum(sizes.values())) > MAX_CHANGED_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise PatchError(AttemptCode.FILES_TOO_LARGE.reason(size=size, limit=MAX_CHANGED_BYTES, path=largest))


class Checkout:
    """A task's working tree. Git touches it only inside the sandbox."""

    def __init__(self, shell: Shell, source: Git, base: str, config: Config) -> None:
        self.shell = shell
        self.base = base
        self.root = shell.folders.work
        self.git = Git(self.root / ".git")
        # A fetch brings the base's history alone: no other branch, and nothing later.
        hashing = f"--object-format={source.object_format()}"
        run_git("init", "--quiet", "--template=", "--initial-branch=work", hashing, cwd=self.root)
        (self.git.directory / "hooks").mkdir()
        self.git.run(
            "fetch", "-q", "--update-shallow", "--update-head-ok", str(source.directory), f"{base}:work"
        )
        self.submodules = _submodules(self.git, source, base, config)
        self._environments = Environments(shell.folders, WorkingTree(shell, self.git, self.root, base))
        self._of_base = self._environments.current
        self._of_patch: Environment | None = None
        self.installed: Mapping[str, Declared] = {}
        """The changed declarations that are installed, beside the base's."""
        self.unfinished_setup: Sequence[str] = ()
        """The commands of `setup` that are left for the patch's source, since the base's fails with those."""
        self._arriving: str | None = None
        """The tree of a change of environment that was cut short. The files on disk are another tree's."""
        with _as_trouble():
            self.notes = self._files.check_out(self.submodules, CACHES)
            """How the checkout falls short of what the project asks for, in sentences."""
        shutil.copy2(self._files.index, self.git.directory / "index")
        for note in self.notes:
            shell.say(note)

    @property
    def _files(self) -> WorkingTree:
        return self._environments.current.files

    def note_set_up(self) -> None:
        """`setup` has ended, so whatever comes to lie in /tmp is scratch."""
        self._environments.note_set_up()

    def settle_in(self) -> None:
        """Ignore what set-up and the first verification have changed, so that none of it enters a patch."""
        with _as_trouble():
            self._files.settle_in()

    def snapshot(self) -> str:
        """The base's tree with all that was changed since `settle_in`."""
        if self._arriving:
            return self._arriving
        require_small(self.root, self._files.changed_files())
        return self._files.snapshot()

    def switch(self, tree: str) -> None:
        """Show the tree. One that changes dependencies gets the patch's, once those are installed."""
        if self._of_patch:
            is_changed = dependency_change(self.git, self.base, tree).declared
            self._arriving = tree
            self._environments.use(self._of_patch if is_changed else self._of_base)
            self._environments.discard_all_but(self._of_base, self._of_patch)
        self.show_here(tree)
        self._arriving = None

    def show_here(self, tree: str) -> None:
        """Show the tree with whatever is installed now."""
        self._files.switch(tree)

    @contextmanager
    def fresh(self, tree: str, declared: Mapping[str, Declared] | None = None) -> Iterator[None]:
        """While this lasts, commands find the tree and nothing that any earlier command has left.

        With `declared`, the result is kept as the patch's environment, for `switch` to use.
        """
        environments, earlier = self._environments, self._environments.current
        fresh = environments.empty(WorkingTree(self.shell, self.git, self.root, tree))
        environments.use(fresh)
        try:
            fresh.files.check_out(self.submodules, CACHES)
            yield
            if declared:
                environments.note_set_up()
                fresh.files.settle_in(like=self._of_base.files)
                self._of_patch, self.installed = fresh, declared
        finally:
            environments.use(earlier)
            environments.discard_all_but(self._of_base, self._of_patch)

    def read(self, path: str) -> bytes:
        done = self.shell.trusted('head -c "$1" "$2"', str(MAX_FILE_BYTES + 1), str(self._inside(path)))
        if len(content := checked(done)) > MAX_FILE_BYTES:
            raise PatchError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes.")
        return content

    def write(self, path: str, content: bytes) -> None:
        target = self._inside(path)
        checked(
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


def _submodules(git: Git, source: Git, base: str, config: Config) -> dict[str, Submodule]:
    if not pointers(git, base):
        return {}
    found = submodules_of(git, base, Upstream.of(source) if config.submodules else None)
    for path, submodule in found.items():
        # Git refuses to clone into a folder that is not empty.
        if any(re.search(rf"(?s)\bclone\b.*{re.escape(path)}", command) for command in config.setup):
            submodule.is_wanted = False
        # With these, `git submodule update --init` has nothing to write to the read-only .git.
        git.run("config", f"submodule.{submodule.name}.url", submodule.upstream.address or path)
        git.run("config", f"submodule.{submodule.name}.active", "true")
    return found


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
