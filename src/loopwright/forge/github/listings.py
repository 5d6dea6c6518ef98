"""Open pull requests, open issues and recent merges."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import Any, Literal

from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.forge.github.checks import COMMIT_CHECKS, NEEDS, checks_of, parse_time
from loopwright.forge.github.people import is_bot, login
from loopwright.models.facts import Issue, IssueOrPull, Merge, PullRequest

_ITEM = "number title url createdAt updatedAt author { __typename login }"
_TEXT = "body labels(first: 100) { nodes { name } }"
_PULL = f"""
fragment listed on PullRequest {{
  {_ITEM} {_TEXT} isDraft mergeable reviewDecision headRefOid headRefName baseRefName isCrossRepository
  latestOpinionatedReviews(first: 20, writersOnly: true) {{ nodes {{ state createdAt }} }}
  reviewRequests(first: 10) {{ nodes {{
    optionalReviewer: requestedReviewer {{ ... on User {{ login }} }}
  }} }}
  timelineItems(last: 1, itemTypes: [REVIEW_REQUESTED_EVENT, READY_FOR_REVIEW_EVENT]) {{ nodes {{
    ... on ReviewRequestedEvent {{ createdAt }}
    ... on ReadyForReviewEvent {{ createdAt }}
  }} }}
  commits(last: 1) {{ totalCount nodes {{ commit {{
    message committedDate author {{ user {{ login }} }} signature {{ isValid wasSignedByGitHub }}
    ...checks
  }} }} }}
}}{COMMIT_CHECKS}"""
_PULLS = f"""
query($owner: String!, $name: String!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequests(states: OPEN, first: $size, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{ ...listed }}
  }} }}
}}{_PULL}"""
_MERGEABLE = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequests(states: OPEN, first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { number mergeable }
  } }
}"""
_ISSUES = f"""
query(
  $owner: String!, $name: String!, $size: Int!, $after: String, $state: IssueState!, $order: IssueOrder
) {{
  repository(owner: $owner, name: $name) {{
    issues(states: [$state], first: $size, after: $after, orderBy: $order) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        {_ITEM} {_TEXT} authorAssociation
        assignees(first: 1) {{ totalCount }}
        comments(first: 20) {{ totalCount nodes {{ author {{ __typename login }} }} }}
      }}
    }}
  }}
}}"""
_MERGES = f"""
query($owner: String!, $name: String!, $size: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    pullRequests(
      states: MERGED, first: $size, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}
    ) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{
        {_ITEM} mergedAt headRefOid headRefName isCrossRepository repository {{ id }}
        optionalIssues: closingIssuesReferences(first: 10) {{ nodes {{ number state repository {{ id }} }} }}
      }}
    }}
  }}
}}"""
_PAUSES_SECONDS = (1, 3, 6)
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


def _item(node: Json) -> dict[str, Any]:
    return {
        "number": node["number"],
        "title": node["title"],
        "url": node["url"],
        "author": login(node["author"]),
        "by_bot": is_bot(node["author"]),
        "created": datetime.fromisoformat(node["createdAt"]),
        "updated": datetime.fromisoformat(node["updatedAt"]),
        "body": node.get("body", ""),
        "labels": tuple(label["name"] for label in nodes_of(node.get("labels"))),
    }


def open_pulls(api: Api) -> list[PullRequest]:
    nodes = list(api.pages(_PULLS, f"pull-requests: read, {NEEDS}", _pulls, size=40))
    mergeable = _mergeable(api, nodes)
    return [_pull(api, node, mergeable.get(node["number"]) == "CONFLICTING") for node in nodes]


def numbered(api: Api, numbers: tuple[int, ...]) -> list[IssueOrPull]:
    """Those of the issues and pull requests that exist, open or not. Conflicts are not looked for."""
    fields = f"__typename ...listed ... on Issue {{ {_ITEM} {_TEXT} }}"
    asked = " ".join(f"maybe{each}: issueOrPullRequest(number: {each:d}) {{ {fields} }}" for each in numbers)
    query = (
        f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {asked} }} }}"
    )
    found = api.graphql(query + _PULL, f"pull-requests: read, {NEEDS}")["repository"] if numbers else {}
    return [
        IssueOrPull(**_item(node)) if node["__typename"] == "Issue" else _pull(api, node, conflicted=False)
        for node in filter(None, found.values())
    ]


