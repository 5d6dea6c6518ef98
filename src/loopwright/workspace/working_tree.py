"""The files of a repository and of its submodules, and the way between them and git's trees."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from loopwright.errors import PatchError
from loopwright.text.console import cut
from loopwright.text.names import listed
from loopwright.workspace.git import Git
from loopwright.workspace.process import Completed
from loopwright.workspace.shell import Shell
from loopwright.workspace.submodules import Submodule, pointers, submodules_of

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
git ls-files -z --others --directory --exclude-from="$GIT_DIR/info/exclude" | xargs -0 rm -rf --
"""
# This .git is for the task's commands. Nothing of it is trusted, and only its HEAD is ever read.
_SHOW_AS_REPOSITORY = """
rm -rf .git
(unset GIT_DIR GIT_WORK_TREE; git init --quiet --template= --object-format="$2")
echo "$GIT_DIR/objects" > .git/objects/info/alternates
echo "$1" > .git/HEAD
cp -p "$GIT_INDEX_FILE" .git/index
[ ! -e "$GIT_DIR/shallow" ] || cp "$GIT_DIR/shallow" .git
"""


def checked(done: Completed) -> bytes:
    if not done.ok:
        raise PatchError(cut(done.output.strip(), 1500) or done.ending)
    return done.raw


def _pattern(path: str) -> str:
    """Matches the path, in an exclude or attributes file. Neither can spell every kind of white space."""
    return "/" + re.sub(r"[ \t\r\n]", "[[:space:]]", re.sub(r"[\\*?\[]", r"\\\g<0>", path))


