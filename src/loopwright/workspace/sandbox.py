"""The bounds within which every command of an agent or of the repository runs."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopwright.errors import LoopError
from loopwright.models.config import SandboxOptions
from loopwright.workspace import toolchains
from loopwright.workspace.forwarding import forwarded
from loopwright.workspace.process import Process

_ISOLATION = (
    "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
    "--hostname", "localhost", "--cap-drop", "ALL", "--die-with-parent", "--new-session",
)  # fmt: skip
_HOW_TO_GET_ONE = (
    "Install bubblewrap (`sudo apt-get install bubblewrap`). On Ubuntu 24.04 and later, also run "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Where it cannot run, such as on macOS, "
    "`sandbox: none` in loop.yaml runs commands with all of your rights."
)
_UNPRIVILEGED_ID = 1000
_TMP = Path("/tmp")
# Root may change the kernel's settings by owning their files, with no capability.
_KERNEL = ("--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys", "--dev", "/dev")


@dataclass(frozen=True)
class Folders:
    """One task's folders on the machine."""

    root: Path

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    @property
    def private(self) -> Path:
        """The harness's own files, which commands do not see."""
        return self.root / "private"

    def create(self) -> None:
        for folder in (self.work, self.home, self.tmp, self.private):
            folder.mkdir(parents=True, exist_ok=True)


def _program(name: str, environ: Mapping[str, str], fix: str) -> str:
    found = shutil.which(name, path=os.pathsep.join(map(str, toolchains.search_path(environ))))
    if not found:
        raise LoopError(f"The sandbox cannot start: {name} was not found.", fix)
    return found


def _system() -> list[str]:
    words = []
    for path in toolchains.SYSTEM:
        is_link = path.is_symlink()
        words += ["--symlink", str(path.readlink()), str(path)] if is_link else _shown([path])
    return words


def _shown(paths: Sequence[Path], how: str = "--ro-bind-try") -> list[str]:
    return [word for path in paths for word in (how, str(path), str(path))]


def _installed(path: Path) -> list[str]:
    """The options that show an installation. A link stays one, so that a program finds its libraries."""
    if path.resolve() == path or path.parent == _TMP:
        return _shown([path])
    return ["--symlink", str(path.resolve()), str(path)]


def require_sandbox(environ: Mapping[str, str]) -> str:
    """The path of a bubblewrap that works here."""
    bwrap = _program("bwrap", environ, _HOW_TO_GET_ONE)
    trial = [bwrap, *_ISOLATION, "--unshare-net", *_system(), *_KERNEL]
    done = subprocess.run([*trial, "/bin/sh", "-c", ":"], env={}, capture_output=True, text=True)
    if done.returncode:
        raise LoopError(f"The sandbox cannot start: {done.stderr.strip()}", _HOW_TO_GET_ONE)
    return bwrap


