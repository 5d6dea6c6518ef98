"""Several installs of one checkout. They take turns at the same paths, which installed programs record."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopwright.errors import PatchError
from loopwright.workspace.sandbox import Folders
from loopwright.workspace.working_tree import WorkingTree


@dataclass(eq=False)
class Environment:
    """A working tree, a $HOME and a /tmp, with all that one run of `setup` left in them."""

    files: WorkingTree
    shelf: Folders
    """Where its folders lie while another environment is in use. No command sees it."""
    own_temporary: frozenset[str] | None = None
    """What `setup` left in /tmp. None until it has ended."""


class Environments:
    """All share one .git. What an agent keeps in /tmp goes along, but never to where `setup` is to run."""

    def __init__(self, folders: Folders, files: WorkingTree) -> None:
        self._folders = folders
        self._scratch = self._new_folder()
        self.current = Environment(files, Folders(self._new_folder()))
        self._all = [self.current]

    def empty(self, files: WorkingTree) -> Environment:
        shelf = Folders(self._new_folder())
        shelf.create()
        self._all.append(Environment(files, shelf))
        return self._all[-1]

    def discard_all_but(self, *kept: Environment | None) -> None:
        for each in [each for each in self._all if each not in (self.current, *kept)]:
            self._all.remove(each)
            discard(each.shelf.root)

    def note_set_up(self) -> None:
        self.current.own_temporary = _names_in(self._folders.tmp)

    def use(self, wanted: Environment) -> None:
        if wanted is self.current:
            return
        here, leaving = self._folders, self.current
        with _as_the_tasks_fault():
            if leaving.own_temporary is not None:
                _move_entries(here.tmp, self._scratch, leaving.own_temporary)
            # A process that still runs there could have made one.
            remove(wanted.shelf.work / ".git")
            (here.work / ".git").rename(wanted.shelf.work / ".git")
            for source, target in ((here, leaving.shelf), (wanted.shelf, here)):
                for folder in (source.work, source.home, source.tmp):
                    folder.rename(target.root / folder.name)
            self.current = wanted
            if wanted.own_temporary is not None:
                _move_entries(self._scratch, here.tmp, frozenset())

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folders.private))


def _names_in(folder: Path) -> frozenset[str]:
    return frozenset(entry.name for entry in folder.iterdir())


def _move_entries(source: Path, target: Path, staying: frozenset[str]) -> None:
    for name in _names_in(source) - staying - _names_in(target):
        # Only root can move a read-only folder.
        if (source / name).is_symlink() or not (source / name).is_dir() or os.access(source / name, os.W_OK):
            (source / name).rename(target / name)


@contextmanager
def _as_the_tasks_fault() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PatchError(f"The checkout cannot change to other dependencies: {error.strerror}.") from None


def discard(root: Path) -> None:
    unlock(root)
    remove(root)


def unlock(path: Path) -> None:
    """Make everything writable, since some toolchains make their caches read-only."""
    subprocess.run(["chmod", "-R", "u+rwX", path], env={"PATH": os.defpath}, capture_output=True)


def remove(path: Path) -> None:
    """Remove with `rm`, which copes with folders of any depth."""
    subprocess.run(["rm", "-rf", path], env={"PATH": os.defpath}, capture_output=True)
