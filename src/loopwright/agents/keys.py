"""The variables that agents sign in with, and those that a command is granted. No SDK is loaded."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import get_args

from loopwright.errors import LoopError
from loopwright.models.agents import Agent, Provider, Role
from loopwright.models.config import Config

AGENT_SECRETS = "LOOPWRIGHT_AGENT_SECRETS"
OAUTH_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
_IN_ACTIONS = "In Actions, add each as a NAME=value line to the secret LOOPWRIGHT_AGENT_SECRETS."
_CREDENTIALS: dict[Provider, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY", OAUTH_TOKEN, "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    "vertex": ("ANTHROPIC_VERTEX_ACCESS_TOKEN",),
    "foundry": ("ANTHROPIC_FOUNDRY_API_KEY",),
}
_NEEDED: dict[Provider, tuple[str, ...]] = {
    "bedrock": ("AWS_REGION",),
    "vertex": ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
    "foundry": ("ANTHROPIC_FOUNDRY_API_KEY",),
}
_LIBRARY_WITHOUT_A_TOKEN: dict[Provider, str] = {"bedrock": "boto3", "vertex": "google.auth"}


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Those that are set. A reusable workflow cannot take secrets by any name, so one may hold several."""
    lines = (line.partition("=") for line in environ.get(AGENT_SECRETS, "").splitlines())
    pairs = [*environ.items(), *((name.strip(), value) for name, _, value in lines)]
    return {name: value.strip() for name, value in pairs if value.strip()}


def _roles(config: Config) -> list[Agent]:
    return [config.agents.playing(role) for role in get_args(Role)]


def _own_names(config: Config) -> set[str]:
    providers: set[Provider] = {"anthropic", *(agent.provider for agent in _roles(config))}
    return {name for provider in providers for name in _CREDENTIALS[provider]}


def agents_secrets(config: Config, environ: Mapping[str, str]) -> list[str]:
    """The values that no artifact, log or patch may hold."""
    names = _own_names(config) | {name for agent in _roles(config) for name in agent.secrets}
    return [value for name, value in variables(environ).items() if name in names]


def granted(config: Config, role: Role, environ: Mapping[str, str]) -> dict[str, str]:
    given, names, own = variables(environ), config.agents.playing(role).secrets, _own_names(config)
    tokens = {*own, "GITHUB_TOKEN", "GH_TOKEN", "LOOPWRIGHT_PUBLISH_TOKEN"}
    for name in names:
        if name in own or given.get(name) in {given[token] for token in tokens & given.keys()}:
            raise LoopError(
                f"`agents.{role}.secrets` names {name}, which is one of the loop's own credentials.",
                "Give the command a key of its own.",
            )
        if name not in given:
            raise LoopError(
                f"`agents.{role}.secrets` names {name}, which is not set.", f"Export it. {_IN_ACTIONS}"
            )
    return {name: given[name] for name in names}


def require_sign_in(role: Role, agent: Agent, environ: Mapping[str, str]) -> None:
    given = variables(environ)
    if agent.provider != "anthropic":
        _require_cloud(role, agent.provider, given)
    elif "ANTHROPIC_API_KEY" in given:
        return
    elif agent.engine == "claude-code":
        if OAUTH_TOKEN not in given:
            raise LoopError(
                f"The {role} runs Claude Code, and neither ANTHROPIC_API_KEY nor {OAUTH_TOKEN} is set.",
                "Export one, or in Actions add it as a repository secret. See `claude setup-token`.",
            )
    elif "ANTHROPIC_FEDERATION_RULE_ID" in given:
        _require(role, "GitHub's OIDC", ("ANTHROPIC_ORGANIZATION_ID",), given)
        if not {"ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"} <= given.keys():
            raise LoopError(
                f"The {role} signs in by GitHub's OIDC, and this job cannot ask for a token.",
                "Grant the job `id-token: write`. Outside Actions, export ANTHROPIC_API_KEY.",
            )
    else:
        raise LoopError(
            f"The {role} needs a model, and ANTHROPIC_API_KEY is not set.",
            "Export it, or in Actions add it as a repository secret and pass it as `anthropic-api-key`.",
        )


def _require(role: Role, way: str, names: tuple[str, ...], given: Mapping[str, str]) -> None:
    if missing := [name for name in names if name not in given]:
        raise LoopError(
            f"The {role} signs in through {way}, which needs {' and '.join(missing)}.",
            f"Export what is named. {_IN_ACTIONS}",
        )


def _require_cloud(role: Role, provider: Provider, given: Mapping[str, str]) -> None:
    _require(role, provider, _NEEDED[provider], given)
    if provider == "foundry" and "ANTHROPIC_FOUNDRY_BASE_URL" not in given:
        _require(role, provider, ("ANTHROPIC_FOUNDRY_RESOURCE",), given)
    token = _CREDENTIALS[provider][0]
    if token not in given and not _is_installed(library := _LIBRARY_WITHOUT_A_TOKEN[provider]):
        raise LoopError(
            f"The {role} signs in through {provider} without {token}, which needs the library {library}.",
            f"Set {token}: in Actions, as a NAME=value line in `agent-secrets`. Elsewhere you can also run "
            f"`pip install 'anthropic[{provider}]'` where Loopwright is installed.",
        )


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
