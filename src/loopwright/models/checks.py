"""What the checker ran, as the harness recorded it."""

from loopwright.models.base import StrictModel


class CommandRecord(StrictModel):
    """A command that a role ran with a tool."""

    command: str
    output: str = ""
    base_output: str | None = None
    """Only for a command that was run on the base too."""


class OwnCheck(StrictModel):
    """A check that the checker wrote before it saw the patch."""

    behaviour: str
    command: str
    passes_on_base: bool
    passes: bool = False
    output: str = ""
    """What it printed when it failed on the patch."""
    withdrawn: str = ""
    """The checker's reason why its failure is no fault of the patch."""

    @property
    def refuses(self) -> bool:
        return not self.passes and not self.withdrawn


class Difference(StrictModel):
    """One command's output without the patch and with it."""

    note: str
    command: str
    before: str
    after: str
