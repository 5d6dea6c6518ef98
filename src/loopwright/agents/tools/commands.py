"""The tools that run commands."""

import re
import time
import zlib
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from loopwright.agents.tools.session import MAX_RESULT_CHARACTERS, Tool, ToolSession
from loopwright.errors import PatchError
from loopwright.models.checks import CommandRecord
from loopwright.text.console import cut, printable

_MOST_IN_THE_BACKGROUND = 4
_START_UP_SECONDS = 2
_GIT_REFUSED = re.compile(r"(?:\.git/\S*|unable to create temporary file): Read-only file system")
_STASH = re.compile(r"\bgit(?: -[Cc] \S+| --\S+)* stash\b(?! (?:list|show))")
"""It fails without a word, so the command after it would seem to have run on the old code."""
_ABOUT_GIT = (
    "[.git is read-only here, so git cannot stage, stash, commit or switch. Your edits need none of that. "
    "To see the old version of a file, use `git show HEAD:path`. To try the old code, copy your files to "
    "$TMPDIR, run `git show HEAD:path > path`, and copy them back afterwards.]"
)


def _checked(command: str) -> str:
    if "\0" in command or len(command.encode(errors="replace")) > 100_000:
        raise PatchError("The command is too long or holds a NUL. Write it to a file and run that.")
    return printable(command)


def _run(session: ToolSession, command: str, timeout: int, limit: int) -> str:
    seconds = max(min(timeout, session.seconds_left), 0)
    done = session.checkout.shell.run(_checked(command), seconds)
    output, notes = printable(done.output).rstrip(), []
    if len(output) > limit:
        # The name follows from the content, so that a repeated call gives the same result.
        path = f"$TMPDIR/output-{zlib.crc32(done.raw):08x}.txt"
        with suppress(PatchError):
            session.checkout.write(path, output.encode(errors="replace"))
            notes.append(
                f"[{'Its start and its end are' if done.is_cut else 'The whole output is'} in {path}.]"
            )
    if _GIT_REFUSED.search(output) or (session.checkout.shell.sandbox and _STASH.search(command)):
        notes.append(_ABOUT_GIT)
    if done.code is None:
        advice = "Run less, raise `timeout`, or start a server with `background`."
        notes.append(
            f"[timed out after {seconds:.0f} s. {advice if seconds == timeout else 'Your time is up.'}]"
        )
    elif not done.ok or not output:
        notes.append(f"[{done.ending}]")
    return "\n".join([cut(output, limit), *notes]).lstrip("\n")


class BashTool(Tool):
    """Run a bash command in the repository's root. Each call is a new shell with no network and no input,
    and what it starts ends with it. A failure's exit code follows its output. Long output is cut in the
    middle and saved to a file."""

    name = "bash"
    command: str
    timeout: Annotated[int, Field(ge=1)] = 600
    """In seconds."""

    def use(self, session: ToolSession) -> str:
        output = _run(session, self.command, self.timeout, MAX_RESULT_CHARACTERS)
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
        # A refusal halfway would leave the tree without the patch.
        command, outputs = _checked(self.command), []
        for tree in (session.checkout.base, session.patched):
            session.checkout.switch(tree)
            outputs.append(_run(session, command, self.timeout, MAX_RESULT_CHARACTERS // 2))
        before, after = outputs
        heading = session.record(CommandRecord(command=self.command, output=after, base_output=before))
        if before == after:
            return f"{heading}The same without the patch and with it:\n{after}"
        return f"{heading}Without the patch:\n{before}\n\nWith the patch:\n{after}"


class BackgroundTool(Tool):
    """Start a process that outlives the call, such as a dev server. Later commands reach it on localhost.
    It ends when you submit, or call this again with its label."""

    name = "background"
    label: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
    command: str = ""
    """Leave it out to only stop the process."""

    def use(self, session: ToolSession) -> str:
        shell, log = session.checkout.shell, f"$TMPDIR/{self.label}.log"
        if earlier := session.background.pop(self.label, None):
            earlier.end()
        if not self.command:
            return f"Stopped {self.label}." if earlier else f"Nothing runs as {self.label}."
        if sum(process.running for process in session.background.values()) >= _MOST_IN_THE_BACKGROUND:
            raise PatchError(f"Too much runs in the background. Stop one of {', '.join(session.background)}.")
        if shell.sandbox and not shell.sandbox.shares_loopback:
            session.network.enter_context(shell.sandbox.shared_loopback())
        # The shell waits, or a command that ends in `&` would take its server down with it.
        process = session.background[self.label] = shell.start(
            f'exec > "{log}" 2>&1; trap wait EXIT\n{_checked(self.command)}'
        )
        deadline = time.monotonic() + _START_UP_SECONDS
        while process.running and time.monotonic() < deadline:
            shell.stop.wait(0.05)
        state = "is running" if process.running else process.end().ending
        so_far = printable(shell.run(f'tail -c 2000 "{log}"', 30).output)
        return f"{self.label} {state}. Its output goes to {log}.\n{so_far}".strip()

    @property
    def gist(self) -> str:
        return f"$ {self.command} &" if self.command else f"stop {self.label}"
