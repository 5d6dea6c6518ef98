"""Show on an issue whose turn it is: one label, and one comment that is edited in place."""

from urllib.parse import quote

from loopwright.documents.state import TaskRecord
from loopwright.forge.github.api import Api, Json, Refused
from loopwright.forge.github.tickets import LABELS

MARKER = "<!-- loop-agent -->"
_NEEDS = "issues: write"
_GONE = (404, 410)
_ISSUE = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    state
    labels(first: 100) { nodes { name } }
    comments(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { fullDatabaseId body viewerDidAuthor }
    }
  } }
}"""


def announce(api: Api, number: int, record: TaskRecord, account: str) -> None:
    issue: Json = {}

    def comments(data: Json) -> Json:
        issue.update(data["repository"]["issue"])
        return dict(issue["comments"])

    try:
        listed = api.pages(_ISSUE, _NEEDS, comments, number=number)
        ours = next(
            (each for each in listed if each["viewerDidAuthor"] and each["body"].startswith(MARKER)), None
        )
    except Refused as refusal:
        if refusal.status in _GONE:
            return
        raise
    _comment(api, number, record, f"{MARKER}\n{account}".strip(), ours)
    _relabel(api, number, [label["name"] for label in issue["labels"]["nodes"]], LABELS.get(record.status))
    # A bot's merge does not always act on "Closes".
    if record.status == "done" and record.pull and record.pull.merged and issue["state"] == "OPEN":
        api.rest("PATCH", f"issues/{number}", _NEEDS, {"state": "closed", "state_reason": "completed"})


def _comment(api: Api, number: int, record: TaskRecord, body: str, ours: Json | None) -> None:
    try:
        if ours and ours["body"].strip() != body:
            api.rest("PATCH", f"issues/comments/{ours['fullDatabaseId']}", _NEEDS, {"body": body})
        elif not ours and record.status in ("review", "blocked"):
            api.rest("POST", f"issues/{number}/comments", _NEEDS, {"body": body})
    except Refused as refusal:
        # The label and STATE.md still tell whose turn it is.
        if "is locked" not in refusal.cause:
            raise


def _relabel(api: Api, number: int, present: list[str], wanted: str | None) -> None:
    """One at a time, because setting them all would undo a label that a person adds meanwhile."""
    if wanted and wanted not in map(str.lower, present):
        api.rest("POST", f"issues/{number}/labels", _NEEDS, {"labels": [wanted]})
    for label in present:
        if label.lower() in LABELS.values() and label.lower() != wanted:
            try:
                api.rest("DELETE", f"issues/{number}/labels/{quote(label, safe='')}", _NEEDS)
            except Refused as refusal:
                if refusal.status not in _GONE:
                    raise
