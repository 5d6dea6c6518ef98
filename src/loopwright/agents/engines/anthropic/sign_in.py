"""The SDK's client for an agent. It never retries by itself, because each try must be paid for first."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import anthropic
import httpx2
from anthropic.lib.credentials import AccessToken, WorkloadIdentityCredentials

from loopwright.agents.keys import WORKSPACE_ID, variables, workspace_header
from loopwright.errors import LoopError
from loopwright.models.agents import Agent

Client = anthropic.Anthropic | anthropic.AnthropicBedrockMantle | anthropic.AnthropicVertex

_API = "https://api.anthropic.com"
_TIMEOUTS: dict[str, Any] = {"max_retries": 0, "timeout": httpx2.Timeout(300, connect=15)}


def client_for(agent: Agent, environ: Mapping[str, str]) -> Client:
    """A signed-in client. Signing in happens here, so that a failure is never charged as a call."""
    given = variables(environ)
    clients = {"anthropic": _anthropic, "bedrock": _bedrock, "vertex": _vertex, "foundry": _foundry}
    return clients[agent.provider](given)


def _anthropic(given: Mapping[str, str]) -> Client:
    address = given.get("ANTHROPIC_BASE_URL", _API)
    if "ANTHROPIC_API_KEY" in given or "ANTHROPIC_FEDERATION_RULE_ID" not in given:
        key, headers = given.get("ANTHROPIC_API_KEY", ""), workspace_header(given)
        return anthropic.Anthropic(api_key=key, base_url=address, default_headers=headers, **_TIMEOUTS)
    return anthropic.Anthropic(credentials=_Federation(given, address), base_url=address, **_TIMEOUTS)


class _SignInError(LoopError, anthropic.AnthropicError):
    """A LoopError that the SDK lets through. It takes any other error for a dropped connection."""


class _Federation:
    """Exchanges GitHub's OIDC token for a short-lived one, at once and whenever the SDK needs another."""

    def __init__(self, given: Mapping[str, str], address: str) -> None:
        self._given = given
        self._address = address
        self._unused = [self._exchange()]

    def __call__(self, *, force_refresh: bool = False) -> AccessToken:
        return self._unused.pop() if self._unused else self._exchange()

    def _exchange(self) -> AccessToken:
        try:
            with WorkloadIdentityCredentials(
                identity_token_provider=self._fresh_jwt,
                federation_rule_id=self._given["ANTHROPIC_FEDERATION_RULE_ID"],
                organization_id=self._given["ANTHROPIC_ORGANIZATION_ID"],
                service_account_id=self._given.get("ANTHROPIC_SERVICE_ACCOUNT_ID"),
                workspace_id=self._given.get(WORKSPACE_ID),
            ) as exchange:
                return exchange.for_base_url(self._address)()
        except (anthropic.AnthropicError, httpx2.HTTPError, ValueError, LookupError) as error:
            raise _SignInError(
                f"Signing in by GitHub's OIDC failed: {error}",
                "Check that the job has `id-token: write`, and that the federation rule admits this "
                "repository, branch and workflow.",
            ) from None

    def _fresh_jwt(self) -> str:
        """A new OIDC token. Each can be exchanged only once."""
        answer = httpx2.get(
            httpx2.URL(self._given["ACTIONS_ID_TOKEN_REQUEST_URL"]).copy_set_param("audience", _API),
            headers={"Authorization": f"Bearer {self._given['ACTIONS_ID_TOKEN_REQUEST_TOKEN']}"},
            timeout=30,
        )
        if not answer.is_success:
            raise ValueError(f"GitHub gave no token ({answer.status_code}).")
        return str(answer.json()["value"])


@contextmanager
def _asking(cloud: str, token: str) -> Iterator[None]:
    """Turn any error of a cloud's library into a LoopError. The libraries are optional, so none is named."""
    try:
        yield
    except Exception as error:
        raise LoopError(f"{cloud} gave no credentials: {error}", f"Sign in to it, or set {token}.") from None


def _bedrock(given: Mapping[str, str]) -> Client:
    """A client for Bedrock's Mantle endpoint. The older one refuses our way of caching prompts."""
    keys: dict[str, Any] = {"api_key": given.get("AWS_BEARER_TOKEN_BEDROCK")}
    if not keys["api_key"]:
        with _asking("AWS", "AWS_BEARER_TOKEN_BEDROCK"):
            names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
            session = import_module("boto3").Session(*map(given.get, names))
            if not (found := session.get_credentials()):
                raise LookupError("none of its usual places holds any")
            access, secret, token = found.get_frozen_credentials()[:3]
        keys = {"aws_access_key": access, "aws_secret_key": secret, "aws_session_token": token}
    address = given.get("ANTHROPIC_BEDROCK_MANTLE_BASE_URL")
    return anthropic.AnthropicBedrockMantle(
        aws_region=given["AWS_REGION"], base_url=address, **keys, **_TIMEOUTS
    )


def _vertex(given: Mapping[str, str]) -> Client:
    credentials = None
    if not (token := given.get("ANTHROPIC_VERTEX_ACCESS_TOKEN")):
        with _asking("Google Cloud", "ANTHROPIC_VERTEX_ACCESS_TOKEN"):
            scopes = ["https://www.googleapis.com/auth/cloud-platform"]
            credentials, _ = import_module("google.auth").default(scopes=scopes)
            credentials.refresh(import_module("google.auth.transport.requests").Request())
    return anthropic.AnthropicVertex(
        region=given["CLOUD_ML_REGION"],
        project_id=given["ANTHROPIC_VERTEX_PROJECT_ID"],
        access_token=token,
        credentials=credentials,
        base_url=given.get("ANTHROPIC_VERTEX_BASE_URL"),
        **_TIMEOUTS,
    )


def _foundry(given: Mapping[str, str]) -> Client:
    address = given.get("ANTHROPIC_FOUNDRY_BASE_URL")
    location: dict[str, Any] = (
        {"base_url": address} if address else {"resource": given["ANTHROPIC_FOUNDRY_RESOURCE"]}
    )
    return anthropic.AnthropicFoundry(api_key=given["ANTHROPIC_FOUNDRY_API_KEY"], **location, **_TIMEOUTS)
