"""GitHub's REST and GraphQL APIs, with each refusal turned into its cause and fix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException, GithubRetry
from github.Requester import Requester

from loopwright.errors import LoopError
from loopwright.workspace.mirror import Token

Json = dict[str, Any]

_LONGEST_WAIT_SECONDS = 90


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
        # Only reads are retried: a repeated write can make a second comment or pull request.
        self._reader, self._writer = (_requester(url, scheme(token.secret), retries) for retries in (3, 0))

    def rest(self, verb: str, path: str, needs: str, body: Json | None = None, **query: str | int) -> Any:
        """A relative `path` is below the repository. `needs` is the permission to name if GitHub refuses."""
        requester = self._reader if verb == "GET" else self._writer
        whole = path if path.startswith("/") else f"/repos/{self.repo}/{path}"
        with self._explained(f"{verb} {path}", needs):
            return requester.requestJsonAndCheck(verb, whole, query, input=body)[1]

    def graphql(self, query: str, needs: str, **variables: object) -> Json:
        """A field aliased `optional…` is null when forbidden, and one aliased `maybe…` when gone."""
        owner, name = self.repo.split("/")
        named = {"owner": owner, "name": name} if "$owner" in query else {}
        requester = self._reader if query.lstrip().startswith("query") else self._writer
        with self._explained("a query", needs):
            try:
                answer = requester.graphql_query(query, {**named, **variables})[1]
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
        with (
            self._explained(f"GET {path}", needs),
            requests.get(address, headers=headers, stream=True, timeout=30) as answer,
        ):
            if not answer.ok:
                raise GithubException(answer.status_code, {"message": answer.reason})
            yield from answer.iter_content(1 << 16)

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
            fix = self._fix(error.status, said, needs)
            raise Refused(error.status, f"GitHub refused {what}: {said or error.status}", fix) from None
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
        if status == 429 or status >= 500 or "rate limit" in said.lower():
            return "Nothing is lost. The next run tries again."
        if status == 403 or "not accessible" in said:
            return self._token.grant(needs)
        if status == 404:
            return f"Check that it exists in {self.repo}, and that {self._token.name} has `{needs}` there."
        return "Mend what GitHub names. The next run tries again."


def _requester(url: str, auth: Auth.Auth, retries: int) -> Requester:
    retry = GithubRetry(
        total=retries, backoff_factor=0.25, raise_on_status=False, max_rate_limit_wait=_LONGEST_WAIT_SECONDS
    )
    return Github(
        auth=auth,
        base_url=url,
        timeout=30,
        api_version="2022-11-28",
        retry=retry if retries else None,
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester


def _answer(error: GithubException) -> Json:
    return error.data if isinstance(error.data, dict) else {}


def _is_optional(error: Json) -> bool:
    prefix = {"FORBIDDEN": "optional", "NOT_FOUND": "maybe"}.get(error.get("type", ""))
    return prefix is not None and str(error.get("path", [""])[-1]).startswith(prefix)
