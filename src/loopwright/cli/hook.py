"""loopwright hook."""

import json
import os
import sys
from importlib import import_module

import click

from loopwright.cli import say
from loopwright.errors import LoopError
from loopwright.text.console import for_log

_MODULES = {
    "user-prompt-submit": "guard",
    "pre-tool-use": "guard",
    "subagent-stop": "subagent_stop",
    "stop": "session_stop",
    "session-end": "session_stop",
}
_BLOCK = 2


@click.command()
@click.argument("name", type=click.Choice([*_MODULES, "next"]))
def command(name: str) -> int:
    """Answer one of Claude Code's hooks, whose event is on standard input.

    `next` takes no event, and tells the orchestrator which subagent to launch.
    """
    if name == "next":
        return _next()
    try:
        return _answer(name)
    except Exception as error:
        # A guard that breaks blocks. A broken Stop must not, or the session could never end.
        if name != "pre-tool-use":
            raise
        say(f"Loopwright's guard cannot decide, so the call is blocked. {error}")
        return _BLOCK


def _answer(name: str) -> int:
    from loopwright.claude_code.session import HookBlocked, HookEvent, SessionRepo
    from loopwright.claude_code.spending import new_warning

    try:
        event = HookEvent.model_validate(json.load(sys.stdin))
    except ValueError:
        raise LoopError(
            "Standard input holds no event of Claude Code's.", "Run `loopwright init --claude-code`."
        ) from None
    hook = getattr(import_module(f"loopwright.claude_code.{_MODULES[name]}"), name.replace("-", "_"))
    try:
        answer = hook(SessionRepo.around(event.cwd, os.environ, say), event)
        if warning := new_warning(event):
            answer["systemMessage"] = f"{answer.get('systemMessage', '')} {warning}".strip()
        if answer:
            click.echo(json.dumps(answer))
    except HookBlocked as refusal:
        say(str(refusal))
        return _BLOCK
    return 0


def _next() -> int:
    from loopwright.claude_code.queue import next_step
    from loopwright.claude_code.session import SessionRepo
    from loopwright.forge.state_branch import Store

    project = SessionRepo.around(".", os.environ, say)
    click.echo(for_log(next_step(project, Store(project.forge.mirror).read().state)))
    return 0
