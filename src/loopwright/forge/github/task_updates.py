"""What has happened on the issues and pull requests of tasks, in one query for many."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import dropwhile
from typing import Literal

from loopwright.forge.github import checks, people
from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.forge.github.comments import MARKER, is_ours
from loopwright.forge.github.people import is_bot, login, writers
from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark
from loopwright.text.visible import visible

_AT_ONCE = 10
"""The tasks in one query. GitHub gives a query ten seconds."""
_MAX_REMARK_CHARACTERS = 8000
_NEEDS = f"issues: read, pull-requests: read, {checks.NEEDS}"
_SAID = "id body createdAt viewerDidAuthor author { __typename login }"
_ISSUE = f"""
fragment issue on Issue {{
  state body lastEditedAt editor {{ __typename login }}
  userContentEdits(first: 100) {{ nodes {{ editedAt editor {{ __typename login }} }} }}
  timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {{
    nodes {{ ... on LabeledEvent {{ id createdAt }} }}
  }}
  comments(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {_SAID} }} }}
}}"""
_PULL = f"""
fragment pull on PullRequest {{
  state body isDraft headRefOid baseRefName mergeable reviewDecision isMergeQueueEnabled
  mergeCommit {{ oid }}
  labels(first: 100) {{ nodes {{ name }} }}
  baseRef {{
    optionalRule: refUpdateRule {{ requiresSignatures }}
    optionalRules: rules(first: 100) {{ nodes {{ type }} }}
  }}
  latestOpinionatedReviews(first: 100, writersOnly: true) {{ nodes {{ state }} }}
  comments(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {_SAID} }} }}
  reviews(last: 100) {{ pageInfo {{ hasPreviousPage }} nodes {{ {_SAID} state }} }}
  reviewThreads(last: 100) {{
    pageInfo {{ hasPreviousPage }}
    nodes {{
      id isResolved path line
      comments(last: 30) {{ nodes {{ {_SAID} pullRequestReview {{ state }} }} }}
    }}
  }}
  commits(last: 1) {{ nodes {{ commit {{ ...checks }} }} }}
}}{checks.COMMIT_CHECKS}"""

Said = tuple[Json, Literal["issue", "pull"], Json | None]
"""A comment or review, where it stands, and its thread."""


def read_updates(api: Api, records: Sequence[TaskRecord]) -> dict[str, TaskUpdates]:
    updates, may_write = {}, writers(api)
    for first in range(0, len(records), _AT_ONCE):
        batch = records[first : first + _AT_ONCE]
        found = _ask(api, batch)
        for index, record in enumerate(batch):
            issue, pull = found.get(f"maybeIssue{index}"), found.get(f"maybePull{index}")
            updates[record.task.id] = _updates(api, record, issue, pull, may_write)
    return updates


def _ask(api: Api, records: Sequence[TaskRecord]) -> Json:
    issues = [
        f"maybeIssue{index}: issue(number: {record.task.number:d}) {{ ...issue }}"
        for index, record in enumerate(records)
        if record.task.number
    ]
    pulls = [
        f"maybePull{index}: pullRequest(number: {record.open_pull.number:d}) {{ ...pull }}"
        for index, record in enumerate(records)
        if record.open_pull and record.open_pull.number
    ]
    if not issues + pulls:
        return {}
    query = f"""query($owner: String!, $name: String!) {{
      repository(owner: $owner, name: $name) {{ {" ".join(issues + pulls)} }}
    }}{_ISSUE * bool(issues)}{_PULL * bool(pulls)}"""
    return dict(api.graphql(query, _NEEDS)["repository"])


def _updates(
    api: Api,
    record: TaskRecord,
    issue: Json | None,
    pull: Json | None,
    may_write: Callable[[Json | None], bool],
) -> TaskUpdates:
    is_human_writer = partial(people.is_human_writer, may_write)
    heard = set(record.heard)
    unread = [
        said
        for said in sorted(_all_said(issue, pull, may_write), key=lambda said: said[0]["createdAt"])
        if said[0]["id"] not in heard
        and not is_bot(said[0]["author"])
        and not said[0]["body"].startswith(MARKER)
    ]
    remarks = tuple(
        _remark(*said) for said in unread if visible(said[0]["body"]) and is_human_writer(said[0]["author"])
    )
    editors = _editors_since(issue, record.task.approval) if issue and remarks else []
    lists = [*([issue["comments"]] if issue else []), *([pull["comments"], pull["reviews"]] if pull else [])]
    return TaskUpdates(
        pull=_view(api, pull) if pull else _gone(record),
        read=tuple(node["id"] for node, _, _ in unread),
        remarks=remarks,
        body=visible(issue["body"]) if issue and editors and all(map(is_human_writer, editors)) else None,
        is_withdrawn=bool(record.task.number) and (not issue or issue["state"] != "OPEN"),
        is_partial=any(each["pageInfo"]["hasPreviousPage"] for each in lists),
    )


def _editors_since(issue: Json, approval: str) -> list[Json | None]:
    """Everyone who has edited the issue since its approval.

    A writer's edit does not vouch for an earlier one.
    """
    labellings = (event for event in nodes_of(issue["timelineItems"]) if event["id"] == approval)
    since = next((event["createdAt"] for event in labellings), "")
    edits = [(edit["editedAt"], edit["editor"]) for edit in nodes_of(issue["userContentEdits"])]
    edits.append((issue["lastEditedAt"], issue["editor"]))
    return [editor for when, editor in edits if when and when >= since]


def _review_state(node: Json) -> str | None:
    return (node.get("pullRequestReview") or node).get("state")


def _all_said(
    issue: Json | None, pull: Json | None, may_write: Callable[[Json | None], bool]
) -> Iterator[Said]:
    """Without what is unsent or settled."""
    asks_nothing = ("PENDING", "DISMISSED")
    if issue:
        yield from ((node, "issue", None) for node in issue["comments"]["nodes"])
    if not pull:
        return
    yield from ((node, "pull", None) for node in pull["comments"]["nodes"])
    yield from (
        (node, "pull", None) for node in pull["reviews"]["nodes"] if node["state"] not in asks_nothing
    )
    for thread in pull["reviewThreads"]["nodes"]:
        said = thread["comments"]["nodes"]
        if thread["isResolved"]:
            # A reply does not reopen a thread, so what follows our "Dealt with" is still meant for us.
            said = list(dropwhile(lambda node: not is_ours(node, may_write), said))
        yield from ((node, "pull", thread) for node in said if _review_state(node) not in asks_nothing)


def _remark(node: Json, on: Literal["issue", "pull"], thread: Json | None) -> Remark:
    text = visible(node["body"])
    return Remark(
        id=node["id"],
        on=on,
        author=login(node["author"]),
        text=text if len(text) <= _MAX_REMARK_CHARACTERS else f"{text[:_MAX_REMARK_CHARACTERS]}\n[cut]",
        place=":".join(str(part) for part in (thread["path"], thread["line"]) if part) if thread else None,
        thread=thread["id"] if thread else None,
        approves=_review_state(node) == "APPROVED",
    )


def _gone(record: TaskRecord) -> PullView | None:
    """A deleted pull request, shown as closed.

    GitHub removes one on request, or with its author's account.
    """
    pull = record.open_pull
    return PullView(state="closed", head=pull.commit, base_branch="") if pull and pull.number else None


def _view(api: Api, pull: Json) -> PullView:
    base, threads = pull["baseRef"] or {}, pull["reviewThreads"]
    rules = {rule["type"] for rule in nodes_of(base.get("optionalRules"))}
    reviews = {review["state"] for review in nodes_of(pull["latestOpinionatedReviews"])}
    last = (
        node["commit"] for node in pull["commits"]["nodes"] if node["commit"]["oid"] == pull["headRefOid"]
    )
    return PullView(
        state=pull["state"].lower(),
        head=pull["headRefOid"],
        base_branch=pull["baseRefName"],
        merge_commit=(pull["mergeCommit"] or {}).get("oid"),
        body=pull["body"],
        draft=pull["isDraft"],
        conflicted=pull["mergeable"] == "CONFLICTING",
        labels=tuple(label["name"] for label in pull["labels"]["nodes"]),
        checks=tuple(check for commit in last for check in checks.checks_of(api, commit)),
        changes_requested="CHANGES_REQUESTED" in {*reviews, pull["reviewDecision"]},
        unresolved_threads=threads["pageInfo"]["hasPreviousPage"]
        or not all(t["isResolved"] for t in threads["nodes"]),
        review_required=pull["reviewDecision"] == "REVIEW_REQUIRED",
        merge_queue=pull["isMergeQueueEnabled"],
        signatures_required="REQUIRED_SIGNATURES" in rules
        or bool((base.get("optionalRule") or {}).get("requiresSignatures")),
    )
