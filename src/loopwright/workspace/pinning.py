"""Give a task the versions of the toolchains that its project pins: installed ones, or else downloads."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.ecosystems.distributions import DISTRIBUTIONS
from loopwright.ecosystems.versions import Pin
from loopwright.errors import LoopError
from loopwright.models.config import CONFIG_FILE
from loopwright.text.console import cut, printable
from loopwright.text.secrets import Secrets
from loopwright.workspace.installed import Installed, find, first_on_path, version_of
from loopwright.workspace.sandbox import Folders
from loopwright.workspace.shell import Shell

_DOWNLOAD_SECONDS = 600
_SHARED_FOLDERS = tuple(map(Path, ("/bin", "/usr/bin", "/usr/local/bin")))


@dataclass
class Pinned:
    """The outcome of looking for the pinned toolchains."""

    environ: dict[str, str]
    """The job's variables, with the toolchains first on PATH."""
    variables: dict[str, str] = field(default_factory=dict)
    """For every command: what keeps a tool from choosing another version."""
    notes: list[str] = field(default_factory=list)
    """Each pin that is not met, in a sentence."""


def pinned(
    pins: Sequence[Pin],
    environ: Mapping[str, str],
    folders: Folders,
    shell_in: Callable[[Folders], Shell],
    say: Callable[[str], None],
) -> Pinned:
    """Meet the pins. Downloads go into `folders`, which the task's commands can read but not write."""
    result = Pinned(dict(environ))
    for pin in pins:
        if pin.is_minimum and not _is_too_old(pin, environ):
            continue
        asked = f"{DISTRIBUTIONS[pin.tool].title} {pin.version}{' or later' * pin.is_minimum}"
        found = find(pin, environ) or _download(pin, environ, folders, shell_in)
        if isinstance(found, str):
            cause = f"{pin.source} asks for {asked}, which is not installed"
            nearest = None if pin.source == CONFIG_FILE or pin.is_minimum else find(pin.series, environ)
            if not nearest and not pin.is_minimum:
                raise LoopError(f"{cause}.{found}", _fix(pin))
            used = nearest.version if nearest else "The one on PATH"
            result.notes.append(f"{cause} and could not be downloaded. {used} was used.")
            say(f"{result.notes[-1]} {_fix(pin)}")
            if nearest:
                _use(pin, nearest, result, folders.root / "bin")
        else:
            say(f"{DISTRIBUTIONS[pin.tool].title} {found.version}, for {pin.source}")
            _use(pin, found, result, folders.root / "bin")
    return result


def _is_too_old(pin: Pin, environ: Mapping[str, str]) -> bool:
    """A toolchain that is absent is not too old: many projects name one that their tests do not need."""
    program = first_on_path(pin.tool, environ)
    version = version_of(pin.tool, program, environ) if program else None
    return version is not None and not pin.is_met_by(version)


def _fix(pin: Pin) -> str:
    command = DISTRIBUTIONS[pin.tool].advice.format(version=pin.version)
    return (
        f"Install it, for example with `{command}`, or in an earlier step of the job. "
        f"To use the one on PATH, write `toolchains: {{{pin.tool}: system}}` in {CONFIG_FILE}."
    )


def _download(
    pin: Pin, environ: Mapping[str, str], folders: Folders, shell_in: Callable[[Folders], Shell]
) -> Installed | str:
    """The download, or what to add to the message that it is missing. No file of the project is near."""
    distribution = DISTRIBUTIONS[pin.tool]
    if not distribution.download:
        return ""
    own = Folders(folders.root / pin.tool)
    own.create()
    (own.work / ".git").mkdir()
    shell = shell_in(own)
    version = pin.series.version if pin.is_minimum else pin.version
    shell.say(f"downloading {distribution.title} {version}")
    mirror = {name: environ[name] for name in [distribution.mirror] if name and environ.get(name)}
    script = f"set -e\n{distribution.download}"
    done = shell.run(script, _DOWNLOAD_SECONDS, setup={**mirror, "VERSION": version})
    if done.ok and (found := find(replace(pin, is_minimum=False, version=version), _only_in(own.home))):
        return found
    said = cut(Secrets(mirror.values()).redact(printable(done.output)).strip(), 800)
    return f" Its download {'gave nothing that runs here' if done.ok else done.ending}.\n{said}".rstrip()


def _only_in(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": ""}


def _use(pin: Pin, found: Installed, result: Pinned, links: Path) -> None:
    environ, real = result.environ, found.program.resolve()
    home = real.parent.parent
    if pin.tool == "rust" and home.parent.name == "toolchains":
        environ |= {"RUSTUP_HOME": str(home.parent.parent), "RUSTUP_TOOLCHAIN": home.name}
        # rustup's own programs stay first, since only they understand `cargo +nightly`.
        environ["PATH"] = os.pathsep.join([environ.get("PATH", os.defpath), str(real.parent)])
        return
    if found.program != first_on_path(pin.tool, environ):
        folder = _folder_with(DISTRIBUTIONS[pin.tool].program, real, links)
        environ["PATH"] = os.pathsep.join([str(folder), environ.get("PATH", os.defpath)])
    if pin.tool == "java":
        environ["JAVA_HOME"] = str(home)
    elif pin.tool == "go":
        environ.pop("GOROOT", None)
        result.variables |= {} if pin.is_minimum else {"GOTOOLCHAIN": "local"}
    elif pin.tool == "python" and not pin.is_minimum:
        result.variables["UV_PYTHON"] = found.version


def _folder_with(name: str, program: Path, links: Path) -> Path:
    """A folder for the front of PATH. /usr/bin would bring every other program along."""
    if program.parent not in _SHARED_FOLDERS and (program.parent / name).resolve() == program:
        return program.parent
    links.mkdir(parents=True, exist_ok=True)
    for alias in {name, name.removesuffix("3")}:
        (links / alias).symlink_to(program)
    return links
