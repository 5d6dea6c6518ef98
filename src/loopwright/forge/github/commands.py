"""The `/loopwright` commands that writers have lately given, anywhere in the repository."""

from collections.abc import Container
from datetime import datetime
from itertools import islice

from loopwright.forge.github.api import Api
from loopwright.forge.github.comments import is_as_we_wrote_it
from loopwright.forge.github.people import is_human_writer, writers
from loopwright.models.tasks import Remark
from loopwright.tasks.commands import verb_of
from loopwright.text.visible import visible

_MOST_COMMENTS = 500


def recent_commands(api: Api, since: datetime, known: Container[str]) -> list[Remark]:
    """Oldest first, without those whose id is `known`."""
    order = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "sort": "created", "direction": "desc"}
    may_write, found = writers(api), []
    for comment in islice(api.listed("issues/comments", "issues: read", query=order), _MOST_COMMENTS):
        body, user, at = (
            comment.get("body") or "",
            comment["user"],
            datetime.fromisoformat(comment["created_at"]),
        )
        if "/loopwright" not in body.lower() or comment["node_id"] in known or at < since or not user:
            continue
        remark = Remark(
            id=comment["node_id"],
            on="pull" if comment["html_url"].split("/")[-2] == "pull" else "issue",
            number=int(comment["issue_url"].rpartition("/")[2]),
            at=at,
            author=user["login"],
            text=visible(body),
        )
        author = {"__typename": user["type"], "login": user["login"]}
        if verb_of(remark) and not is_as_we_wrote_it(body) and is_human_writer(may_write, author):
            found.append(remark)
    return found[::-1]
