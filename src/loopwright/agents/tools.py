"""The tools that a model works with. The descriptions are read by the model."""

import time
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from pydantic import Field

from loopwright.errors import PatchError
from loopwright.models.agents import Role
from loopwright.models.base import StrictModel
from loopwright.models.checks import CommandRecord
from loopwright.models.replies import Prose
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout

MAX_RESULT_CHARACTERS = 12_000


@dataclass
class ToolSession:
    """What one conversation's tools share."""

    checkout: Checkout
    deadline: float
    patched: str | None = None
    """The tree with the patch, for a role that judges one. Its commands get ids, by which it cites them."""
    runs: dict[str, CommandRecord] = field(default_factory=dict)

    def run(self, command: str, timeout: float) -> str:
        if "\0" in command or len(command.encode(errors="replace")) > 100_000:
            raise PatchError("The command is too long or holds a NUL. Write it to a file and run that.")
        done = self.checkout.shell.run(printable(command), min(timeout, self.deadline - time.monotonic()))
        output = cut(printable(done.output).rstrip(), MAX_RESULT_CHARACTERS)
        return output if output and done.ok else f"{output}\n[{done.ending}]".lstrip("\n")

    def record(self, run: CommandRecord) -> str:
        """Returns a heading with its id, if the role cites commands. The same run keeps the same id."""
        run_id = next((key for key, each in self.runs.items() if each == run), f"run-{len(self.runs) + 1}")
        self.runs[run_id] = run
        return f"[{run_id}]\n" if self.patched else ""


class Tool(StrictModel):
    name: ClassVar[str]

    def use(self, session: ToolSession) -> str:
        """The result for the model. Raises PatchError with a refusal."""
        raise NotImplementedError

    @property
    def gist(self) -> str:
        raise NotImplementedError


class BashTool(Tool):
    """Run a bash command in the repository's root. Each call is a new shell with no network and no input,
    and what it starts ends with it. A failure's exit code follows its output. Long output is cut in the
    middle, so ask for the lines that you need."""

    name = "bash"
    command: str
    timeout: Annotated[int, Field(ge=1)] = 600
    """In seconds."""

    def use(self, session: ToolSession) -> str:
        output = session.run(self.command, self.timeout)
        return session.record(CommandRecord(command=self.command, output=output)) + output

    @property
    def gist(self) -> str:
        return f"$ {self.command}"


class CompareTool(BashTool):
    """Run one bash command without the patch and with it, and get both outputs. The working tree is reset
    for each, so keep your own files in $TMPDIR."""

    name = "compare"

    def use(self, session: ToolSession) -> str:
        assert session.patched
        outputs = []
        for tree in (session.checkout.base, session.patched):
            session.checkout.switch(tree)
            outputs.append(cut(session.run(self.command, self.timeout), MAX_RESULT_CHARACTERS // 2))
        before, after = outputs
        heading = session.record(CommandRecord(command=self.command, output=after, base_output=before))
        if before == after:
            return f"{heading}The same without the patch and with it:\n{after}"
        return f"{heading}Without the patch:\n{before}\n\nWith the patch:\n{after}"


class EditTool(Tool):
    """Replace one passage of a file with another."""

    name = "edit"
    path: str
    old: Annotated[str, Field(min_length=1)]
    """The exact text to replace, with enough around it to occur only once."""
    new: str

    def use(self, session: ToolSession) -> str:
        content = session.checkout.read(self.path)
        old, new = (text.encode(errors="replace") for text in (self.old, self.new))
        # Tool results show no carriage returns.
        if b"\r\n" in content and b"\r" not in old + new:
            old, new = (text.replace(b"\n", b"\r\n") for text in (old, new))
        if (count := content.count(old)) != 1:
            advice = (
                "Include more of the lines around it."
                if count
                else "Read the file again, and copy it exactly."
            )
            raise PatchError(f"`old` occurs {count} times in {self.path}. {advice}")
        session.checkout.write(self.path, content.replace(old, new))
        return f"Edited {self.path}."

    @property
    def gist(self) -> str:
        return f"edit {self.path}"


class WriteTool(Tool):
    """Create a file, or replace all of one."""

    name = "write"
    path: str
    content: str

    def use(self, session: ToolSession) -> str:
        session.checkout.write(self.path, self.content.encode(errors="replace"))
        return f"Wrote {self.path}."

    @property
    def gist(self) -> str:
        return f"write {self.path}"


class GiveUp(StrictModel):
    """End your work without a result, and hand the task to a person. This is the right ending when the task
    cannot be done honestly, contradicts itself or the tests, or needs a decision that is not yours."""

    reason: Prose
    """What you found, and the one thing that a person must decide or provide."""


def tools_for(role: Role, has_patch: bool) -> dict[str, type[Tool]]:
    own: tuple[type[Tool], ...] = (EditTool, WriteTool) if role == "maker" else (CompareTool,) * has_patch
    return {BashTool.name: BashTool} | {tool.name: tool for tool in own}
