"""Install a tree's dependencies, and add packages to it.

Whatever has the network here runs in a fresh environment that holds the base's files and the tree's
declarations. So no code of the patch runs, nor anything that an agent has left behind.
"""

import posixpath
from collections.abc import Sequence
from functools import partial

from loopwright.analysis.logs import excerpt
from loopwright.ecosystems.dependencies import DependencyChange, declared_in
from loopwright.ecosystems.dependencies.approval import PackageApproval
from loopwright.ecosystems.dependencies.managers import WantedPackage, adding
from loopwright.errors import LoopError, PatchError
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.text.console import cut, printable
from loopwright.text.names import listed
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.declarations import dependency_change, install_refusal

_SHOWN_CHARACTERS = 3000


class InstallRefused(PatchError):
    """A person must decide."""

    def __init__(self, reason: Reason[AttemptCode]) -> None:
        super().__init__(reason)
        self.reason = reason


class InstallFailed(PatchError):
    def __init__(self, command: str, ending: str, output: str) -> None:
        self.command, self.ending, self.output = command, ending, f"$ {command}\n{output}"
        self.summary = (
            f"The patch's dependencies do not install: {listed([command])} {ending}. "
            "It ran with them on the base's source."
        )
        super().__init__(f"{self.summary}\n\n{self.output}")


class Installer:
    def __init__(self, checkout: Checkout, config: Config, approval: PackageApproval) -> None:
        self._checkout, self._git, self._config, self._approval = checkout, checkout.git, config, approval
        self.resolved: set[str] | None = None
        """The packages that a package manager is known to have locked. None allows any lock file."""
        self.last_refusal: Reason[AttemptCode] | None = None

    def install(self, tree: str) -> DependencyChange:
        """Have `checkout.switch` show this tree, and trees like it, with its own dependencies."""
        checkout, change = self._checkout, self._permitted(tree)
        if self._config.setup and change.declared and change.declared != checkout.installed:
            checkout.shell.say(f"installing the dependencies of {', '.join(change.declared)}")
            with checkout.fresh(self._git.with_files(checkout.base, change.files), change.declared):
                self._set_up()
        return change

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
                self._run(script, posixpath.dirname(package.manifest) or ".")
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

    def _run(self, command: str, cwd: str = ".") -> None:
        shell, shown = self._checkout.shell, command.rpartition("\n")[2] or command
        shell.say(f"setup: {cut(shown, 200)}")
        if (done := shell.run(command, shell.seconds_left, cwd, setup={})).ok:
            return
        output = cut(printable(done.output).strip(), _SHOWN_CHARACTERS)
        if excerpt([done.raw]).is_infrastructure:
            raise LoopError(
                f"{listed([shown])} {done.ending}, through no fault of the patch.\n{output}",
                "Run it again when the registry can be reached and the disk has room.",
                is_transient=True,
            )
        raise InstallFailed(shown, done.ending, output)
