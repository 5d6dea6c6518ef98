"""A reminder, as an issue that mentions whoever set it."""

from itertools import islice

from loopwright.forge.github.api import Api
from loopwright.forge.github.comments import MARKER, marked
from loopwright.forge.github.people import writers

_LATEST = 100


def open_once(api: Api, subject: str, title: str, markdown: str) -> None:
    """Open the issue, unless a run that then died has done so."""
    recent = api.listed("issues", "issues: read", query={"state": "all", "sort": "created"})
    mark, is_writer = f"{MARKER}<!-- {subject} ", writers(api)
    authors = (each["user"] for each in islice(recent, _LATEST) if (each.get("body") or "").startswith(mark))
    # Anyone can type the mark.
    if not any(user["type"] == "Bot" or is_writer({"__typename": "User", **user}) for user in authors):
        api.rest("POST", "issues", "issues: write", {"title": title, "body": marked(subject, markdown)})
