"""Run one task's commands, with a cleared environment, inside its sandbox."""

import os
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from string import Template

from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.workspace import toolchains
from loopwright.workspace.git import UNCONFIGURED
from loopwright.workspace.process import Completed, Process
from loopwright.workspace.sandbox import Folders, Sandbox

# As on a runner, TERM and NO_COLOR are not set: test suites depend on them.
_AS_IN_CI = {
    "CI": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    "LANG": "C.UTF-8",
    # Bytecode is matched to its source by size and second, which two trees in quick succession can share.
    "PYTHONDONTWRITEBYTECODE": "1",
    "SHELL": "/bin/bash",
    "USER": "agent",
}


class Shell:
    def __init__(
        self,
        folders: Folders,
        config: Config,
        environ: Mapping[str, str],
        seconds: float,
        stop: threading.Event,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.folders = folders
        self.stop = stop
        self.say = say
        self.sandbox = None if config.sandbox == "none" else Sandbox(folders, config.sandbox, environ)
        self._config = config
        self._environ = environ
        self._deadline = time.monotonic() + seconds
        self._path = os.pathsep.join(map(str, toolchains.search_path(environ)))

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def start(
        self, command: str, cwd: str = ".", stdin: bytes = b"", setup: Mapping[str, str] | None = None
    ) -> Process:
        """Start a command. `setup` holds the secrets of a set-up command, and gives it the network."""
        network = setup is not None
        script = command if cwd == "." else f"cd {shlex.quote(f'./{cwd}')} || exit\n{command}"
        return self._bash([script], {**self._variables(network), **(setup or {})}, stdin, network)

    def run(
        self,
        command: str,
        seconds: float,
        cwd: str = ".",
        stdin: bytes = b"",
        setup: Mapping[str, str] | None = None,
    ) -> Completed:
        return self.start(command, cwd, stdin, setup).wait(min(seconds, self.seconds_left), self.stop)

    def trusted(
        self, script: str, *args: str, stdin: bytes = b"", writable: Sequence[Path] = ()
    ) -> Completed:
        """Run the machine's own programs on the task's files, out of reach of the task's settings."""
        env = {**UNCONFIGURED, "PATH": self._path}
        return self._bash([f"set -e\n{script}", "bash", *args], env, stdin, writable=writable).wait(
            600, self.stop
        )

    @property
    def temporary(self) -> Path:
        """$TMPDIR, as commands see it."""
        return Path("/tmp") if self.sandbox else self.folders.tmp

    def _bash(
        self,
        words: Sequence[str],
        env: Mapping[str, str],
        stdin: bytes,
        network: bool = False,
        writable: Sequence[Path] = (),
    ) -> Process:
        if not (bash := shutil.which("bash", path=self._path)):
            raise LoopError("bash was not found.", "Install bash and put it on PATH.")
        argv = [bash, "--norc", "-o", "pipefail", "-c", *words]
        if self.sandbox:
            return self.sandbox.start(argv, env, stdin, network, writable)
        return Process(argv, env, self.folders.work, stdin)

    def _variables(self, network: bool) -> dict[str, str]:
        folders = self.folders
        places = {
            "PATH": f"{folders.home}/.local/bin{os.pathsep}{self._path}",
            "HOME": str(folders.home),
            "PWD": str(folders.work),
        }
        stated = {
            name: str(value).lower()
            if isinstance(value, bool)
            else Template(str(value)).safe_substitute(places)
            for name, value in self._config.env.items()
        }
        temporary = {"TMPDIR": str(self.temporary)}
        return toolchains.variables(self._environ, network) | _AS_IN_CI | places | temporary | stated
