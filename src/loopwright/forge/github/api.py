"""GitHub's REST and GraphQL APIs, with each refusal turned into its cause and fix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException, GithubRetry, RateLimitExceededException

from loopwright.errors import LoopError

Json = dict[str, Any]

_LONGEST_WAIT_SECONDS = 90


class Refused(LoopError):
    def __init__(self, status: int, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.status = status


def client(url: str, auth: Auth.Auth) -> Github:
    """Only reads are retried: a repeated POST can make a second comment or pull request."""
    return Github(
        auth=auth,
        base_url=url,
        timeout=30,
        api_version="2022-11-28",
        retry=GithubRetry(total=3, allowed_methods={"GET"}, max_rate_limit_wait=_LONGEST_WAIT_SECONDS),
        seconds_between_requests=None,
        seconds_between_writes=None,
    )


class Api:
    def __init__(self, url: str, repo: str, token: str) -> None:
        self.repo = repo
        self._url = url
        self._requester = client(url, Auth.Token(token)).requester

    def rest(self, verb: str, path: str, needs: str, body: Json | None = None, **query: str | int) -> Any:
        """`path` is below the repository. `needs` is the permission to name if GitHub refuses."""
        with explained(f"{verb} {path}", needs, self.repo, self._url):
            return self._requester.requestJsonAndCheck(verb, f"/repos/{self.repo}/{path}", query, input=body)[
                1
            ]

    def graphql(self, query: str, needs: str, **variables: object) -> Json:
        owner, name = self.repo.split("/")
        named = {"owner": owner, "name": name} if "$owner" in query else {}
        with explained("a query", needs, self.repo, self._url):
            data: Json = self._requester.graphql_query(query, {**named, **variables})[1]["data"]
        return data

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


@contextmanager
def explained(what: str, needs: str, repo: str, url: str) -> Iterator[None]:
    try:
        yield
    except GithubException as error:
        data = error.data if isinstance(error.data, dict) else {}
        details = [each.get("message") if isinstance(each, dict) else each for each in data.get("errors", [])]
        said = "; ".join(dict.fromkeys(str(part) for part in (data.get("message"), *details) if part))
        limited = isinstance(error, RateLimitExceededException) or "rate limit" in said.lower()
        fix = _fix(429 if limited else error.status, said, needs, repo)
        raise Refused(error.status, f"GitHub refused {what}: {said or error.status}", fix) from None
    except requests.RequestException as error:
        raise LoopError(
            f"{urlsplit(url).netloc} did not answer {what} ({type(error).__name__}).",
            "Check the network and GitHub's status. The next run tries again.",
        ) from None


def _fix(status: int, said: str, needs: str, repo: str) -> str:
    if "not permitted to create or approve pull requests" in said:
        return (
            'Switch on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, '
            "General, or give the workflow an App or a `publish-token`."
        )
    if status == 401:
        return "Set GITHUB_TOKEN to a token that is valid and has not expired."
    if status == 429 or status >= 500:
        return "Nothing is lost. The next run tries again."
    if status == 403 or "not accessible" in said:
        return f"Grant `{needs}` under `permissions:` in the calling workflow, or to the token."
    if status == 404:
        return f"Check that it exists in {repo}, and that the token has `{needs}` there."
    return "Mend what GitHub names. The next run tries again."
