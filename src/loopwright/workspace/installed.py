"""Find the version of a toolchain that a project pins, among those that a machine has."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template

from loopwright.ecosystems.distributions import DISTRIBUTIONS
from loopwright.ecosystems.versions import Pin, numbers_of
from loopwright.workspace.toolchains import search_path

_ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Installed:
    program: Path
    version: str


def first_on_path(tool: str, environ: Mapping[str, str]) -> Path | None:
    found = shutil.which(DISTRIBUTIONS[tool].program, path=os.pathsep.join(map(str, search_path(environ))))
    return Path(found) if found else None


def version_of(tool: str, program: Path, environ: Mapping[str, str]) -> str | None:
    """What the machine's own program says. It runs outside the sandbox, so far from any project."""
    distribution = DISTRIBUTIONS[tool]
    env = {**environ, "GOTOOLCHAIN": "local", "GOROOT": ""}
    try:
        done = subprocess.run(
            [program, distribution.asking], cwd="/", env=env, capture_output=True, timeout=_ANSWER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(distribution.answer, (done.stdout + done.stderr).decode(errors="replace"))
    return found[1] if found and not done.returncode else None


def find(pin: Pin, environ: Mapping[str, str]) -> Installed | None:
    """The first on PATH that meets the pin, or else the best that a version manager or a runner keeps."""
    name = DISTRIBUTIONS[pin.tool].program
    names = (name, f"python{pin.series.version}") if pin.tool == "python" else (name,)
    folders = [folder for folder in search_path(environ) if not _holds_shims(folder)]
    for program in (folder / name for folder in folders for name in names):
        if found := _meeting(pin, program, environ):
            return found
    kept = (_meeting(pin, home / "bin" / name, environ) for home in _homes(pin.tool, environ))
    best = min if pin.is_minimum else max
    return best(filter(None, kept), key=lambda each: numbers_of(each.version), default=None)


def _holds_shims(folder: Path) -> bool:
    """Whether its programs only choose a version, which they would do differently in the sandbox."""
    return folder.name == "shims" or any(
        os.access(folder / name, os.X_OK) for name in ("rustup", "volta-shim")
    )


def _homes(tool: str, environ: Mapping[str, str]) -> list[Path]:
    literal = {
        name: glob.escape(value) for name, value in environ.items() if value.startswith("/") and value != "/"
    }
    patterns = (Template(place).safe_substitute(literal) for place in DISTRIBUTIONS[tool].places)
    absolute = (pattern.strip("/") for pattern in patterns if pattern.startswith("/"))
    return list(dict.fromkeys(home for pattern in absolute for home in sorted(Path("/").glob(pattern))))


def _meeting(pin: Pin, program: Path, environ: Mapping[str, str]) -> Installed | None:
    if not os.access(program, os.X_OK):
        return None
    if pin.is_channel:
        # rustup names the folder for the channel and then the processor.
        is_it = re.match(rf"{pin.version}-[a-z]", program.parent.parent.name)
        return Installed(program, pin.version) if is_it else None
    version = version_of(pin.tool, program, environ)
    return Installed(program, version) if version and pin.is_met_by(version) else None
