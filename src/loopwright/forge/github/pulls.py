"""Open the loop's pull requests, and follow them."""

from loopwright.documents.facts import PullState
from loopwright.documents.state import Intent, Pull, Task
from loopwright.forge.github.api import Api
from loopwright.forge.github.checks import OWN_STATUS

_NEEDS = "pull-requests: write"


def open_pull(api: Api, task: Task, intent: Intent, base_branch: str) -> Pull:
    """A pull request of this very commit is ours even when it is closed: a tick died before recording it."""
    head = f"{api.repo.partition('/')[0]}:{task.branch}"
    listed = api.rest("GET", "pulls", _NEEDS, head=head, state="all", per_page=100)
    found = next(
        (pull for pull in listed if pull["state"] == "open" or pull["head"]["sha"] == intent.commit), None
    )
    words = {"title": intent.title, "body": intent.body}
    if not found:
        found = api.rest(
            "POST",
            "pulls",
            _NEEDS,
            {**words, "head": task.branch, "base": base_branch, "draft": intent.draft},
        )
    elif found["state"] == "open":
        api.rest("PATCH", f"pulls/{found['number']}", _NEEDS, words)
    return Pull(commit=intent.commit, number=found["number"], url=found["html_url"])


def report_verdict(api: Api, intent: Intent, pull: Pull) -> None:
    status = {
        "context": OWN_STATUS,
        "state": "pending" if intent.draft else "success",
        "description": intent.verdict,
        "target_url": pull.url,
    }
    api.rest("POST", f"statuses/{intent.commit}", "statuses: write", status)


def pull_state(api: Api, pull: Pull) -> PullState:
    answer = api.rest("GET", f"pulls/{pull.number}", "pull-requests: read")
    if answer["merged"]:
        return "merged"
    return "open" if answer["state"] == "open" else "closed"
