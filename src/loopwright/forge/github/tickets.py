"""Issues that ask for work, and whether someone who may ask has approved their text."""

from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from loopwright.errors import LoopError
from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.forge.github.people import is_bot, login, writers
from loopwright.models.facts import Ticket
from loopwright.models.state import Status
from loopwright.models.tasks import Headings, IssueReading
from loopwright.policy.levels import PAUSE_LABEL
from loopwright.tasks.requirements import hides_requirements, priority_of
from loopwright.text.visible import read_visible, without_invisibles

LABELS = {status: f"agent:{status}" for status in get_args(Status) if status != "done"}
QUEUED = LABELS["queued"]

_FIELDS = """
fragment ticket on Issue {
  number title body url state lastEditedAt
  editor { login }
  userContentEdits(first: 100) { nodes { editedAt editor { login } } }
  labels(first: 100) { nodes { name } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { nodes {
    ... on LabeledEvent { id createdAt actor { __typename login } label { name } }
    ... on RenamedTitleEvent { createdAt actor { __typename login } currentTitle }
  } }
}"""
_LABELLED = f"""
query($owner: String!, $name: String!, $labels: [String!], $after: String) {{
  repository(owner: $owner, name: $name) {{ issues(states: OPEN, labels: $labels, first: 50, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{ ...ticket }}
  }} }}
}}{_FIELDS}"""
_ONE = f"""
query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ issue(number: $number) {{ ...ticket }} }}
}}{_FIELDS}"""
_PAUSING = """
query($owner: String!, $name: String!, $labels: [String!]) {
  repository(owner: $owner, name: $name) {
    issues(states: OPEN, labels: $labels, first: 1) { nodes { number } }
  }
}"""
_AGAIN = f"Someone with write permission can read it, then remove `{QUEUED}` and add it again."


def labelled(api: Api) -> list[Ticket]:
    is_writer = writers(api)
    nodes = api.pages(
        _LABELLED, "issues: read", lambda data: data["repository"]["issues"], labels=list(LABELS.values())
    )
    return [_with_approval(node, is_writer) for node in nodes]


def numbered(api: Api, number: int, approval: str, approved_by: str) -> Ticket:
    node = api.graphql(_ONE, "issues: read", number=number)["repository"]["issue"]
    if node["state"] != "OPEN":
        raise LoopError(f"Issue #{number} is closed.", "Reopen it, or give another number.")
    return replace(_ticket(node), approval=approval, approved_by=approved_by)


def pause_label(api: Api) -> str | None:
    issues = api.graphql(_PAUSING, "issues: read", labels=[PAUSE_LABEL])["repository"]["issues"]["nodes"]
    return f"#{issues[0]['number']}" if issues else None


def file(api: Api, title: str, body: str) -> str:
    """Create and queue an issue.

    The label is added apart, since GitHub silently drops one that is not allowed.
    """
    issue = api.rest("POST", "issues", "issues: write", {"title": title, "body": body})
    try:
        api.rest("POST", f"issues/{issue['number']}/labels", "issues: write", {"labels": [QUEUED]})
    except LoopError as error:
        fix = f"Have someone with write permission add the label `{QUEUED}`."
        raise LoopError(f"{issue['html_url']} is filed, but not queued. {error.cause}", fix) from None
    return str(issue["html_url"])


def read_issue(source: str, headings: Headings | None = None) -> tuple[str, IssueReading | None]:
    """The text that the agents get, and how it differs from the source."""
    shown = read_visible(source)
    is_doubtful = bool(shown.unclosed_tag) or hides_requirements(source, shown.text, headings)
    reading = IssueReading(notes=shown.notes("the issue"), is_doubtful=is_doubtful)
    return shown.text, reading if reading.notes or is_doubtful else None


def _ticket(node: Json) -> Ticket:
    number, labels = node["number"], [label["name"] for label in node["labels"]["nodes"]]
    body, reading = read_issue(node["body"])
    return Ticket(
        id=f"issue-{number}",
        title=without_invisibles(node["title"]),
        body=body,
        reading=reading,
        source=node["body"],
        number=number,
        url=node["url"],
        priority=priority_of(labels),
    )


def _with_approval(node: Json, is_writer: Callable[[Json | None], bool]) -> Ticket:
    ticket, labels = _ticket(node), [label["name"].lower() for label in node["labels"]["nodes"]]
    if QUEUED not in labels:
        return replace(
            ticket, status=next((status for status, name in LABELS.items() if name in labels), None)
        )
    if not (queueings := _labellings(node, QUEUED)):
        return replace(ticket, problem=f"It is not known who queued it. {_AGAIN}")
    return _approved_by(queueings[-1], ticket, node, is_writer)


def as_last_approved(api: Api, number: int) -> Ticket:
    """An issue that the loop had started on, with the approval of the last person who queued it."""
    node, is_writer = api.graphql(_ONE, "issues: read", number=number)["repository"]["issue"], writers(api)
    by_people = [event for event in _labellings(node, QUEUED) if not is_bot(event["actor"])]
    started = [event["actor"] for event in _labellings(node, LABELS["working"])]
    if not by_people or not started or not (is_bot(started[-1]) or is_writer(started[-1])):
        return _ticket(node)
    return _approved_by(by_people[-1], _ticket(node), node, is_writer)


def _labellings(node: Json, label: str) -> list[Json]:
    events = nodes_of(node["timelineItems"])
    return [event for event in events if event.get("label", {}).get("name", "").lower() == label]


def _approved_by(
    queued: Json, ticket: Ticket, node: Json, is_writer: Callable[[Json | None], bool]
) -> Ticket:
    approver, events = login(queued["actor"]), nodes_of(node["timelineItems"])
    if not is_writer(queued["actor"]):
        return replace(ticket, problem=f"{approver} queued it without write permission. {_AGAIN}")
    edits = [(event["createdAt"], event["actor"]) for event in events if "currentTitle" in event]
    # The approver's own later edit, such as checking a box, does not vouch for one made in between.
    edits += [(edit["editedAt"], edit["editor"]) for edit in nodes_of(node["userContentEdits"])]
    for when, editor in [*edits, (node["lastEditedAt"], node["editor"])]:
        if when and when >= queued["createdAt"] and login(editor) != approver:
            return replace(ticket, problem=f"{login(editor)} edited it after it was queued. {_AGAIN}")
    return replace(ticket, approval=queued["id"], approved_by=approver)
