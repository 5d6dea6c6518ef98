"""An issue as the person who approved it saw it."""

import re
from collections.abc import Iterable

from loopwright.documents.tasks import USUAL_PRIORITY

_INVISIBLE = re.compile(
    "[\u00ad\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_PRIORITIES = {
    "critical": 0,
    "urgent": 0,
    "highest": 0,
    "high": 1,
    "medium": 2,
    "normal": 2,
    "low": 3,
    "lowest": 4,
}


def without_invisibles(text: str) -> str:
    return _INVISIBLE.sub("", text)


def visible(body: str) -> str:
    """Without what a browser does not show: comments, attributes, link titles and images' descriptions."""
    from loopwright.policy.shown_markdown import shown_markdown

    # Invisible characters go last: one before a fence makes it no fence.
    return without_invisibles(shown_markdown(re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff")))).strip()


def priority_of(labels: Iterable[str]) -> int:
    """From labels such as `P1`, `urgent`, `priority: high` and `high priority`."""
    ranks = []
    for words in (re.findall(r"[a-z0-9]+", label.lower()) for label in labels):
        says_so = bool({"priority", "prio", "p"} & set(words))
        for word in words:
            if re.fullmatch(r"p?[0-4]", word) and (says_so or word[0] == "p"):
                ranks.append(int(word[-1]))
            elif word in _PRIORITIES and (says_so or words in (["urgent"], ["critical"])):
                ranks.append(_PRIORITIES[word])
    return min(ranks, default=USUAL_PRIORITY)
