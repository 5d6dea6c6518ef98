"""The comments and linked issues around a task, sorted by whether a writer has seen them as they stand."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from loopwright.forge.github.api import Json, nodes_of
from loopwright.forge.github.comments import is_as_we_wrote_it
from loopwright.forge.github.people import is_bot, login
from loopwright.models.facts import Thread
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Quote
from loopwright.text.visible import read_visible, without_invisibles

MOST_LINKED = 3
SAID = "id body createdAt lastEditedAt isMinimized viewerDidAuthor author { __typename login }"
LINKED = f"""
fragment linked on Issue {{
  id number title body createdAt lastEditedAt author {{ __typename login }}
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) {{
    nodes {{ ... on RenamedTitleEvent {{ createdAt }} }}
  }}
  comments(first: 30) {{ pageInfo {{ hasNextPage }} nodes {{ {SAID} }} }}
}}"""
_CODE = re.compile(r"(?ms)^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`")


class _Entry(NamedTuple):
    node: Json
    source: str
    is_seen: bool
    was_queued_with_it: bool = False


def linked_numbers(record: TaskRecord, repo: str) -> list[int]:
    """The issues that the approved text links to. A link in a stranger's comment is not followed."""
    if not record.task.number:
        return []
    texts = [record.task.body, *(each.text for each in record.remarks if not each.by_loop)]
    name = re.escape(repo)
    link = re.compile(rf"(?i)(?:(?<![\w/&#])(?:{name})?#|https?://[^/\s]+/{name}/issues/)([1-9]\d{{0,8}})\b")
    found = dict.fromkeys(int(number) for text in texts for number in link.findall(_CODE.sub("", text)))
    return [number for number in found if number != record.task.number]


def thread_of(
    comments: Sequence[Json],
    linked: Sequence[Json],
    approved_at: str,
    is_writer: Callable[[Json | None], bool],
) -> Thread:
    """`comments` are people's, oldest first. Labelling at `approved_at` and a writer's comment approve."""
    by_writers = [position for position, node in enumerate(comments) if is_writer(node["author"])]
    last = by_writers[-1] if by_writers else -1
    cutoff = max(approved_at, comments[last]["createdAt"] if by_writers else "")
    entries = [
        _Entry(
            node,
            f"a comment by {login(node['author'])}",
            position in by_writers
            or (position < last and not node["lastEditedAt"])
            or _changed(node) < cutoff,
            _changed(node) < approved_at,
        )
        for position, node in enumerate(comments)
    ]
    entries += [entry for issue in linked for entry in _in_linked(issue, cutoff)]
    approved, unapproved = list[Quote](), list[Quote]()
    notes = [
        f"Left out: the comments on issue {issue['number']} after the first 30."
        for issue in linked
        if issue["comments"]["pageInfo"]["hasNextPage"]
    ]
    for node, source, is_seen, was_queued_with_it in entries:
        if node.get("isMinimized") or (
            not (shown := read_visible(node["body"])).text and "title" not in node
        ):
            continue
        text = f"{without_invisibles(node.get('title', ''))}\n\n{shown.text}".strip()
        is_vouched_for = is_seen and (was_queued_with_it or is_writer(node["author"]))
        quote = Quote(id=node["id"], source=source, text=text, is_vouched_for=is_vouched_for)
        (approved if is_seen else unapproved).append(quote)
        notes += shown.notes(source) if is_seen else []
    return Thread(tuple(approved), tuple(unapproved), tuple(notes))


def _in_linked(issue: Json, cutoff: str) -> Iterator[_Entry]:
    renamed = (event["createdAt"] for event in nodes_of(issue["timelineItems"]))
    name = f"issue {issue['number']}"
    yield _Entry(issue, f"{name} by {login(issue['author'])}", max([_changed(issue), *renamed]) < cutoff)
    for node in nodes_of(issue["comments"]):
        if not is_bot(node["author"]) and not is_as_we_wrote_it(node["body"]):
            yield _Entry(node, f"a comment by {login(node['author'])} on {name}", _changed(node) < cutoff)


def _changed(node: Json) -> str:
    return str(node["lastEditedAt"] or node["createdAt"])
