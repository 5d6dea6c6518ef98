"""The tool that adds and updates packages."""

from typing import Annotated

from pydantic import Field

from loopwright.agents.tools.session import Tool, ToolSession
from loopwright.ecosystems.dependencies.managers import WantedPackage
from loopwright.errors import LoopError, PatchError
from loopwright.models.base import StrictModel
from loopwright.text.names import listed
from loopwright.workspace.installer import BuildFailed, InstallRefused


class PackageRequest(StrictModel):
    manifest: str
    """The path of the package.json, Cargo.toml or go.mod, or of a pyproject.toml that uv or Poetry locks."""
    name: str
    """As its registry has it. For Go, the module's path."""
    version: str = ""
    """A version or a range. Leave it out for the latest."""
    dev: bool = False
    """Only tests and tools need it."""


class InstallTool(Tool):
    """Have packages added or updated by the project's own package manager, with the lock file, and installed.
    It works only for packages that the task or a maintainer's comment names. Never edit a lock file yourself.
    For a requirements file, a pom.xml or a Python project with no lock file, edit the file and call this with
    no packages, which installs what is declared. It is slow, so give all packages in one call. It ends
    background processes, and gives you a fresh $HOME."""

    name = "install"
    packages: Annotated[list[PackageRequest], Field(max_length=20)] = []

    def use(self, session: ToolSession) -> str:
        checkout, installer = session.checkout, session.installer
        assert installer
        session.close()
        before = after = checkout.snapshot()
        wanted = [WantedPackage(each.manifest, each.name, each.version, each.dev) for each in self.packages]
        try:
            after = installer.add(before, wanted) if wanted else before
            change = installer.install(after)
        except InstallRefused as refused:
            raise PatchError(f"{refused} Do without it, or call `give_up`, which asks a person.") from None
        except BuildFailed as error:
            return f"Installed as far as `setup` got. Adapt the source if that is the cause. {error}"
        except LoopError as error:
            raise PatchError(error.cause) from None
        checkout.switch(after)
        written = checkout.git.fields("diff-tree", "-r", "-z", "--name-only", before, after)
        if not change.declared:
            return "The dependencies are the same as before your work, and are installed."
        return f"Installed.{f' These files changed: {listed(written, 10)}.' if written else ''}"

    @property
    def gist(self) -> str:
        return f"install {' '.join(each.name for each in self.packages)}"
