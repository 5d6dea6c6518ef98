"""A commit's message, in which a model's words cannot skip CI, credit anyone, or pass for a trailer."""

import re
import textwrap

from loopwright.render.markdown import defused
from loopwright.text.console import cut

_SKIPS_CI = re.compile(r"(?i)\[(?=(skip (ci|actions)|(ci|actions) skip|no ci)\])")
_MEANS_SOMETHING = re.compile(
    r"(?i)(?<=-b)(?=y:)|(?<=loopwrigh)(?=t-\w+:)|(?<=skip-check)(?=s:)|(?<=<)(?=!--)"
    r"|(?<=rever)(?=t(?:s commit|s \S*#|-\d| \"))"
)


def _harmless(text: str) -> str:
    return _MEANS_SOMETHING.sub("\u200b", _SKIPS_CI.sub("[ ", defused(" ".join(text.split()))))


def subject_line(title: str) -> str:
    return _harmless(title)[:200]


def commit_message(subject: str, body: str, trailers: str) -> str:
    paragraphs = (_harmless(each) for each in re.split(r"\n\s*\n", cut(body, 2000)))
    wrapped = (textwrap.fill(each, 72, break_long_words=False, break_on_hyphens=False) for each in paragraphs)
    return "\n\n".join(filter(None, [subject_line(subject), *wrapped, trailers]))
