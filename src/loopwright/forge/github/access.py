"""Where GitHub is, and with which tokens, from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from github import Auth

from loopwright.errors import LoopError
from loopwright.forge.github.api import Api, ApiError
from loopwright.workspace.mirror import Token

_APP_NEEDS = "contents: write, pull-requests: write"


@dataclass(frozen=True)
class Access:
    repo: str
    environ: Mapping[str, str]

    @property
    def api_url(self) -> str:
        return (self.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")

    @property
    def remote(self) -> str:
        return (
            f"{(self.environ.get('GITHUB_SERVER_URL') or 'https://github.com').rstrip('/')}/{self.repo}.git"
        )

    @property
    def token(self) -> Token:
        if token := (self.environ.get("GITHUB_TOKEN") or self.environ.get("GH_TOKEN") or "").strip():
            return Token(token)
        raise LoopError(
            f"There is no token for {self.repo}.",
            "Set GITHUB_TOKEN, for instance with `export GITHUB_TOKEN=$(gh auth token)`.",
        )

    @property
    def has_publisher(self) -> bool:
        return any(self.environ.get(f"LOOPWRIGHT_{name}", "").strip() for name in ("APP_ID", "PUBLISH_TOKEN"))

    def publishing_token(self) -> Token:
        """The App's token, the publish token or else GITHUB_TOKEN, whose pushes start no CI by themselves."""
        app_id, key = (self.environ.get(f"LOOPWRIGHT_APP_{part}", "").strip() for part in ("ID", "KEY"))
        if app_id or key:
            return self._installation_token(app_id, key)
        given = self.environ.get("LOOPWRIGHT_PUBLISH_TOKEN", "").strip()
        return Token(given, "`publish-token`") if given else self.token

    def _installation_token(self, app_id: str, key: str) -> Token:
        try:
            signed = Token(Auth.AppAuth(app_id, key).token, "the App")
        except Exception:
            raise LoopError(
                "The App's id or private key is missing or malformed.",
                "Set both `app-id` and `app-private-key`, the latter to the whole .pem file.",
            ) from None
        app = Api(self.api_url, self.repo, signed, Auth.AppAuthToken)
        scope = {
            "repositories": [self.repo.partition("/")[2]],
            "permissions": {"contents": "write", "pull_requests": "write"},
        }
        try:
            installation = app.rest("GET", "installation", _APP_NEEDS)["id"]
            minted = app.rest("POST", f"/app/installations/{installation}/access_tokens", _APP_NEEDS, scope)
        except ApiError as refusal:
            fixes = {
                401: "Set `app-id` and `app-private-key` to those of one and the same App.",
                404: f"Install the App on {self.repo}.",
                422: signed.grant(_APP_NEEDS),
            }
            raise LoopError(refusal.cause, fixes.get(refusal.status, refusal.fix)) from None
        return Token(minted["token"], signed.name)
