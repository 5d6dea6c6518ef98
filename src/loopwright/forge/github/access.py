"""Where GitHub is, and with which tokens, from the environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from github import Auth

from loopwright.errors import LoopError
from loopwright.forge.github.api import client, explained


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
    def token(self) -> str:
        if token := (self.environ.get("GITHUB_TOKEN") or self.environ.get("GH_TOKEN") or "").strip():
            return token
        raise LoopError(
            f"There is no token for {self.repo}.",
            "Set GITHUB_TOKEN, for instance with `export GITHUB_TOKEN=$(gh auth token)`.",
        )

    def publishing_token(self) -> str:
        """What GITHUB_TOKEN pushes or opens starts no CI until a person approves, so another may publish."""
        app_id, key = (self.environ.get(f"LOOPWRIGHT_APP_{part}", "").strip() for part in ("ID", "KEY"))
        if not app_id and not key:
            return self.environ.get("LOOPWRIGHT_PUBLISH_TOKEN", "").strip() or self.token
        try:
            signed = Auth.AppAuthToken(Auth.AppAuth(app_id, key).token)
        except Exception:
            raise LoopError(
                "The App's id or private key is missing or malformed.",
                "Set both `app-id` and `app-private-key`, the latter to the whole .pem file.",
            ) from None
        requester = client(self.api_url, signed).requester
        with explained("the App's sign-in", "contents and pull-requests: write", self.repo, self.api_url):
            installation = requester.requestJsonAndCheck("GET", f"/repos/{self.repo}/installation")[1]
            scope = {
                "repositories": [self.repo.partition("/")[2]],
                "permissions": {"contents": "write", "pull_requests": "write"},
            }
            path = f"/app/installations/{installation['id']}/access_tokens"
            return str(requester.requestJsonAndCheck("POST", path, input=scope)[1]["token"])
