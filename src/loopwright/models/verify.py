"""How loop.yaml says that a change is verified."""

import re
from typing import Annotated

from pydantic import AfterValidator

from loopwright.models.base import Several, StrictModel, Text
from loopwright.models.patterns import PathPattern
from loopwright.models.values import Duration, Inside


def _selects(command: str) -> str:
    if "{tests}" not in command and "{pattern}" not in command:
        raise ValueError("write {tests} or {pattern} where the tests to run belong")
    return command


def _is_expression(text: str) -> str:
    try:
        if re.search(text, ""):
            raise ValueError("it matches empty text; write what a warning looks like, such as `warning:`")
    except (re.error, OverflowError) as error:
        raise ValueError(f"write a regular expression ({error})") from None
    return text


class Verify(StrictModel):
    run: Text
    """The command. `{junit}` stands for a file to write JUnit XML to."""
    only: Annotated[Text, AfterValidator(_selects)] | None = None
    """The same for single tests: `{tests}` stands for their names, `{pattern}` for a regular expression."""
    build: Text | None = None
    """A command that compiles or generates code. It comes before `run` and `only`, on every tree."""
    paths: Several[PathPattern] = []
    """Run only for patches that touch these paths."""
    cwd: Inside = "."
    """The folder to run in."""
    timeout: Duration = "30m"
    """How long it may take."""
    reports: Inside | None = None
    """A glob, relative to `cwd`, of the JUnit XML files that the command writes."""
    ratchet: Annotated[Text, AfterValidator(_is_expression)] | None = None
    """A regular expression, such as `warning:`, whose count in the output may not grow."""


class Proof(StrictModel):
    tests: Several[PathPattern] = []
    """More files that count as tests or their configuration."""
    source: Several[PathPattern] = []
    """Files that count as source, though their names look like tests."""
    time_limit: Duration = "10m"
    """The most time for reruns, probes and reverting hunks, all together."""
