"""Install a tree's dependencies, and add packages to it.

Whatever has the network here runs in a fresh environment that holds the base's files and the tree's
declarations. So no code of the patch runs with it, nor anything that an agent has left behind.
"""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from loopwright.analysis.logs import excerpt
from loopwright.ecosystems.dependencies import DependencyChange, building, declared_in
from loopwright.ecosystems.dependencies.approval import PackageApproval
from loopwright.ecosystems.dependencies.managers import FINDING_MANAGERS, WantedPackage, adding
from loopwright.errors import LoopError, PatchError
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.text.console import cut, printable
from loopwright.text.names import listed
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.declarations import dependency_change, install_refusal
from loopwright.workspace.process import Completed

_SHOWN_CHARACTERS = 3000


class InstallRefused(PatchError):
    """A person must decide."""

    def __init__(self, reason: Reason[AttemptCode]) -> None:
        super().__init__(reason)
        self.reason = reason


class InstallFailed(PatchError):
    def __init__(self, command: str, ending: str, output: str, where: str = "") -> None:
        self.command, self.ending, self.output = command, ending, f"$ {command}\n{output}"
        where = where or "It ran with them on the base's source."
        self.summary = f"`setup` fails with the patch's dependencies: {listed([command])} {ending}. {where}"
        super().__init__(f"{self.summary}\n\n{self.output}")


class BuildFailed(InstallFailed):
    """The packages are there as far as `setup` got, so that the source can be adapted to them."""


class BuildInDoubt(BuildFailed):
    """The patch changes more than dependencies, and `setup` might pass on it if it had the network."""


class Installer:
    def __init__(self, checkout: Checkout, config: Config, approval: PackageApproval) -> None:
        self._checkout, self._git, self._config, self._approval = checkout, checkout.git, config, approval
        self.resolved: set[str] | None = None
        """The packages that a package manager is known to have locked. None allows any lock file."""
        self.last_refusal: Reason[AttemptCode] | None = None

    def install(self, tree: str) -> DependencyChange:
        """Have `checkout.switch` show this tree, and trees like it, with its own dependencies.

        The working tree may be left showing it.
        """
        checkout, change = self._checkout, self._permitted(tree)
        if self._config.setup and change.declared and change.declared != checkout.installed:
            checkout.shell.say(f"installing the dependencies of {', '.join(change.declared)}")
            self._download(change)
        if change.declared and checkout.unfinished_setup:
            self._finish(tree, change)
        return change

    def _download(self, change: DependencyChange) -> None:
        checkout = self._checkout
        declared = self._git.with_files(checkout.base, change.files)
        try:
            with checkout.fresh(declared, change.declared):
                self._set_up()
            checkout.unfinished_setup = ()
            return
        except InstallFailed as error:
            if building.is_unresolvable(error.output):
                raise
            first = self._config.setup.index(error.command)
        # The base's source may not compile with the new packages. Its own set-up fetches the build's tools.
        with checkout.fresh(declared, change.declared):
            for tree in (checkout.base, declared):
                checkout.show_here(tree)
                for command in self._config.setup:
                    with suppress(InstallFailed):
                        self._run(command, prelude=building.PAST_COMPILE_ERRORS)
        checkout.unfinished_setup = self._config.setup[first:]

    def _finish(self, tree: str, change: DependencyChange) -> None:
        """Run the rest of `setup` on the patch's own source, and so without the network."""
        checkout, shell = self._checkout, self._checkout.shell
        checkout.switch(tree)
        try:
            for command in checkout.unfinished_setup:
                shell.say(f"setup, on the patch and with no network: {cut(command, 200)}")
                if not (done := shell.run(building.FROM_CACHES + command, shell.seconds_left)).ok:
                    if self._only_declares(tree, change):
                        raise BuildFailed(command, done.ending, _shown(done))
                    where = "That is so on the base's source, and on the patch's, which gets no network."
                    raise BuildInDoubt(command, done.ending, _shown(done), where)
        finally:
            # Nothing that it writes may enter the patch.
            checkout.switch(tree)

    def _only_declares(self, tree: str, change: DependencyChange) -> bool:
        """Whether the tree is the very one on which `setup` has failed with the network."""
        changed = self._git.fields("diff-tree", "-r", "-z", "--name-only", self._checkout.base, tree)
        return change.whole.issuperset(changed)

    def add(self, tree: str, packages: Sequence[WantedPackage]) -> str:
        """The tree, after the project's package managers have added or updated the packages."""
        checkout, git = self._checkout, self._git
        scripts = [adding(each, partial(git.read, tree)) for each in packages]
        self._refuse(self._request_refusal(packages))
        declared = git.with_files(checkout.base, self._permitted(tree).files)
        # The base is set up first, since that installs the managers, and may refuse an outdated lock file.
        with checkout.fresh(checkout.base):
            self._set_up()
            checkout.show_here(declared)
            for package, script in zip(packages, scripts, strict=True):
                self._run(script, posixpath.dirname(package.manifest) or ".", FINDING_MANAGERS)
            written = checkout.snapshot()
        paths = dependency_change(git, declared, written).files
        try:
            added = git.apply(tree, git.diff(declared, git.graft(declared, written, paths)))
        except PatchError:
            raise PatchError(
                f"The manager's changes conflict with yours in {listed(paths)}. Undo your other edits there, "
                "call this again, and then redo them."
            ) from None
        if self.resolved is not None:
            self.resolved |= dependency_change(git, checkout.base, added).locked
        return added

    def require_resolved(self, change: DependencyChange) -> None:
        """A named package brings its own along, so a lock file that is written by hand could bring any."""
        if self.resolved is not None and (names := sorted(change.only_locked - self.resolved)):
            raise PatchError(AttemptCode.LOCKED_BY_HAND.reason(names=listed(names)))

    def _permitted(self, tree: str) -> DependencyChange:
        change = dependency_change(self._git, self._checkout.base, tree)
        self.require_resolved(change)
        self._refuse(self._refusal(change))
        return change

    def _request_refusal(self, packages: Sequence[WantedPackage]) -> Reason[AttemptCode] | None:
        request = DependencyChange(packages={each.name for each in packages})
        for path in {each.manifest for each in packages}:
            request.declared[path] = declared_in(path, self._git.read(self._checkout.base, path))
            request.existing |= {each.name for each in request.declared[path].direct}
        return self._refusal(request)

    def _refusal(self, change: DependencyChange) -> Reason[AttemptCode] | None:
        return install_refusal(self._git, self._checkout.base, change, self._config, self._approval)

    def _refuse(self, reason: Reason[AttemptCode] | None) -> None:
        self.last_refusal = reason
        if reason:
            raise InstallRefused(reason)

    def _set_up(self) -> None:
        for command in self._config.setup:
            self._run(command)

    def _run(self, command: str, cwd: str = ".", prelude: str = "") -> None:
        shell = self._checkout.shell
        shell.say(f"setup: {cut(command, 200)}")
        if (done := shell.run(prelude + command, shell.seconds_left, cwd, setup={})).ok:
            return
        if excerpt([done.raw]).is_infrastructure:
            raise LoopError(
                f"{listed([command])} {done.ending}, through no fault of the patch.\n{_shown(done)}",
                "Run it again when the registry can be reached and the disk has room.",
                is_transient=True,
            )
        raise InstallFailed(command, done.ending, _shown(done))


def _shown(done: Completed) -> str:
    return cut(printable(done.output).strip(), _SHOWN_CHARACTERS)
