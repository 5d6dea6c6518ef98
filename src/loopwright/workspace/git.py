"""Git's objects: read, combine and commit trees without a working tree, so that no repository code runs."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TypeVar, cast

from loopwright.errors import LoopError, PatchError

NAME, EMAIL = "Loopwright", "loopwright@noreply.invalid"
OLDEST_GIT = (2, 38)
"""The first version with `merge-tree --write-tree`."""
_PLAIN = {
    "GIT_ASKPASS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
UNCONFIGURED = {**_PLAIN, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_OWN_CONFIG = {**UNCONFIGURED, "GIT_CONFIG_GLOBAL": str(Path(__file__).with_name("gitconfig"))}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    f"core.attributesFile={os.devnull}",
    "gc.auto=0",
    "log.showSignature=false",
    "maintenance.auto=false",
)
_TIMEOUT_SECONDS = 900
_OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_ANSWERS_KEPT = 64

T = TypeVar("T")


class GitError(LoopError):
    def __init__(self, command: str, said: str) -> None:
        super().__init__(
            f"git {command} failed: {said}", "Fix the error that git reports, then run it again."
        )
        self.said = said


def run_git(
    *args: str,
    cwd: Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    answers: Container[int] = (0,),
    as_configured: bool = False,
) -> bytes:
    """Run git. `answers` are the exit codes that mean success. `as_configured` reads the user's settings."""
    _require_git(os.environ.get("PATH"))
    kept = ("GIT_SSL_", "GIT_CONFIG_") if as_configured else ("GIT_SSL_",)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(kept)}
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args],
            cwd=cwd,
            input=stdin,
            env={**inherited, **(_PLAIN if as_configured else _OWN_CONFIG), **(env or {})},
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            # Ctrl-C must not reach git halfway through a write.
            start_new_session=True,
        )
    except FileNotFoundError:
        raise GitError(args[0], f"there is no folder {cwd}") from None
    except subprocess.TimeoutExpired:
        raise GitError(args[0], f"no answer in {_TIMEOUT_SECONDS} seconds") from None
    if done.returncode in answers:
        return done.stdout
    said = (done.stderr or done.stdout).decode(errors="replace").strip()
    if "from promisor remote" in said:
        raise LoopError(
            "This is a partial clone, and lacks files of its history that Loopwright needs.",
            "Run `git fetch --refetch --no-filter`, and then this again.",
        )
    raise GitError(args[0], said)


@cache
def _require_git(path: str | None) -> None:
    """Check git's version now. An old one would otherwise fail only after money is spent."""
    fix = "Install git {}.{} or later, and put it on PATH.".format(*OLDEST_GIT)
    if not (program := shutil.which("git", path=path)):
        raise LoopError("git was not found.", fix)
    done = subprocess.run([program, "version"], capture_output=True, text=True)
    if tuple(map(int, re.findall(r"\d+", done.stdout)[:2])) < OLDEST_GIT:
        raise LoopError(f"{program} cannot be used: {(done.stdout or done.stderr).strip()}.", fix)


