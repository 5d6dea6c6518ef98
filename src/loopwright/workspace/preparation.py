"""Make a checkout ready for work: set-up, then services."""

import mmap
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loopwright.ecosystems.distributions import DISTRIBUTIONS
from loopwright.ecosystems.versions import Pin, pins_of
from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.text.console import cut, printable
from loopwright.text.secrets import Secrets
from loopwright.workspace import services
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.environments import discard, remove, unlock
from loopwright.workspace.git import Git
from loopwright.workspace.locks import holding, is_held
from loopwright.workspace.pinning import pinned
from loopwright.workspace.sandbox import Folders
from loopwright.workspace.shell import Shell

SETUP_SECRETS = "LOOPWRIGHT_SETUP_SECRETS"
_LOCK = "checkout.lock"
_SHOWN_CHARACTERS = 1500
_UNHURRIED_SECONDS = 6 * 3600
"""The time limit outside a job. An audit or a replay would mistake a timeout for a failure."""


def setup_secrets(config: Config, environ: Mapping[str, str]) -> dict[str, str]:
    """The secrets for `setup`.

    They may also come as NAME=value lines in one variable, because a reusable workflow cannot take secrets by
    any name.
    """
    lines = (line.strip().partition("=") for line in environ.get(SETUP_SECRETS, "").splitlines())
    given = {**environ, **{name: value for name, _, value in lines}}
    return {name: given[name] for name in config.setup_secrets if given.get(name)}


@contextmanager
def prepared(
    source: Git,
    base: str,
    config: Config,
    environ: Mapping[str, str],
    stop: threading.Event,
    seconds: float = _UNHURRIED_SECONDS,
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[Checkout]:
    secrets = setup_secrets(config, environ)
    if missing := [name for name in config.setup_secrets if name not in secrets]:
        raise LoopError(
            f"`setup_secrets` names {missing[0]}, which is not set.",
            f"Export it, or add the line `{missing[0]}=...` to the workflow's `setup-secrets` secret.",
        )
    with ExitStack() as stack:
        folders = Folders(Path(tempfile.mkdtemp(prefix="loopwright-", dir=_scratch(environ))).resolve())
        stack.enter_context(holding(folders.root / _LOCK))
        stack.callback(discard, folders.root)
        folders.create()
        deadline = time.monotonic() + seconds

        def shell_in(
            place: Folders, settings: Config = config, variables: Mapping[str, str] = environ
        ) -> Shell:
            return Shell(place, settings, variables, deadline - time.monotonic(), stop, say)

        tools = pinned(_pins(source, base, config), environ, Folders(folders.root / "tools"), shell_in, say)
        shell = shell_in(folders, config.replace(env=tools.variables | config.env), tools.environ)
        checkout = Checkout(shell, source, base, config)
        checkout.notes += tools.notes
        _set_up(shell, config, secrets)
        checkout.note_set_up()
        stack.enter_context(services.running(shell, config.services))
        yield checkout


def _pins(source: Git, base: str, config: Config) -> list[Pin]:
    """The pins to meet. A project whose `env` chooses an installation looks after that toolchain itself."""
    if not config.setup and not config.verify:
        return []
    present = {*source.fields("ls-tree", "-z", "--name-only", base)}
    pins = pins_of(config.toolchains, lambda name: source.read(base, name) if name in present else None)
    return [pin for pin in pins if DISTRIBUTIONS[pin.tool].home_variable not in config.env]


def _scratch(environ: Mapping[str, str]) -> str:
    """Where checkouts go. On some runner images /tmp is in memory, and RUNNER_TEMP is on disk."""
    return environ.get("RUNNER_TEMP") or tempfile.gettempdir()


def abandoned_checkouts(environ: Mapping[str, str]) -> list[Path]:
    """The checkouts whose process was killed."""
    locks = Path(_scratch(environ)).glob(f"loopwright-*/{_LOCK}")
    return [lock.parent for lock in locks if os.access(lock, os.W_OK) and not is_held(lock)]


def _set_up(shell: Shell, config: Config, secrets: Mapping[str, str]) -> None:
    hidden = Secrets(secrets.values())
    for command in config.setup:
        shell.say(f"setup: {cut(command, 200)}")
        done = shell.run(command, shell.seconds_left, setup=secrets)
        if not done.ok:
            said = cut(hidden.redact(printable(done.output)).strip(), _SHOWN_CHARACTERS)
            raise LoopError(
                f"The `setup` command `{command}` {done.ending} on the default branch.\n{said}",
                "Correct `setup` in loop.yaml. In the sandbox only the checkout and $HOME can be written, "
                "and your own registry settings are absent: give them in `env` or `setup_secrets`.",
            )
    if secrets:
        _scrub(shell.folders, hidden)


def _scrub(folders: Folders, secrets: Secrets) -> None:
    """Remove secrets from the task's files. Package managers keep them in settings, logs and caches."""
    unlock(folders.root)
    forms = [os.fsencode(form) for form in secrets.forms]
    for top in (folders.work, folders.home, folders.tmp):
        for folder, children, names in os.walk(top, topdown=False):
            if Path(folder).is_relative_to(folders.work / ".git"):
                continue
            for path in (Path(folder, name) for name in (*children, *names)):
                named = f"{path.name}/{path.readlink()}" if path.is_symlink() else path.name
                if any(form in named for form in secrets.forms):
                    remove(path)
                elif not path.is_symlink() and path.is_file() and path.stat().st_size:
                    _overwrite(path, forms)


def _overwrite(path: Path, forms: Sequence[bytes]) -> None:
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        for form in forms:
            at = content.find(form, 0)
            while at >= 0:
                content[at : at + len(form)] = b"x" * len(form)
                at = content.find(form, at + len(form))
