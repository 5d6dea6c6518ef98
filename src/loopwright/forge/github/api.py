"""GitHub's REST and GraphQL APIs, with each refusal turned into its cause and fix."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException

from loopwright.errors import LoopError
from loopwright.workspace.mirror import Token

Json = dict[str, Any]

T = TypeVar("T")

_RETRIES = 3
_WAIT_BUDGET_SECONDS = 180
"""How long all of a job's requests may wait together, so that it ends before its timeout."""
_UNSTATED_WAIT_SECONDS = 60
_PAGE = 100
_MOVED, _RATE_LIMITED, _TIMED_OUT = 307, 429, 504
_TOO_MUCH = ("RESOURCE_LIMITS_EXCEEDED", "may be the result of a timeout")


class ApiError(LoopError):
    def __init__(self, status: int, cause: str, fix: str) -> None:
        super().__init__(cause, fix, is_transient=status == _RATE_LIMITED or status >= 500)
        self.status = status


def nodes_of(connection: Json | None) -> list[Json]:
    """A connection's nodes. GitHub gives null for a list, or an entry, that the token may not see."""
    return list(filter(None, (connection or {}).get("nodes") or ()))


class Api:
    def __init__(
        self, url: str, repo: str, token: Token, scheme: Callable[[str], Auth.Auth] = Auth.Token
    ) -> None:
        self.repo = repo
        self.url = url
        self._token = token
        self._wait_budget: float = _WAIT_BUDGET_SECONDS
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
        """Call the REST API.

        A relative `path` is below the repository. `needs` is the permission to name if GitHub refuses.
        """
        whole = path if path.startswith("/") else f"/repos/{self.repo}/{path}"

        def answered() -> Any:
            headers, answer = self._requester.requestJsonAndCheck(verb, whole, query, input=body)
            # PyGithub follows a read to a renamed repository, and takes a redirected write for a success.
            if "location" in headers and "message" in (answer or {}):
                raise GithubException(_MOVED, answer, headers)
            return answer

        with self._explained(f"{verb} {path}", needs):
            return self._with_retries(answered, verb == "GET")

    def listed(
        self, path: str, needs: str, key: str | None = None, query: Json | None = None
    ) -> Iterator[Json]:
        """Every page of a REST list. Some answers hold theirs under a `key`."""
        for page in count(1):
            answer = self.rest("GET", path, needs, per_page=_PAGE, page=page, **query or {})
            yield from (items := answer[key] if key else answer)
            if len(items) < _PAGE:
                return

    def graphql(self, query: str, needs: str, **variables: object) -> Json:
        """Run a query.

        A field aliased `optional…` is null where forbidden, and one aliased `maybe…` when gone.
        """
        return self._ask(query, needs, variables)

    def pages(
        self, query: str, needs: str, pick: Callable[[Json], Json], **variables: object
    ) -> Iterator[Json]:
        """The nodes of the connection that `pick` finds in each answer. The query takes `$after`.

        A heavy one also takes `$size`, which shrinks when GitHub cannot answer in its ten seconds.
        """
        while True:
            connection = pick(self._ask(query, needs, variables))
            yield from nodes_of(connection)
            if not connection["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = connection["pageInfo"]["endCursor"]

    def _ask(self, query: str, needs: str, variables: Json) -> Json:
        owner, name = self.repo.split("/")
        named = {"owner": owner, "name": name} if "$owner" in query else {}

        def answered() -> Json:
            try:
                return self._requester.graphql_query(query, named | variables)[1]
            except GithubException as error:
                answer = _answer(error)
                if answer.get("data") and all(map(_is_optional, answer.get("errors", [{}]))):
                    return answer
                if "size" in variables and _status(error) >= 500:
                    variables["size"] = max(variables["size"] // 3, 1)
                raise

        with self._explained("a query", needs):
            return dict(self._with_retries(answered, query.lstrip().startswith("query"))["data"])

    def download(self, path: str, needs: str) -> Iterator[bytes]:
        """Stream a download. GitHub redirects to its storage, to which requests does not send the token."""
        address, headers = (
            f"{self.url}/repos/{self.repo}/{path}",
            {"Authorization": f"Bearer {self._token.secret}"},
        )

        def opened() -> requests.Response:
            answer = requests.get(address, headers=headers, stream=True, timeout=30)
            if answer.ok:
                return answer
            answer.close()
            raise GithubException(answer.status_code, {"message": answer.reason}, dict(answer.headers))

        with self._explained(f"GET {path}", needs), self._with_retries(opened, reads=True) as answer:
            yield from answer.iter_content(1 << 16)

    def _with_retries(self, request: Callable[[], T], reads: bool) -> T:
        """Make a request, with retries.

        A write is repeated only after a rate limit, since after any other failure it may have taken effect.
        """
        for retries in range(_RETRIES):
            try:
                return request()
            except (GithubException, requests.RequestException) as error:
                wait = _rate_limit_wait(error) if isinstance(error, GithubException) else None
                if (
                    wait is None
                    and reads
                    and (not isinstance(error, GithubException) or _status(error) >= 500)
                ):
                    wait = 0.25 * (2**retries - 1)
                if wait is None or wait > self._wait_budget:
                    raise
                self._wait_budget -= wait
                time.sleep(wait)
        return request()

    @contextmanager
    def _explained(self, what: str, needs: str) -> Iterator[None]:
        try:
            yield
        except GithubException as error:
            said = _said(error)
            status = _status(error)
            fix = self._fix(status, said, needs)
            raise ApiError(status, f"GitHub refused {what}: {said or error.status}", fix) from None
        except requests.RequestException as error:
            raise LoopError(
                f"{urlsplit(self.url).netloc} did not answer {what} ({type(error).__name__}).",
                "Check the network and GitHub's status. The next run tries again.",
                is_transient=True,
            ) from None

    def _fix(self, status: int, said: str, needs: str) -> str:
        if "not permitted to create or approve pull requests" in said:
            return (
                'Switch on "Allow GitHub Actions to create and approve pull requests" under Settings, '
                "Actions, General, or give the workflow an App or a `publish-token`."
            )
        if status == _MOVED:
            return f"{self.repo} has been renamed or transferred. Give its new name."
        if status == 401:
            return self._token.renewal
        if status == _RATE_LIMITED or status >= 500:
            return "Nothing is lost. The next run tries again."
        if "by personal access token" in said and "checks" in needs:
            return (
                "A fine-grained token cannot be granted checks. Use `export GITHUB_TOKEN=$(gh auth token)`."
            )
        if status == 403 or "not accessible" in said:
            return self._token.grant(needs)
        if status == 404:
            return f"Check that it exists in {self.repo}, and that {self._token.name} has `{needs}` there."
        return "Fix the error that GitHub reports."


def _status(error: GithubException) -> int:
    """The error's status, corrected: a rate limit can come as a 403, and a GraphQL timeout has none."""
    if _rate_limit_wait(error) is not None:
        return _RATE_LIMITED
    return (
        _TIMED_OUT if any(sign in str(_answer(error).get("errors")) for sign in _TOO_MUCH) else error.status
    )


def _rate_limit_wait(error: GithubException) -> float | None:
    """How long GitHub asks us to wait, if this is a rate limit. GraphQL's arrives as a 400."""
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    stated, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    is_used_up = headers.get("x-ratelimit-remaining") == "0"
    says_so = error.status in (400, 403) and "rate limit" in _said(error).lower()
    if not (error.status == _RATE_LIMITED or says_so or (error.status == 403 and (stated or is_used_up))):
        return None
    if stated.isdecimal():
        return float(stated)
    if is_used_up and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return _UNSTATED_WAIT_SECONDS


def _answer(error: GithubException) -> Json:
    return error.data if isinstance(error.data, dict) else {}


def _said(error: GithubException) -> str:
    """GitHub's error messages, without the partial data, which can hold anyone's text."""
    data = _answer(error)
    details = [each.get("message") if isinstance(each, dict) else each for each in data.get("errors", [])]
    return "; ".join(dict.fromkeys(str(part) for part in (data.get("message"), *details) if part))


def _is_optional(error: Json) -> bool:
    path = list(map(str, error.get("path") or [""]))
    if error.get("type") == "FORBIDDEN":
        return any(step.startswith("optional") for step in path)
    return error.get("type") == "NOT_FOUND" and path[-1].startswith("maybe")
