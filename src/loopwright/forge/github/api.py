"""GitHub's REST and GraphQL APIs, with each refusal turned into its cause and fix."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException

from loopwright.errors import LoopError
from loopwright.workspace.mirror import Token

Json = dict[str, Any]

T = TypeVar("T")

_RETRIES = 3
_PATIENCE_SECONDS = 180
"""For all of a job's requests together, so that it ends well before its timeout."""
_UNSTATED_WAIT_SECONDS = 60
_RATE_LIMITED = 429


class Refused(LoopError):
    def __init__(self, status: int, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.status = status


class Api:
    def __init__(
        self, url: str, repo: str, token: Token, scheme: Callable[[str], Auth.Auth] = Auth.Token
    ) -> None:
        self.repo = repo
        self._url = url
        self._token = token
        self._patience: float = _PATIENCE_SECONDS
        self._requester = Github(
            auth=scheme(token.secret),
            base_url=url,
            timeout=30,
            api_version="2022-11-28",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def rest(self, verb: str, path: str, needs: str, body: Json | None = None, **query: str | int) -> Any:
        """A relative `path` is below the repository. `needs` is the permission to name if GitHub refuses."""
        whole = path if path.startswith("/") else f"/repos/{self.repo}/{path}"
        with self._explained(f"{verb} {path}", needs):
            return self._patiently(
                lambda: self._requester.requestJsonAndCheck(verb, whole, query, input=body)[1], verb == "GET"
            )

    def graphql(self, query: str, needs: str, **variables: object) -> Json:
        """A field aliased `optional…` is null when forbidden, and one aliased `maybe…` when gone."""
        owner, name = self.repo.split("/")
        named = {"owner": owner, "name": name} if "$owner" in query else {}
        reads = query.lstrip().startswith("query")
        with self._explained("a query", needs):
            try:
                answer = self._patiently(
                    lambda: self._requester.graphql_query(query, named | variables)[1], reads
                )
            except GithubException as error:
                answer = _answer(error)
                if not answer.get("data") or not all(map(_is_optional, answer.get("errors", [{}]))):
                    raise
        return dict(answer["data"])

    def pages(
        self, query: str, needs: str, pick: Callable[[Json], Json], **variables: object
    ) -> Iterator[Json]:
        """The nodes of the connection that `pick` finds in each answer. The query takes `$after`."""
        while True:
            connection = pick(self.graphql(query, needs, **variables))
            yield from filter(None, connection["nodes"])
            if not connection["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = connection["pageInfo"]["endCursor"]

    def download(self, path: str, needs: str) -> Iterator[bytes]:
        """GitHub redirects to its storage, and requests does not take the token along to another host."""
        address, headers = (
            f"{self._url}/repos/{self.repo}/{path}",
            {"Authorization": f"Bearer {self._token.secret}"},
        )

        def opened() -> requests.Response:
            answer = requests.get(address, headers=headers, stream=True, timeout=30)
            if answer.ok:
                return answer
            answer.close()
            raise GithubException(answer.status_code, {"message": answer.reason}, dict(answer.headers))

        with self._explained(f"GET {path}", needs), self._patiently(opened, reads=True) as answer:
            yield from answer.iter_content(1 << 16)

    def _patiently(self, request: Callable[[], T], reads: bool) -> T:
        """A write is repeated only after a rate limit. After any other failure it may have taken effect."""
        for retries in range(_RETRIES):
            try:
                return request()
            except (GithubException, requests.RequestException) as error:
                wait = _rate_limit_wait(error) if isinstance(error, GithubException) else None
                if wait is None and reads and (not isinstance(error, GithubException) or error.status >= 500):
                    wait = 0.25 * (2**retries - 1)
                if wait is None or wait > self._patience:
                    raise
                self._patience -= wait
                time.sleep(wait)
        return request()

    @contextmanager
    def _explained(self, what: str, needs: str) -> Iterator[None]:
        try:
            yield
        except GithubException as error:
            data = _answer(error)
            details = [
                each.get("message") if isinstance(each, dict) else each for each in data.get("errors", [])
            ]
            said = "; ".join(dict.fromkeys(str(part) for part in (data.get("message"), *details) if part))
            # As a 403, a rate limit would be taken for a missing permission.
            status = error.status if _rate_limit_wait(error) is None else _RATE_LIMITED
            fix = self._fix(status, said, needs)
            raise Refused(status, f"GitHub refused {what}: {said or error.status}", fix) from None
        except requests.RequestException as error:
            raise LoopError(
                f"{urlsplit(self._url).netloc} did not answer {what} ({type(error).__name__}).",
                "Check the network and GitHub's status. The next run tries again.",
            ) from None

    def _fix(self, status: int, said: str, needs: str) -> str:
        if "not permitted to create or approve pull requests" in said:
            return (
                'Switch on "Allow GitHub Actions to create and approve pull requests" under Settings, '
                "Actions, General, or give the workflow an App or a `publish-token`."
            )
        if status == 401:
            return self._token.renewal
        if status == _RATE_LIMITED or status >= 500:
            return "Nothing is lost. The next run tries again."
        if status == 403 or "not accessible" in said:
            return self._token.grant(needs)
        if status == 404:
            return f"Check that it exists in {self.repo}, and that {self._token.name} has `{needs}` there."
        return "Mend what GitHub names. The next run tries again."


def _rate_limit_wait(error: GithubException) -> float | None:
    """How long GitHub asks to be left alone, if this is a rate limit. GraphQL's arrives as a 400."""
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    stated, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    is_used_up = headers.get("x-ratelimit-remaining") == "0"
    says_so = error.status in (400, 403) and "rate limit" in str(error.data).lower()
    if not (error.status == _RATE_LIMITED or says_so or (error.status == 403 and (stated or is_used_up))):
        return None
    if stated.isdecimal():
        return float(stated)
    if is_used_up and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return _UNSTATED_WAIT_SECONDS


def _answer(error: GithubException) -> Json:
    return error.data if isinstance(error.data, dict) else {}


def _is_optional(error: Json) -> bool:
    prefix = {"FORBIDDEN": "optional", "NOT_FOUND": "maybe"}.get(error.get("type", ""))
    return prefix is not None and str(error.get("path", [""])[-1]).startswith(prefix)
