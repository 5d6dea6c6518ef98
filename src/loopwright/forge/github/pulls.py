"""Open, revise and merge the loop's pull requests."""

from loopwright.forge.github.api import Api, ApiError
from loopwright.forge.github.checks import OWN_STATUS
from loopwright.forge.github.settings import Settings
from loopwright.models.pulls import Publication, Pull
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from loopwright.render.pull_body import description

_NEEDS = "pull-requests: write"
_CHANGE_NEEDS = f"contents: write, {_NEEDS}"
_TO_DRAFT = (
    "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"
)
_METHODS = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { squash: squashMergeAllowed merge: mergeCommitAllowed }
}"""


def open_pull(api: Api, record: TaskRecord, intent: Publication, base_branch: str) -> Pull:
    """Open or update the pull request.

    A closed one of this very commit is ours: a run died before recording it.
    """
    task = record.task
    head = f"{api.repo.partition('/')[0]}:{task.branch}"
    listed = api.rest("GET", "pulls", _NEEDS, head=head, state="all", per_page=100)
    found = next(
        (pull for pull in listed if pull["state"] == "open" or pull["head"]["sha"] == intent.commit), None
    )
    if not found:
        ends = {"head": task.branch, "base": base_branch, "draft": intent.draft}
        found = api.rest(
            "POST", "pulls", _NEEDS, {"title": intent.title, "body": description(intent.body), **ends}
        )
    elif found["state"] == "open":
        body = description(intent.body, found["body"] or "", intent.is_refresh)
        # A title that a person has changed is theirs.
        is_our_title = record.open_pull and record.open_pull.title == found["title"]
        changes = {"body": body, "title": intent.title} if is_our_title else {"body": body}
        api.rest("PATCH", f"pulls/{found['number']}", _NEEDS, changes)
        if intent.draft and not found["draft"]:
            _convert_to_draft(api, found["node_id"])
    return intent.as_pull(found["html_url"], found["number"])


def _convert_to_draft(api: Api, node_id: str) -> None:
    """GitHub refuses this to some tokens. The description still warns, and the verdict still bars L3."""
    try:
        api.graphql(_TO_DRAFT, _CHANGE_NEEDS, id=node_id)
    except ApiError as refusal:
        if refusal.is_transient:
            raise


def report_verdict(api: Api, intent: Publication, pull: Pull) -> None:
    status = {
        "context": OWN_STATUS,
        "state": "success",
        "description": intent.account.verdict,
        "target_url": pull.url,
    }
    api.rest("POST", f"statuses/{intent.commit}", "statuses: write", status)


def request_review(api: Api, number: int, reviewer: str) -> None:
    _, is_team, team = reviewer.partition("/")
    body = {"team_reviewers": [team]} if is_team else {"reviewers": [reviewer]}
    api.rest("POST", f"pulls/{number}/requested_reviewers", _NEEDS, body)


def close(api: Api, number: int) -> None:
    api.rest("PATCH", f"pulls/{number}", _NEEDS, {"state": "closed"})


def merge(api: Api, task: Task, pull: Pull, base_branch: str) -> None:
    """Merge the pull request with our own message. GitHub's default can be the whole description."""
    allowed = api.graphql(_METHODS, "contents: read")["repository"]
    by_ruleset = Settings(api).merge_methods(base_branch)
    method = next((name for name in ("squash", "merge") if allowed[name] and name in by_ruleset), "rebase")
    body = {"sha": pull.commit, "merge_method": method, "commit_message": task.trailers.strip()}
    api.rest("PUT", f"pulls/{pull.number}/merge", "contents: write", body)