class Sandbox:
    def __init__(self, folders: Folders, options: SandboxOptions, environ: Mapping[str, str]) -> None:
        self._folders = folders
        self._environ = environ
        self._settings = {network: toolchains.settings(environ, network) for network in (False, True)}
        self._bwrap = require_sandbox(environ)
        self._joining: list[str] = []
        self._installations = toolchains.installations(environ)
        self._logins = toolchains.logins(self._installations)
        self._extras = [_extra(path, environ) for path in options.read]
        # Postgres and others refuse to run as root, and look their user up by id.
        self._id = os.getuid() or _UNPRIVILEGED_ID
        for name, content in {
            "passwd": f"agent:x:{self._id}:{self._id}::{folders.home}:/bin/bash\n",
            "group": f"agent:x:{self._id}:\n",
            "hosts": "127.0.0.1 localhost\n::1 localhost\n",
            "empty": "",
        }.items():
            (folders.private / name).write_text(content)

    def start(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        stdin: bytes,
        network: bool,
        writable: Sequence[Path],
    ) -> Process:
        joining = [] if network else self._joining
        words = [
            *_ISOLATION,
            "--uid",
            str(self._id),
            "--gid",
            str(self._id),
            *self._mounts(network, writable),
        ]
        words += [] if network or joining else ["--unshare-net"]
        # Bubblewrap itself runs outside, where a variable such as LD_LIBRARY_PATH would load the task's code.
        # A file keeps the values off the command line, which every user of the machine can read.
        words += [word for name, value in env.items() for word in ("--setenv", name, value)]
        with tempfile.TemporaryFile() as options:
            options.write(os.fsencode("".join(word.replace("\0", "") + "\0" for word in words)))
            options.seek(0)
            command = [*joining, self._bwrap, "--args", str(options.fileno()), "--", *argv]
            return Process(command, {}, self._folders.private, stdin, [options.fileno()])

    def _mounts(self, network: bool, writable: Sequence[Path]) -> list[str]:
        folders = self._folders
        settings = self._settings[network]
        # Mount points deep in /tmp would lie in the task's own folder, where it could swap them for links.
        paths = (folders.work, *self._installations, *self._extras, *settings)
        stands = sorted({f"/tmp/{path.parts[2]}" for path in paths if _TMP in path.parent.parents})
        words = [*_system(), *_KERNEL, "--bind", str(folders.tmp), "/tmp"]
        words += [word for stand in stands for word in ("--tmpfs", stand)]
        words += [word for path in self._installations for word in _installed(path)]
        words += [
            word for path in self._logins for word in ("--ro-bind", str(folders.private / "empty"), str(path))
        ]
        words += _shown([*settings, *self._extras])
        for name in ("passwd", "group") if network else ("passwd", "group", "hosts"):
            words += ["--ro-bind", str(folders.private / name), f"/etc/{name}"]
        words += _shown([folders.work, folders.home], "--bind") + _shown([folders.work / ".git"], "--ro-bind")
        # Many projects install git hooks with their dependencies, and fail if they cannot.
        if (hooks := folders.work / ".git" / "hooks").is_dir():
            words += ["--tmpfs", str(hooks)]
        words += _shown(writable, "--bind")
        # A write that would vanish with the command fails instead.
        words += [word for stand in (*stands, "/") for word in ("--remount-ro", stand)]
        return [*words, "--chdir", str(folders.work)]

    @property
    def shares_loopback(self) -> bool:
        return bool(self._joining)

    def forwarding(self, port: int) -> AbstractContextManager[None]:
        """While this lasts, that port of the shared loopback leads to the machine's."""
        assert self.shares_loopback
        return forwarded(port, self._joining)

    @contextmanager
    def shared_loopback(self) -> Iterator[None]:
        """While this lasts, commands share one private network, so that they can reach the services."""
        nsenter = _program("nsenter", self._environ, "Install util-linux, which servers in the sandbox need.")
        isolation = ["--unshare-user", "--uid", "0", "--gid", "0", "--unshare-net", "--die-with-parent"]
        holder = [self._bwrap, *isolation, "--json-status-fd", "2", *_system()]
        holder += ["/bin/sh", "-c", "echo; read _"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            holder, env={}, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        ) as held:
            assert held.stdout and held.stderr
            if not held.stdout.readline():
                raise LoopError(f"The sandbox cannot start: {held.stderr.read().decode()}", _HOW_TO_GET_ONE)
            target = str(json.loads(held.stderr.readline())["child-pid"])
            self._joining = [nsenter, "--target", target, "--user", "--net", "--preserve-credentials"]
            try:
                yield
            finally:
                self._joining = []
                held.communicate()


def _extra(written: str, environ: Mapping[str, str]) -> Path:
    path = Path(environ.get("HOME", "~") + written[1:] if written.startswith("~/") else written)
    if not path.is_absolute() or not os.access(path, os.R_OK):
        raise LoopError(
            f"`sandbox.read` names {written}, which is not a readable, absolute path on this machine.",
            "Correct it in loop.yaml, or remove it.",
        )
    real = path.resolve()
    if _TMP.is_relative_to(real) or any(map(real.is_relative_to, ("/dev", "/proc", "/run"))):
        raise LoopError(
            f"`sandbox.read` names {written}, which would show the job's processes or sockets.",
            "Name the folder of the toolchain itself.",
        )
    return Path(os.path.normpath(path))