class WorkingTree:
    """Git touches the files only inside the sandbox, and with an index that no command sees."""

    def __init__(self, shell: Shell, git: Git, root: Path, base: str) -> None:
        self._shell, self._git, self.root, self._base = shell, git, root, base
        self.index = Path(tempfile.mkdtemp(dir=shell.folders.private)) / "index"
        self._start = base
        self._setup_edits = b""
        self._nested: dict[str, _SubmoduleTree] = {}

    def check_out(self, submodules: Mapping[str, Submodule], ignored: Sequence[str]) -> list[str]:
        """Fill the empty folder. Returns a sentence for each submodule that could not be fetched."""
        self._note("exclude", ignored)
        self._keep_committed_line_endings()
        self._run('git read-tree --reset -u "$1"', self._base)
        notes = []
        for path, commit in pointers(self._git, self._base).items() if submodules else ():
            self._nested[path] = _SubmoduleTree(
                self._shell, submodules[path], self.root / path, commit, ignored
            )
            notes += self._nested[path].notes
        return notes

    def _keep_committed_line_endings(self) -> None:
        """Stop git from converting files committed with CRLF, whose every line would then differ."""
        listing = self._run('git read-tree "$1"; git ls-files -z --eol', self._base).split("\0")
        entries = (re.fullmatch(r"(?s)i/(?:crlf|mixed) .*?attr/text.*?\t(.*)", entry) for entry in listing)
        self._note("attributes", (f"{_pattern(entry[1])} -text" for entry in entries if entry))

    def settle_in(self, like: "WorkingTree | None" = None) -> None:
        """Ignore what has been changed so far, so that none of it enters a snapshot.

        `like` has been verified too, and so knows which tracked files that rewrites.
        """
        # Ignored files are listed too, since the patch may change .gitignore.
        leftovers = self._run("git ls-files -z --others --directory").split("\0")[:-1]
        self._note("exclude", map(_pattern, leftovers))
        self._start = self._run(_RECORD).strip()
        with suppress(PatchError):
            self._start = self._git.apply(self._start, like._setup_edits) if like else self._start
        self._setup_edits = self._git.diff(self._base, self._start)
        for nested in self._present():
            nested.files.settle_in()

    def changed_files(self) -> list[str]:
        """The new and changed files, by their paths from the root. Listing them reads none."""
        inner = (
            f"{nested.files.root.relative_to(self.root)}/{name}"
            for nested in self._present()
            for name in nested.files.changed_files()
        )
        return [*self._run(_LIST_CHANGED).split("\0")[:-1], *inner]

    def snapshot(self) -> str:
        """The base's tree with all that was changed since `settle_in`."""
        tree = self._run(_RECORD).strip()
        try:
            tree = (
                self._git.apply(self._base, self._git.diff(self._start, tree)) if self._setup_edits else tree
            )
        except PatchError as error:
            raise PatchError(f"The change overlaps what `setup` or `verify` rewrites: {error}") from None
        for path, commit in self._pointers(tree).items():
            self._nested[path].require_only_moved(commit)
        return tree

    def switch(self, tree: str) -> None:
        wanted = self._pointers(tree)
        # Git would leave the files of a submodule that is gone.
        if gone := [path for path in self._nested if path not in wanted]:
            self._run('rm -rf -- "$@"', *gone)
        # Where the tree rewrites the same lines as set-up, its own version is the one to try.
        with suppress(PatchError):
            tree = self._git.apply(tree, self._setup_edits) if self._setup_edits else tree
        self._run(_RESTORE, tree)
        for path, commit in wanted.items():
            self._nested[path].switch(commit)

    def show_as_repository(self, commit: str) -> None:
        self._run(_SHOW_AS_REPOSITORY, commit, self._git.object_format())

    def _pointers(self, tree: str) -> dict[str, str]:
        found = pointers(self._git, tree) if self._nested else {}
        return {path: commit for path, commit in found.items() if path in self._nested}

    def _present(self) -> Iterator["_SubmoduleTree"]:
        for nested in self._nested.values():
            if os.path.realpath(nested.files.root) == str(nested.files.root) and nested.files.root.is_dir():
                yield nested

    def _run(self, script: str, *args: str) -> str:
        """Run a git script in the sandbox. Its output comes through a file, whole and without warnings."""
        answer = self.index.with_name("answer")
        places = {"GIT_DIR": self._git.directory, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": self.index}
        lines = [
            f"exec > {shlex.quote(str(answer))}",
            *(f"export {name}={shlex.quote(str(place))}" for name, place in places.items()),
            'cd "$GIT_WORK_TREE"',
            script,
        ]
        writable = (self._git.directory / "objects", answer.parent)
        checked(self._shell.trusted("\n".join(lines), *args, writable=writable))
        return os.fsdecode(answer.read_bytes())

    def _note(self, name: str, lines: Iterable[str]) -> None:
        (self._git.directory / "info").mkdir(exist_ok=True)
        with (self._git.directory / "info" / name).open("ab") as file:
            file.write(os.fsencode("".join(f"{line}\n" for line in lines)))


class _SubmoduleTree:
    """A submodule's files. One that is not fetched is an empty tree, so that edits to it are still seen."""

    def __init__(
        self, shell: Shell, submodule: Submodule, root: Path, commit: str, ignored: Sequence[str]
    ) -> None:
        self._submodule, self._git = submodule, submodule.git
        self._name = listed([str(root.relative_to(shell.folders.work))])
        failure = submodule.fetch(commit) if submodule.is_wanted else None
        self._is_fetched = submodule.is_wanted and not failure
        self._pointer = commit
        self._shown = commit if self._is_fetched else self._git.with_files(None, {})
        self.files = WorkingTree(shell, self._git, root, self._shown)
        self.notes = self.files.check_out(submodules_of(self._git, self._shown, submodule.upstream), ignored)
        if self._is_fetched:
            self.files.show_as_repository(commit)
        if failure:
            self.notes.append(
                f"The submodule {self._name} is empty, since it could not be fetched: {failure}"
            )

    def switch(self, commit: str) -> None:
        if self._is_fetched:
            self._require_upstream(commit)
            self._shown = commit
        self._pointer = commit
        self.files.switch(self._shown)
        if self._is_fetched:
            self.files.show_as_repository(commit)

    def require_only_moved(self, commit: str) -> None:
        """Refuse what a patch cannot hold: it has the submodule's commit, and none of its files."""
        allowed = [self._shown]
        if commit != self._pointer:
            self._require_upstream(commit)
            allowed.append(commit)
        tree = self.files.snapshot()
        edits = [self._git.fields("diff-tree", "-r", "-z", "--name-only", each, tree) for each in allowed]
        if all(edits):
            raise PatchError(
                f"Files in the submodule {self._name} are changed: {listed(edits[-1])}. They belong to "
                "another repository, so no pull request here can hold them."
            )

    def _require_upstream(self, commit: str) -> None:
        if failure := self._submodule.fetch(commit):
            raise PatchError(
                f"The submodule {self._name} is moved to {commit[:12]}, which could not be fetched from its "
                f"repository, and must be pushed there first: {failure}"
            )
