"""Our comments. Each is recognised by its marker and its author, and edited in place."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.forge.github.api import Api, Json, Refused
from loopwright.forge.github.people import writers
from loopwright.render.console import cut

MARKER = "<!-- loop-agent -->"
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
_PAGE = f"""
query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ issueOrPullRequest(number: $number) {{
    __typename
    ... on Issue {{ {_FIELDS.replace("state", "issueState: state")} }}
    ... on PullRequest {{ {_FIELDS} }}
  }} }}
}}"""


@dataclass(frozen=True)
class Page:
    """An issue or a pull request, with our comment on one subject."""

    number: int
    needs: str
    is_open_issue: bool
    labels: list[str]
    opening: str
    ours: Json | None


def first_of_ours(api: Api, comments: Iterable[Json], opening: str) -> Json | None:
    """The loop runs as Actions, and as any writer with a laptop. Each may edit what the others wrote."""
    is_writer = writers(api)
    marked = (each for each in comments if each["body"].startswith(opening))
    return next(
        (
            each
            for each in marked
            if each["viewerDidAuthor"] or each["author"] == _ACTIONS or is_writer(each["author"])
        ),
        None,
    )


def page_of(api: Api, number: int, subject: str) -> Page | None:
    """None when it has been deleted or moved."""
    item: Json = {}

    def comments(data: Json) -> Json:
        item.update(data["repository"]["issueOrPullRequest"])
        return dict(item["comments"])

    opening = f"{MARKER}<!-- {subject} -->\n"
    try:
        listed = api.pages(_PAGE, "issues: write", comments, number=number)
        ours = first_of_ours(api, listed, opening)
    except Refused as refusal:
        if refusal.status in GONE:
            return None
        raise
    needs = "issues: write" if item["__typename"] == "Issue" else "pull-requests: write"
    labels = [label["name"] for label in item["labels"]["nodes"]]
    return Page(number, needs, item.get("issueState") == "OPEN", labels, opening, ours)


def write(api: Api, page: Page, markdown: str, may_create: bool = True) -> None:
    body = (page.opening + cut(markdown, _MAX_CHARACTERS)).strip()
    try:
        if page.ours and page.ours["body"].strip() != body:
            api.rest("PATCH", f"issues/comments/{page.ours['fullDatabaseId']}", page.needs, {"body": body})
        elif not page.ours and may_create:
            api.rest("POST", f"issues/{page.number}/comments", page.needs, {"body": body})
    except Refused as refusal:
        # The label and STATE.md still tell what matters.
        if "is locked" not in refusal.cause:
            raise


def note(api: Api, number: int, subject: str, markdown: str) -> None:
    if page := page_of(api, number, subject):
        write(api, page, markdown)
