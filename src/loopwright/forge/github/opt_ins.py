"""Whether a writer has asked the loop to look after someone's pull request, and what its reviews ask for."""

from collections.abc import Iterator
from functools import partial

from loopwright.forge.github.api import Api, Json, nodes_of
from loopwright.forge.github.comments import MARKER
from loopwright.forge.github.people import is_human_writer, login, writers
from loopwright.models.facts import OptIn
from loopwright.models.tasks import Remark
from loopwright.text.visible import visible

_SAID = "id body author { __typename login }"
_PULL = f"""
query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    labels(first: 100) {{ nodes {{ name }} }}
    timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {{ nodes {{
      ... on LabeledEvent {{ id actor {{ __typename login }} label {{ name }} }}
    }} }}
    latestOpinionatedReviews(first: 100, writersOnly: true) {{ nodes {{ {_SAID} state }} }}
    reviewThreads(last: 100) {{ nodes {{
      isResolved isOutdated path line
      comments(last: 30) {{ nodes {{ {_SAID} pullRequestReview {{ state }} }} }}
    }} }}
  }} }}
}}"""


def opt_in(api: Api, number: int, label: str) -> OptIn | None:
    pull = api.graphql(_PULL, "pull-requests: read", number=number)["repository"]["pullRequest"]
    is_writer = partial(is_human_writer, writers(api))
    events = [event for event in nodes_of(pull["timelineItems"]) if event["label"]["name"].lower() == label]
    is_on = any(each["name"].lower() == label for each in nodes_of(pull["labels"]))
    if not (is_on and events and is_writer(events[-1]["actor"])):
        return None
    remarks = (
        Remark(id=node["id"], on="pull", author=login(node["author"]), text=text, place=place)
        for node, place in _requests(pull)
        if not node["body"].startswith(MARKER)
        and (text := visible(node["body"]))
        and is_writer(node["author"])
    )
    return OptIn(events[-1]["id"], login(events[-1]["actor"]), tuple(remarks))


def _requests(pull: Json) -> Iterator[tuple[Json, str | None]]:
    """What reviews still ask for, each with its place in the code."""
    for review in nodes_of(pull["latestOpinionatedReviews"]):
        if review["state"] == "CHANGES_REQUESTED":
            yield review, None
    for thread in nodes_of(pull["reviewThreads"]):
        place = ":".join(str(part) for part in (thread["path"], thread["line"]) if part)
        for node in () if thread["isResolved"] or thread["isOutdated"] else nodes_of(thread["comments"]):
            if (node["pullRequestReview"] or {}).get("state") in ("COMMENTED", "CHANGES_REQUESTED"):
                yield node, place
