"""Turn the action's inputs, which arrive as variables, into a command line."""

from collections.abc import Iterator, Mapping

import click

from loopwright.errors import LoopError

_PREFIX = "LOOPWRIGHT_INPUT_"
_FOR_AGENTS = {
    "ANTHROPIC_API_KEY": "anthropic-api-key",
    "LOOPWRIGHT_SETUP_SECRETS": "setup-secrets",
    "CLAUDE_CODE_OAUTH_TOKEN": "claude-code-oauth-token",
    "LOOPWRIGHT_AGENT_SECRETS": "agent-secrets",
}
_FOR_PUBLISHING = {
    "LOOPWRIGHT_PUBLISH_TOKEN": "publish-token",
    "LOOPWRIGHT_APP_ID": "app-id",
    "LOOPWRIGHT_APP_KEY": "app-private-key",
    "LOOPWRIGHT_SLACK_WEBHOOK": "slack-webhook",
}
_SECRETS = {
    "plan": _FOR_PUBLISHING,
    "make": _FOR_AGENTS,
    "check": _FOR_AGENTS,
    "settle": _FOR_PUBLISHING,
    "gate": {},
    "prove": {},
    "report": {},
}
_REQUIRED = {"make": "task", "check": "task", "gate": "base", "prove": "base"}


def command_name(environ: Mapping[str, str]) -> str:
    name = environ.get(f"{_PREFIX}COMMAND", "")
    if name not in _SECRETS:
        raise LoopError(
            f"The action has no command `{name}`.", f"Set `command` to one of: {', '.join(_SECRETS)}."
        )
    for variable, secret in (_FOR_AGENTS | _FOR_PUBLISHING).items():
        if environ.get(variable) and variable not in _SECRETS[name]:
            raise LoopError(
                f"`{name}` must not be given `{secret}`.",
                "Remove it from this job. A job that runs agents and a job that can write share no secret.",
            )
    return name


def arguments(name: str, command: click.Command, environ: Mapping[str, str]) -> Iterator[str]:
    """The command's options. An input sets the option of the same name, and an empty one is absent."""
    given = {
        variable.removeprefix(_PREFIX).lower().replace("_", "-"): value.strip()
        for variable, value in environ.items()
        if variable.startswith(_PREFIX) and value.strip()
    }
    del given["command"]
    if name in _REQUIRED and _REQUIRED[name] not in given:
        raise LoopError(f"`{name}` needs the input `{_REQUIRED[name]}`.", "Set it under `with:`.")
    options = {param.opts[0]: param for param in command.params if isinstance(param, click.Option)}
    for key, value in given.items():
        if not (option := options.get(f"--{key}")):
            raise LoopError(f"`{name}` does not take the input `{key}`.", "Remove it from `with:`.")
        if not option.is_flag:
            yield f"--{key}={value}"
        elif value.lower() == "true":
            yield f"--{key}"
        elif value.lower() != "false":
            raise LoopError(f"The input `{key}` is `{value}`.", "Set it to true or false.")
