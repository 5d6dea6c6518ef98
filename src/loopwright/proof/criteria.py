"""The acceptance criteria that are commands."""

from collections.abc import Mapping

from loopwright.models.evidence import Evidence, Observation
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout

_SECONDS_EACH = 1800


def failed_criterion(
    commands: Mapping[str, str], checkout: Checkout, head: str
) -> tuple[str, Evidence] | None:
    """The first criterion's command that fails on the patch, with the evidence of that."""
    for command in commands.values():
        checkout.switch(head)
        done = checkout.shell.run(printable(command), _SECONDS_EACH)
        if not done.ok:
            row = Observation(name=command, before="not run", after=done.ending, meaning="a criterion")
            output = f"$ {command}\n{cut(printable(done.output), 3000)}"
            reason = f"The criterion `$ {command}` {done.ending}."
            return command, Evidence(verdict="failed", reason=reason, observations=[row], output=output)
    return None
