"""The variables that agents sign in with, and those that a command is granted. No SDK is loaded."""

import re
from collections.abc import Mapping
from typing import get_args

from loopwright.errors import LoopError
from loopwright.models.agents import Agent, Provider, Role
from loopwright.models.config import Config

AGENT_SECRETS = "LOOPWRIGHT_AGENT_SECRETS"
OAUTH_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
WORKSPACE_ID = "ANTHROPIC_WORKSPACE_ID"
IN_ACTIONS = "In Actions, add each as a NAME=value line to the secret LOOPWRIGHT_AGENT_SECRETS."
CREDENTIALS: dict[Provider, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY", OAUTH_TOKEN, "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    "vertex": ("ANTHROPIC_VERTEX_ACCESS_TOKEN",),
    "foundry": ("ANTHROPIC_FOUNDRY_API_KEY",),
}


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that are set, with the NAME=value lines of LOOPWRIGHT_AGENT_SECRETS."""
    lines = (line.partition("=") for line in environ.get(AGENT_SECRETS, "").splitlines())
    pairs = [*environ.items(), *((name.strip(), value) for name, _, value in lines)]
    return {name: value.strip() for name, value in pairs if value.strip()}


def workspace_header(given: Mapping[str, str]) -> dict[str, str]:
    """A key that is not scoped to one workspace must name one with each request."""
    if not (workspace := given.get(WORKSPACE_ID)):
        return {}
    if not re.fullmatch(r"[\w-]+", workspace, re.ASCII):
        raise LoopError(
            f"{WORKSPACE_ID} is not a workspace's id.", "Set it to the id alone, such as wrkspc_01."
        )
    return {"anthropic-workspace-id": workspace}


def _roles(config: Config) -> list[Agent]:
    return [each.agents.playing(role) for each in config.for_every_loop for role in get_args(Role)]


def _own_names(config: Config) -> set[str]:
    providers: set[Provider] = {"anthropic", *(agent.provider for agent in _roles(config))}
    return {name for provider in providers for name in CREDENTIALS[provider]}


def agents_secrets(config: Config, environ: Mapping[str, str]) -> list[str]:
    """The values that no artifact, log or patch may hold."""
    names = _own_names(config) | {name for agent in _roles(config) for name in agent.secrets}
    given = variables(environ)
    headers = (given.get(each.secret or "", "") for each in config.connectors.values())
    # A header's value may be a scheme and a token, of which a server would echo only the token.
    tokens = (part for value in headers if value for part in (value, value.split()[-1]))
    return [*(value for name, value in given.items() if name in names), *tokens]


def granted(config: Config, role: Role, environ: Mapping[str, str]) -> dict[str, str]:
    names = config.agents.playing(role).secrets
    return {name: given_secret(config, f"agents.{role}.secrets", name, environ) for name in names}


def given_secret(config: Config, key: str, name: str, environ: Mapping[str, str]) -> str:
    """The value of a secret that `key` of loop.yaml hands to a command or a server."""
    given, own = variables(environ), _own_names(config)
    tokens = {*own, "GITHUB_TOKEN", "GH_TOKEN", "LOOPWRIGHT_PUBLISH_TOKEN"}
    if name in own or given.get(name) in {given[token] for token in tokens & given.keys()}:
        raise LoopError(
            f"`{key}` names {name}, which is one of the loop's own credentials.", "Give it a key of its own."
        )
    if name not in given:
        raise LoopError(f"`{key}` names {name}, which is not set.", f"Export it. {IN_ACTIONS}")
    return given[name]
