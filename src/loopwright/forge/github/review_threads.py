"""Reply in a pull request's review threads."""

from loopwright.forge.github.api import Api, Json
from loopwright.forge.github.comments import MARKER, is_as_written, is_ours, marked
from loopwright.forge.github.people import writers
from loopwright.models.pulls import Publication
from loopwright.models.state import TaskRecord

_NEEDS = "pull-requests: write"
_THREAD = """
query($id: ID!) { maybeThread: node(id: $id) { ... on PullRequestReviewThread {
  isResolved comments(last: 100) { nodes { id body viewerDidAuthor author { __typename login } } }
} } }"""
_REPLY = """
mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) { clientMutationId }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"


def reply_once(api: Api, thread_id: str, subject: str, markdown: str) -> Json | None:
    """Reply, unless we have on that subject. Returns the thread as it was, or None if it is gone."""
    thread: Json | None = api.graphql(_THREAD, _NEEDS, id=thread_id)["maybeThread"]
    said, is_writer = thread["comments"]["nodes"] if thread else [], writers(api)
    if thread and not any(is_as_written(each["body"], subject) and is_ours(each, is_writer) for each in said):
        api.graphql(_REPLY, _NEEDS, id=thread_id, body=marked(subject, markdown))
    return thread


def answer(api: Api, record: TaskRecord, publication: Publication) -> None:
    """Say what the round did about each thread. One with newer comments stays open."""
    for reply in publication.replies:
        thread = reply_once(api, reply.thread, f"in{publication.commit[:12]}", reply.markdown)
        if not reply.resolves or not thread or thread["isResolved"]:
            continue
        unmarked = [each["id"] for each in thread["comments"]["nodes"] if not each["body"].startswith(MARKER)]
        if not unmarked or unmarked[-1] in record.heard:
            api.graphql(_RESOLVE, f"contents: write, {_NEEDS}", id=reply.thread)
