"""The tools that a model works with. The descriptions are read by the model."""

from typing import Annotated, ClassVar

from pydantic import Field

from loopwright.errors import PatchError
from loopwright.models.base import StrictModel
from loopwright.models.replies import Prose
from loopwright.text.console import cut, printable
from loopwright.workspace.checkout import Checkout

MAX_RESULT_CHARACTERS = 12_000


class Tool(StrictModel):
    name: ClassVar[str]

    def use(self, checkout: Checkout, seconds: float) -> str:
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

    def use(self, checkout: Checkout, seconds: float) -> str:
        if "\0" in self.command or len(self.command.encode(errors="replace")) > 100_000:
            raise PatchError("The command is too long or holds a NUL. Write it to a file and run that.")
        done = checkout.shell.run(printable(self.command), min(self.timeout, seconds))
        output = cut(printable(done.output).rstrip(), MAX_RESULT_CHARACTERS)
        return output if output and done.ok else f"{output}\n[{done.ending}]".lstrip("\n")

    @property
    def gist(self) -> str:
        return f"$ {self.command}"


class EditTool(Tool):
    """Replace one passage of a file with another."""

    name = "edit"
    path: str
    old: Annotated[str, Field(min_length=1)]
    """The exact text to replace, with enough around it to occur only once."""
    new: str

    def use(self, checkout: Checkout, seconds: float) -> str:
        content = checkout.read(self.path)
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
        checkout.write(self.path, content.replace(old, new))
        return f"Edited {self.path}."

    @property
    def gist(self) -> str:
        return f"edit {self.path}"


class WriteTool(Tool):
    """Create a file, or replace all of one."""

    name = "write"
    path: str
    content: str

    def use(self, checkout: Checkout, seconds: float) -> str:
        checkout.write(self.path, self.content.encode(errors="replace"))
        return f"Wrote {self.path}."

    @property
    def gist(self) -> str:
        return f"write {self.path}"


class GiveUp(StrictModel):
    """End your work without a result, and hand the task to a person. This is the right ending when the task
    cannot be done honestly, contradicts itself or the tests, or needs a decision that is not yours."""

    reason: Prose
    """What you found, and the one thing that a person must decide or provide."""


TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (BashTool, EditTool, WriteTool)}
