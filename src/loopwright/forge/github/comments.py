"""Our comments. Each is recognised by its marker, its author and its words, and edited in place."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass

from loopwright.forge.github.api import Api, ApiError, Json
from loopwright.forge.github.people import writers
from loopwright.text.console import cut

MARKER = "<!-- loop-agent -->"
_FIRST_RELEASES_REPLY = re.compile(rf"{MARKER}\s+Dealt with in [0-9a-f]{{40,64}}\.\s*")
"""These still stand in review threads."""
GONE = (404, 410)
_MAX_CHARACTERS = 65_000
_ACTIONS = {"__typename": "Bot", "login": "github-actions"}
_FIELDS = """
    state
    labels(first: 100) { nodes { name } }
    comments(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { fullDatabaseId body viewerDidAuthor author { __typename login } }
    }"""
_REACT = "mutation($id: ID!) { addReaction(input: {subjectId: $id, content: EYES}) { clientMutationId } }"
_PAGE = f"""
query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ issueOrPullRequest(number: $number) {{
    __typename
    ... on Issue {{ {_FIELDS.replace("state", "issueState: state")} }}
    ... on PullRequest {{ {_FIELDS} }}
  }} }}
}}"""


@dataclass(frozen=True)
class CommentTarget:
    """An issue or a pull request, with our comment on one subject."""

    number: int
    needs: str
    is_open_issue: bool
    labels: list[str]
    subject: str
    ours: Json | None


def is_ours(comment: Json, is_writer: Callable[[Json | None], bool]) -> bool:
    """Whether the loop wrote a comment, in Actions or on a writer's machine. Anyone can type the marker."""
    author = comment["author"]
    return comment["body"].startswith(MARKER) and (
        comment["viewerDidAuthor"] or author == _ACTIONS or is_writer(author)
    )


def _first_line(subject: str, text: str) -> str:
    """A comment's marker line. Its digest shows whether a person has added words."""
    digest = hashlib.sha256("".join(re.findall(r"\w+", text)).encode()).hexdigest()[:12]
    return f"{MARKER}<!-- {subject} {digest} -->"


def is_as_written(body: str, subject: str) -> bool:
    first, _, text = body.partition("\n")
    return first.strip() == _first_line(subject, text)


def marked(subject: str, markdown: str) -> str:
    """A comment's whole body."""
    text = cut(markdown, _MAX_CHARACTERS)
    return f"{_first_line(subject, text)}\n{text}".strip()


def is_as_we_wrote_it(body: str) -> bool:
    """Whether a comment holds our words alone. Whatever a person adds to one of ours is theirs."""
    subject = re.match(rf"{MARKER}<!-- (\w+) ", body)
    return bool(_FIRST_RELEASES_REPLY.fullmatch(body) or (subject and is_as_written(body, subject[1])))


def find_target(api: Api, number: int, subject: str) -> CommentTarget | None:
    """An issue or pull request with our comment on `subject`. None if it was deleted or moved."""
    item: Json = {}

    def comments(data: Json) -> Json:
        item.update(data["repository"]["issueOrPullRequest"])
        return dict(item["comments"])

    is_writer = writers(api)
    try:
        listed = api.pages(_PAGE, "issues: write", comments, number=number)
        untouched = (each for each in listed if is_as_written(each["body"], subject))
        ours = next((each for each in untouched if is_ours(each, is_writer)), None)
    except ApiError as refusal:
        if refusal.status in GONE:
            return None
        raise
    needs = "issues: write" if item["__typename"] == "Issue" else "pull-requests: write"
    labels = [label["name"] for label in item["labels"]["nodes"]]
    return CommentTarget(number, needs, item.get("issueState") == "OPEN", labels, subject, ours)


def write(api: Api, page: CommentTarget, markdown: str, may_create: bool = True) -> None:
    body = marked(page.subject, markdown)
    try:
        if page.ours and page.ours["body"].strip() != body:
            api.rest("PATCH", f"issues/comments/{page.ours['fullDatabaseId']}", page.needs, {"body": body})
        elif not page.ours and may_create:
            posted = api.rest("POST", f"issues/{page.number}/comments", page.needs, {"body": body})
            _withdraw_if_second(api, page, posted["id"], markdown)
    except ApiError as refusal:
        # The label and STATE.md still tell what matters.
        if "is locked" not in refusal.cause:
            raise


def _withdraw_if_second(api: Api, page: CommentTarget, comment_id: int, markdown: str) -> None:
    """Overlapping runs may each find no comment. Only the first is kept up to date, so only it may stay."""
    now = find_target(api, page.number, page.subject)
    if now and now.ours and int(now.ours["fullDatabaseId"]) < comment_id:
        api.rest("DELETE", f"issues/comments/{comment_id}", page.needs)
        write(api, now, markdown)


def note(api: Api, number: int, subject: str, markdown: str) -> None:
    if page := find_target(api, number, subject):
        write(api, page, markdown)


def react(api: Api, comment_id: str) -> None:
    """A comment that is deleted or locked meanwhile needs no acknowledgement."""
    try:
        api.graphql(_REACT, "issues: write, pull-requests: write", id=comment_id)
    except ApiError as refusal:
        if refusal.status not in GONE and "locked" not in refusal.cause:
            raise
