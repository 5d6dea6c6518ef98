"""An issue as the person who approved it saw it."""

import re
from collections.abc import Iterable

from loopwright.documents.tasks import USUAL_PRIORITY

_INVISIBLE = re.compile(
    "[\u00ad\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_MARKUP = re.compile(
    r"""
      ^[ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)[^\n]*\n.*?
        (?:^[ ]{0,3}(?P=fence)(?:(?<=`)`*|(?<=~)~*)[ \t]*$|\Z)
    | (?<![\\`])(?P<ticks>`{1,9})(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)
    | (?P<hidden><!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z)
        | ^[ ]{0,3}\[(?!\^)[^\]\n]{1,999}\]:[ ]*(?!https?://\S+[ ]*$)\S+(?:[ ]+["'(][^\n]*)?[ ]*$)
    | !\[[^\]\n]{1,999}\](?=\()(?P<image>)
    | (?P<target>\]\([^\s()]{1,2000})[ ]+["'][^\n)]{0,2000}["'](?=\))
    | <(?P<tag>[a-z][a-z0-9]{0,20})\s[^<>=]{0,200}=[^<>]{0,5000}>
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE,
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
    return _MARKUP.sub(_shown, without_invisibles(body).replace("\r\n", "\n")).strip()


def _shown(found: re.Match[str]) -> str:
    if found["hidden"]:
        return ""
    if found["image"] is not None:
        return "![]"
    return f"<{found['tag']}>" if found["tag"] else found["target"] or found[0]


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