class Git:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._recalled = lru_cache(_ANSWERS_KEPT)(lambda work, *args: work(*args))

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        asked = (args, stdin, tuple((env or {}).items()))
        if args[0] in ("ls-tree", "diff-tree"):
            trees = [word for word in takewhile("--".__ne__, args[1:]) if not word.startswith("-")]
            return self._once(trees, self._run, *asked)
        if args[0] == "fetch":
            # A file of a commit that had not arrived was absent.
            self._recalled.cache_clear()
        return self._run(*asked)

    def _run(self, args: Sequence[str], stdin: bytes = b"", env: Iterable[tuple[str, str]] = ()) -> bytes:
        return run_git(*args, cwd=self.directory, stdin=stdin, env={"GIT_DIR": ".", **dict(env)})

    def _once(self, trees: Sequence[str], work: Callable[..., T], *args: object) -> T:
        """`work(*args)`, which depends only on `trees`. What an id names never changes, unlike a branch."""
        if trees and all(map(_OBJECT_ID.fullmatch, trees)):
            return cast(T, self._recalled(work, *args))
        return work(*args)

    def word(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env)).strip()

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args)).split("\0")[:-1]

    def object_format(self) -> str:
        """Git fetches only between repositories of one format."""
        return self.word("rev-parse", "--show-object-format")

    def has(self, commit: str) -> bool:
        return not self.word("cat-file", "--batch-check", stdin=f"{commit}\n".encode()).endswith("missing")

    def is_ancestor(self, commit: str, of: str) -> bool:
        return not self.word("rev-list", "-1", commit, f"^{of}")

    def names(self, tree: str, *folders: str) -> list[str]:
        return self.fields("ls-tree", "-r", "-z", "--name-only", tree, "--", *folders)

    def read(self, tree: str, path: str) -> bytes | None:
        """A file's content, through any symlink that stays inside the tree."""
        asked = os.fsencode(f"{tree}:{path}\0")
        command = ("cat-file", "--batch=%(objecttype)", "-z", "--follow-symlinks")
        answer = self._once([tree], self._run, command, asked)
        return answer[len(b"blob\n") : -1] if answer.startswith(b"blob\n") else None

    def grep(self, tree: str, texts: Sequence[str]) -> list[str]:
        """The text files that hold any of `texts`, none of which may be empty or hold a line break."""
        asked = ("grep", "-l", "-z", "-I", "-F", "-f", "-", tree)
        patterns = os.fsencode("".join(f"{text}\n" for text in texts))
        found = texts and run_git(
            *asked, cwd=self.directory, stdin=patterns, env={"GIT_DIR": "."}, answers=(0, 1)
        )
        return [name.partition(":")[2] for name in os.fsdecode(found or b"").split("\0")[:-1]]

    def filters(self, tree: str, paths: Iterable[str]) -> dict[str, str]:
        """The `filter` attribute of each path, by the tree's own .gitattributes."""
        asked = os.fsencode("".join(f"{path}\0" for path in paths))
        fields = os.fsdecode(self._once([tree], self._filters, tree, asked)).split("\0")
        return dict(zip(fields[:-1:3], fields[2::3], strict=True))

    def _filters(self, tree: str, asked: bytes) -> bytes:
        with self._index(tree) as index:
            return self.run("check-attr", "--cached", "-z", "--stdin", "filter", stdin=asked, env=index)

    def diff(self, old: str, new: str) -> bytes:
        return self.run("diff-tree", "-r", "-p", "-M", "--binary", "--full-index", old, new)

    def apply(self, tree: str, patch: bytes) -> str:
        return self._once([tree], self._applied, tree, patch)

    def _applied(self, tree: str, patch: bytes) -> str:
        with self._index(tree) as index:
            try:
                if patch:
                    self.run("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch, env=index)
                return self.word("write-tree", env=index)
            except GitError as error:
                raise PatchError(error.said) from None

    def merged(self, base: str, other: str) -> tuple[str, list[str]]:
        """The tree of a merge, and the files in it that hold conflict markers."""
        asked = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", base, other)
        tree, *conflicts = os.fsdecode(
            run_git(*asked, cwd=self.directory, env={"GIT_DIR": "."}, answers=(0, 1))
        ).split("\0")
        return tree, list(filter(None, conflicts))

    def is_ours(self, base: str, tip: str) -> bool:
        """Whether the loop alone has committed between the two."""
        return set(self.word("log", "--format=%ce", f"{base}..{tip}").split()) <= {EMAIL}

    def graft(self, tree: str, source: str, paths: Iterable[str]) -> str:
        """`tree`, with each of `paths` as it is in `source`: changed, added or absent."""
        wanted = set(paths)
        entries = (entry.partition("\t") for entry in self.fields("ls-tree", "-r", "-z", source))
        present = [f"{about}\t{path}" for about, _, path in entries if path in wanted]
        return self._edited(tree, [*(f"0 {'0' * len(tree)}\t{path}" for path in wanted), *present])

    def with_files(self, tree: str | None, files: Mapping[str, bytes | None]) -> str:
        """`tree`, with the files written. None removes a file, and an executable one stays executable."""
        listed = self.fields("ls-tree", "-r", "-z", tree, "--", *files) if tree else []
        modes = {entry.partition("\t")[2]: "100755" for entry in listed if entry.startswith("100755")}
        entries = [
            f"{modes.get(path, '100644')} {self.word('hash-object', '-w', '--stdin', stdin=content)}\t{path}"
            for path, content in files.items()
            if content is not None
        ]
        gone = [f"0 {'0' * len(tree)}\t{path}" for path, content in files.items() if tree and content is None]
        return self._edited(tree, [*gone, *entries])

    def commit(self, tree: str, parents: Sequence[str], message: str, at: datetime) -> str:
        """Make a commit. The same arguments always give the same commit."""
        identity = {"NAME": NAME, "EMAIL": EMAIL, "DATE": f"@{int(at.timestamp())} +0000"}
        env = {
            f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in identity.items()
        }
        return self.word(
            "commit-tree",
            tree,
            *(word for parent in parents for word in ("-p", parent)),
            stdin=message.encode(),
            env=env,
        )

    def _edited(self, tree: str | None, entries: list[str]) -> str:
        with self._index(tree) as index:
            listing = os.fsencode("".join(f"{entry}\0" for entry in entries))
            self.run("update-index", "-z", "--index-info", stdin=listing, env=index)
            return self.word("write-tree", env=index)

    @contextmanager
    def _index(self, tree: str | None) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(prefix="loopwright-index-") as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.run("read-tree", tree or "--empty", env=index)
            yield index
