"""An issue as the person who approved it saw it."""

import re

_INVISIBLE = re.compile(
    "[\u00ad\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)


def without_invisibles(text: str) -> str:
    return _INVISIBLE.sub("", text)


def visible(body: str) -> str:
    """Without what a browser does not show: comments, attributes, link titles and images' descriptions."""
    from loopwright.text.visible_markdown import shown_markdown

    # Invisible characters go last: one before a fence makes it no fence.
    return without_invisibles(shown_markdown(re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff")))).strip()