def _pull(api: Api, node: Json, conflicted: bool) -> PullRequest:
    commit = next((last["commit"] for last in nodes_of(node["commits"])), None)
    review, reviews = _review(node), nodes_of(node["latestOpinionatedReviews"])
    verdict = (review or "").upper().replace("-", "_")
    # Naming a team takes a permission that a workflow's token lacks.
    asked = [(each["optionalReviewer"] or {}).get("login") for each in nodes_of(node["reviewRequests"])]
    return PullRequest(
        **_item(node),
        head=node["headRefOid"],
        branch=node["headRefName"],
        base_branch=node["baseRefName"],
        from_fork=node["isCrossRepository"],
        draft=node["isDraft"],
        conflicted=conflicted,
        review=review,
        reviewed=_latest(each for each in reviews if each["state"] == verdict),
        reviewers=tuple(dict.fromkeys(name or "a team" for name in asked)),
        asked=_latest(nodes_of(node["timelineItems"])),
        committed=parse_time(commit["committedDate"]) if commit else None,
        message=commit["message"] if commit else "",
        is_untouched=bool(commit and node["commits"]["totalCount"] == 1 and _is_by(commit, node["author"])),
        checks=checks_of(api, commit) if commit else (),
    )


def _latest(events: Iterable[Json]) -> datetime | None:
    return parse_time(max((event["createdAt"] for event in events), default=None))


def _is_by(commit: Json, author: Json | None) -> bool:
    signature, writer = commit["signature"] or {}, login((commit["author"] or {}).get("user"))
    is_signed = bool(signature.get("isValid") and signature.get("wasSignedByGitHub"))
    return is_signed and writer.removesuffix("[bot]") == login(author)


def _pulls(data: Json) -> Json:
    return dict(data["repository"]["pullRequests"])


def _mergeable(api: Api, nodes: list[Json]) -> dict[int, str]:
    """Whether each pull request conflicts. GitHub starts to compute that only when it is asked."""
    for pause in _PAUSES_SECONDS:
        if any(node["mergeable"] == "UNKNOWN" for node in nodes):
            time.sleep(pause)
            nodes = list(api.pages(_MERGEABLE, "pull-requests: read", _pulls))
    return {node["number"]: node["mergeable"] for node in nodes}


def _review(node: Json) -> Literal["approved", "changes-requested"] | None:
    """The review decision. GitHub gives one only where reviews are required, so it may be derived."""
    reviews = nodes_of(node["latestOpinionatedReviews"])
    states = {node["reviewDecision"]} if node["reviewDecision"] else {review["state"] for review in reviews}
    if "CHANGES_REQUESTED" in states:
        return "changes-requested"
    return "approved" if "APPROVED" in states else None


def open_issues(api: Api) -> list[Issue]:
    return list(_issues(api, "OPEN", {"field": "CREATED_AT", "direction": "ASC"}))


def closed_issues(api: Api) -> list[Issue]:
    return list(islice(_issues(api, "CLOSED", {"field": "UPDATED_AT", "direction": "DESC"}), 100))


def _issues(api: Api, state: str, order: Json) -> Iterator[Issue]:
    nodes = api.pages(
        _ISSUES, "issues: read", lambda data: data["repository"]["issues"], size=100, state=state, order=order
    )
    for node in nodes:
        yield Issue(**_item(node), answered=_is_answered(node), assigned=node["assignees"]["totalCount"] > 0)


def _is_answered(node: Json) -> bool:
    authors = [comment["author"] for comment in node["comments"]["nodes"]]
    replied = any(not is_bot(author) and login(author) != login(node["author"]) for author in authors)
    return (
        replied or node["authorAssociation"] in _MAINTAINERS or node["comments"]["totalCount"] > len(authors)
    )


def merges(api: Api, since: datetime) -> list[Merge]:
    nodes = api.pages(_MERGES, "pull-requests: read", _pulls, size=100)
    found = map(_merge, nodes)
    return [
        merge for merge in takewhile(lambda merge: merge.updated >= since, found) if merge.merged >= since
    ]


def _merge(node: Json) -> Merge:
    issues = (each for each in nodes_of(node["optionalIssues"]) if each["repository"] == node["repository"])
    return Merge(
        **_item(node),
        merged=datetime.fromisoformat(node["mergedAt"]),
        head=node["headRefOid"],
        branch=None if node["isCrossRepository"] else node["headRefName"],
        left_open=tuple(issue["number"] for issue in issues if issue["state"] == "OPEN"),
    )
