"""Check that a role has what its provider's sign-in needs, without loading the SDK."""

from collections.abc import Mapping
from importlib.util import find_spec

from loopwright.agents.keys import CREDENTIALS, IN_ACTIONS, variables
from loopwright.errors import LoopError
from loopwright.models.agents import Agent, Provider, Role

_NEEDED: dict[Provider, tuple[str, ...]] = {
    "bedrock": ("AWS_REGION",),
    "vertex": ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
    "foundry": ("ANTHROPIC_FOUNDRY_API_KEY",),
}

_LIBRARY_WITHOUT_A_TOKEN: dict[Provider, str] = {"bedrock": "boto3", "vertex": "google.auth"}


def require_sign_in(role: Role, agent: Agent, environ: Mapping[str, str]) -> None:
    given = variables(environ)
    if agent.provider != "anthropic":
        _require_cloud(role, agent.provider, given)
    elif "ANTHROPIC_API_KEY" in given:
        return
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
            f"Export them. {IN_ACTIONS}",
        )


def _require_cloud(role: Role, provider: Provider, given: Mapping[str, str]) -> None:
    _require(role, provider, _NEEDED[provider], given)
    if provider == "foundry" and "ANTHROPIC_FOUNDRY_BASE_URL" not in given:
        _require(role, provider, ("ANTHROPIC_FOUNDRY_RESOURCE",), given)
    token = CREDENTIALS[provider][0]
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
