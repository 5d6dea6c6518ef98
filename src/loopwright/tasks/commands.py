"""The commands that a writer can give in a comment."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, cast, get_args

from loopwright.models.tasks import Remark

Verb = Literal["revise", "redesign", "ask", "review", "stop", "remember", "help"]

LIFETIME = timedelta(days=1)
"""How long after it was written a command that needs no task is still answered."""
_COMMAND = re.compile(r"(?im)^ {0,3}[*_]{0,2}/loopwright(?![\w/-])[ \t]*([a-z]*)[*_:,.!]*")
_FENCED = re.compile(r"(?ms)^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)")


@dataclass(frozen=True)
class SlashCommand:
    verb: Verb
    """`help` for any that is not known."""
    words: str
    """The rest of the comment."""


def command_in(remark: Remark) -> SlashCommand | None:
    """The first command that starts a line. One in a quotation or in code is only spoken of."""
    text = remark.text
    blanked = _FENCED.sub(lambda block: "x" * len(block[0]), text)
    if remark.by_loop or not (found := _COMMAND.search(blanked)):
        return None
    verb = found[1].lower()
    words = f"{text[: found.start()]}{text[found.end() :]}".strip()
    return SlashCommand(cast(Verb, verb) if verb in get_args(Verb) else "help", words)


def verb_of(remark: Remark) -> Verb | None:
    command = command_in(remark)
    return command.verb if command else None
