"""The commands that a writer can give in a comment."""

import re
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest
from typing import Literal, cast, get_args

from loopwright.models.tasks import Remark

Verb = Literal["revise", "redesign", "ask", "review", "stop", "remember", "help"]

STEERING: tuple[Verb, ...] = ("stop", "revise", "redesign")
LIFETIME = timedelta(days=1)
"""How long after it was written a command that needs no task is still answered."""
_COMMAND = re.compile(r"(?im)^ {0,3}[*_]{0,2}/loopwright(?![\w/-])[ \t]*([a-z]*)[*_:,.!]*")
_FENCED = re.compile(r"(?ms)^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)")


@dataclass(frozen=True)
class SlashCommand:
    verb: Verb
    """`help` for any that is not known."""
    words: str
    """The rest of the comment, up to the next command."""


def commands_in(remark: Remark) -> list[SlashCommand]:
    """The commands that start a line. One in a quotation or in code is only spoken of."""
    text = "" if remark.by_loop else remark.text
    found = list(_COMMAND.finditer(_FENCED.sub(lambda block: "x" * len(block[0]), text)))
    commands: list[SlashCommand] = []
    for each, following in zip_longest(found, found[1:]):
        verb, before = each[1].lower(), "" if commands else text[: each.start()]
        words = (before + text[each.end() : following.start() if following else None]).strip()
        commands.append(SlashCommand(cast(Verb, verb) if verb in get_args(Verb) else "help", words))
    return commands


def command_in(remark: Remark) -> SlashCommand | None:
    """The command to follow. One that steers the work comes first, and a rule is kept beside any other."""
    commands = commands_in(remark)
    return min(commands, key=lambda each: (each.verb not in STEERING, each.verb == "remember"), default=None)


def verb_of(remark: Remark) -> Verb | None:
    command = command_in(remark)
    return command.verb if command else None
