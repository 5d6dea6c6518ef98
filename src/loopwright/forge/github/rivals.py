"""Who else is working on an issue, or has fixed it."""

from collections.abc import Iterator

from loopwright.forge.github.api import Json, nodes_of
from loopwright.forge.github.people import is_bot, login
from loopwright.models.tasks import Task

FIELDS = """
  repository { id }
  assignees(first: 10) { nodes { __typename login } }
  optionalPulls: closedByPullRequestsReferences(first: 10, includeClosedPrs: true) { nodes {
    number state headRefName isCrossRepository repository { id } author { __typename login }
  } }
  optionalClosings: timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) { nodes { ... on ClosedEvent {
    closer { ... on Commit { oid } ... on PullRequest { number headRefName isCrossRepository } }
  } } }"""


def rivals_of(issue: Json, task: Task) -> Iterator[str]:
    """Whoever queued the task has asked for it, even if the issue is assigned to them."""
    for pull in nodes_of(issue["optionalPulls"]):
        if pull["state"] != "CLOSED" and pull["repository"] == issue["repository"] and _is_theirs(pull, task):
            yield f"pull request #{pull['number']} by {login(pull['author'])}"
    for person in nodes_of(issue["assignees"]):
        if not is_bot(person) and login(person) != task.approved_by:
            yield f"{login(person)}, who is assigned"


def fixed_by(issue: Json, task: Task) -> str | None:
    """What closed the issue, if that was someone else's change. A person's click may mean anything."""
    if task.target:
        # GitHub closes an issue only for a change to the default branch, which fixes no other.
        return None
    closings = nodes_of(issue["optionalClosings"]) if issue["state"] == "CLOSED" else []
    closer = (closings[-1]["closer"] if closings else None) or {}
    if "oid" in closer:
        return f"commit {closer['oid'][:12]}"
    return f"#{closer['number']}" if "number" in closer and _is_theirs(closer, task) else None


def _is_theirs(pull: Json, task: Task) -> bool:
    return bool(pull["isCrossRepository"] or pull["headRefName"] != task.branch)
