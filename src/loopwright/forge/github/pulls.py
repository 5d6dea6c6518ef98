"""Open, revise and merge the loop's pull requests."""

from loopwright.forge.github.api import Api, ApiError
from loopwright.forge.github.checks import OWN_STATUS
from loopwright.forge.github.comments import MARKER, is_ours, thread_reply
from loopwright.forge.github.people import writers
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
_THREAD = """
query($id: ID!) { maybeThread: node(id: $id) { ... on PullRequestReviewThread {
  isResolved comments(last: 100) { nodes { id body viewerDidAuthor author { __typename login } } }
} } }"""
_REPLY = """
mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) { clientMutationId }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"
_METHODS = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { squash: squashMergeAllowed merge: mergeCommitAllowed }
}"""


def open_pull(api: Api, task: Task, intent: Publication, base_branch: str) -> Pull:
    """Open or update the pull request.

    A closed one of this very commit is ours: a run died before recording it.
    """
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
        api.rest("PATCH", f"pulls/{found['number']}", _NEEDS, {"body": body})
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


def answer_threads(api: Api, record: TaskRecord, commit: str) -> None:
    """Reply to and resolve the threads that this round dealt with. One with newer comments stays open."""
    reply = thread_reply(commit)
    answered, is_writer = record.pull.round if record.pull else 0, writers(api)
    for thread_id in dict.fromkeys(r.thread for r in record.remarks if r.thread and r.round > answered):
        thread = api.graphql(_THREAD, _NEEDS, id=thread_id)["maybeThread"]
        if not thread or thread["isResolved"]:
            continue
        said = thread["comments"]["nodes"]
        unmarked = [each["id"] for each in said if not each["body"].startswith(MARKER)]
        if unmarked and unmarked[-1] not in record.heard:
            continue
        if not any(each["body"].startswith(reply) and is_ours(each, is_writer) for each in said):
            api.graphql(_REPLY, _NEEDS, id=thread_id, body=reply)
        api.graphql(_RESOLVE, _CHANGE_NEEDS, id=thread_id)


def merge(api: Api, task: Task, pull: Pull, base_branch: str) -> None:
    """Merge the pull request with our own message, so that no model's words reach the branch's history."""
    allowed = api.graphql(_METHODS, "contents: read")["repository"]
    by_ruleset = Settings(api).merge_methods(base_branch)
    method = next((name for name in ("squash", "merge") if allowed[name] and name in by_ruleset), "rebase")
    body = {"sha": pull.commit, "merge_method": method, "commit_message": task.trailers.strip()}
    api.rest("PUT", f"pulls/{pull.number}/merge", "contents: write", body)
