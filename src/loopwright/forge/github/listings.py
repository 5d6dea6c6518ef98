"""Open pull requests, open issues and recent merges."""

import time
from datetime import datetime
from itertools import takewhile
from typing import Any, Literal

from loopwright.documents.facts import Issue, Merge, PullRequest
from loopwright.forge.github.api import Api, Json
from loopwright.forge.github.checks import COMMIT_CHECKS, NEEDS, checks_of

_ITEM = "number title url createdAt updatedAt author { __typename login }"
_PULLS = f"""
query($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequests(states: OPEN, first: 40, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{
      {_ITEM} isDraft mergeable reviewDecision
      latestOpinionatedReviews(first: 20, writersOnly: true) {{ nodes {{ state }} }}
      commits(last: 1) {{ nodes {{ commit {{ ...checks }} }} }}
    }}
  }} }}
}}{COMMIT_CHECKS}"""
_MERGEABLE = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequests(states: OPEN, first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { number mergeable }
  } }
}"""
_ISSUES = f"""
query($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{ issues(states: OPEN, first: 100, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{
      {_ITEM} authorAssociation
      comments(first: 20) {{ totalCount nodes {{ author {{ __typename login }} }} }}
    }}
  }} }}
}}"""
_MERGES = f"""
query($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    pullRequests(
      states: MERGED, first: 100, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}
    ) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ {_ITEM} mergedAt }}
    }}
  }}
}}"""
_PAUSES_SECONDS = (1, 3, 6)
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


def login(actor: Json | None) -> str:
    return str(actor["login"]) if actor else "ghost"


def is_bot(actor: Json | None) -> bool:
    return actor is not None and (actor["__typename"] == "Bot" or actor["login"].endswith(("-bot", "[bot]")))


def _item(node: Json) -> dict[str, Any]:
    return {
        "number": node["number"],
        "title": node["title"],
        "url": node["url"],
        "author": login(node["author"]),
        "by_bot": is_bot(node["author"]),
        "created": datetime.fromisoformat(node["createdAt"]),
        "updated": datetime.fromisoformat(node["updatedAt"]),
    }


def open_pulls(api: Api) -> list[PullRequest]:
    nodes = list(api.pages(_PULLS, f"pull-requests: read, {NEEDS}", _pulls))
    mergeable = _mergeable(api, nodes)
    return [
        PullRequest(
            **_item(node),
            draft=node["isDraft"],
            conflicted=mergeable.get(node["number"]) == "CONFLICTING",
            review=_review(node),
            checks=tuple(
                check for last in node["commits"]["nodes"] for check in checks_of(api, last["commit"])
            ),
        )
        for node in nodes
    ]


def _pulls(data: Json) -> Json:
    return dict(data["repository"]["pullRequests"])


def _mergeable(api: Api, nodes: list[Json]) -> dict[int, str]:
    """After the base has moved, GitHub starts to look for conflicts only when it is asked."""
    for pause in _PAUSES_SECONDS:
        if any(node["mergeable"] == "UNKNOWN" for node in nodes):
            time.sleep(pause)
            nodes = list(api.pages(_MERGEABLE, "pull-requests: read", _pulls))
    return {node["number"]: node["mergeable"] for node in nodes}


def _review(node: Json) -> Literal["approved", "changes-requested"] | None:
    """GitHub gives a decision only where reviews are required."""
    reviews = (node["latestOpinionatedReviews"] or {}).get("nodes", [])
    states = {node["reviewDecision"]} if node["reviewDecision"] else {review["state"] for review in reviews}
    if "CHANGES_REQUESTED" in states:
        return "changes-requested"
    return "approved" if "APPROVED" in states else None


def open_issues(api: Api) -> list[Issue]:
    nodes = api.pages(_ISSUES, "issues: read", lambda data: data["repository"]["issues"])
    return [Issue(**_item(node), answered=_is_answered(node)) for node in nodes]


def _is_answered(node: Json) -> bool:
    authors = [comment["author"] for comment in node["comments"]["nodes"]]
    replied = any(not is_bot(author) and login(author) != login(node["author"]) for author in authors)
    return (
        replied or node["authorAssociation"] in _MAINTAINERS or node["comments"]["totalCount"] > len(authors)
    )


def merges(api: Api, since: datetime) -> list[Merge]:
    nodes = api.pages(_MERGES, "pull-requests: read", _pulls)
    found = (Merge(**_item(node), merged=datetime.fromisoformat(node["mergedAt"])) for node in nodes)
    return [
        merge for merge in takewhile(lambda merge: merge.updated >= since, found) if merge.merged >= since
    ]
