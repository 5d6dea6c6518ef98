"""Name a failure: the few lines that say most, and a digest that is the same when it happens again."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from loopwright.analysis.logs.marks import ANNOTATION, Marks

_FEWEST_BEST = 3
_MOST_BEST = 5

_NAMES_A_TEST = re.compile(
    r"(?:--- )?FAIL(?:ED)?(?::? +| \[.*\] )(?![(\d ]|to |with )\S|ERROR:? \S+(?:::| \([\w.]+\)$)"
    r"|not ok\b(?!.*# TODO)|\d+\) \S|[●✕✗✘\xd7] (?!Console)\S|\[-\] |_{3,} \S.* _{3,}$|-{4} \S+ stdout -{4}"
    r"|\[ +FAILED +\] \D|rspec \./|Failed \S+ \[|.*<<< (?:FAILURE|ERROR)!$"
    r"|(?!> Task|BUILD)(?:\S+::\S+|.* > .*|test .* \.\.\.) FAILED\b"
)
_EXCEPTION = re.compile(r"\b[A-Z]\w{1,60}(?:Error|Exception)\b")
_BOILERPLATE = re.compile(
    r"(?i)complete log of this run|for more information|re-run |full stack trace|\[help \d\]|aborting due to"
    r"|^\W*(?:(?:npm (?:err!|error)|error|failures?|failed)\W*)?$|^\[\w+\]\s+at \S+\(|recipe for target"
    # A script runner's own complaint is the same whatever the script found.
    r"|elifecycle"
    r"|^npm (?:err!|error) +(?:errno \d|\S+@\S+ \S+: `|(?:test )?failed|this is|.*debug[-\d]*\.log)"
)
_VARIES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\+", "/"),
        (r"(?<![\w:/.])(?:[A-Za-z]:)?/(?:[\w.@~+-]+/)+|(?<![\w.])\./", ""),
        (r"\b(?:tmp|temp)[.-]?\w{6,}(?<!template)|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b0x[0-9a-fA-F]+", ""),
        (r"\b(?=[a-f]{0,12}\d)[0-9a-f]{7,}\b|\d{4}-\d\d-\d\d[T_ ]?[\d:._]*Z?", ""),
        (r"(?i)\b(?:gw|py|cp|python|pypy|node|jdk|java|ruby|go|net)-?\d[\d.]*", ""),
        (r"(?i)\b(?:linux|ubuntu|darwin|macos|windows|win32|x86_64|amd64|x64|arm64|aarch64)\b|\.exe\b", ""),
        # A number that is part of a name, as in E501, test_2 or test[2], tells one failure from another.
        (r"(?<!\w)(?<!\w\[)\d[\d.,]*(?: ?(?:[mµn]?s|m|min|sec|seconds?)\b)?", ""),
        (r"[\W_]+", " "),
    )
]


class Clue(NamedTuple):
    """A line of a failing step."""

    position: int
    text: str
    marks: Marks
    score: float


def failed_tests(step: Iterable[Clue]) -> list[Clue]:
    suspects = (clue for clue in step if clue.marks & {"heading", "shouted", "failed"})
    return [clue for clue in suspects if _NAMES_A_TEST.match(clue.text.removeprefix(ANNOTATION))]


def messages(likeliest: list[Clue]) -> list[Clue]:
    """The most explicit error messages there are, or else the last lines before the exit code."""
    said = [clue for clue in likeliest if _says_something(clue)]
    specific = [clue for clue in said if not clue.marks & {"exit", "tally", "frame", "passing", "progress"}]
    located = [clue for clue in specific if "place" in clue.marks and "warning" not in clue.marks]
    for kinds in ({"error"}, {"heading", "shouted", "failed", "trouble", "comparison"}):
        if found := [clue for clue in specific if clue.marks & kinds]:
            return found if "error" in kinds else found + located
    return located or sorted(said)[-_FEWEST_BEST:]


def _says_something(clue: Clue) -> bool:
    is_runners = clue.marks & {"runner", "step", "script"} or clue.marks == {"verdict"}
    return not is_runners and not _BOILERPLATE.search(clue.text)


def best_clues(tests: list[Clue], complaints: list[Clue], likeliest: list[Clue]) -> list[Clue]:
    """What failed, then why, then whatever else says most. Nothing is said twice."""
    tests, complaints = _distinct(tests), _distinct(complaints)
    compared = _distinct(clue for clue in likeliest if tests and clue.marks == {"comparison"})
    best = _first_of_each([*tests[:2], *complaints[:3], *compared, *complaints, *tests])[:_MOST_BEST]
    padding = sorted(likeliest, key=lambda clue: (not _says_something(clue), -clue.score))
    return _first_of_each([*best, *padding])[: max(len(best), _FEWEST_BEST)]


def _distinct(clues: Iterable[Clue]) -> list[Clue]:
    return _first_of_each(sorted(clues, key=lambda clue: -clue.score))


def _first_of_each(clues: list[Clue]) -> list[Clue]:
    first: dict[str, Clue] = {}
    for clue in clues:
        first.setdefault(_steady(clue.text), clue)
    return list(first.values())


def digest(tests: list[Clue], complaints: list[Clue], likeliest: list[Clue]) -> str:
    """A digest of the failure. Tests count by name and exception type, since their output varies."""
    facts = {_steady(clue.text) for clue in tests or complaints or likeliest}
    facts.update(name for clue in complaints for name in _EXCEPTION.findall(clue.text))
    return hashlib.sha256("\n".join(sorted(facts)).encode()).hexdigest()[:12]


def _steady(text: str) -> str:
    text = text.removeprefix(ANNOTATION)
    for pattern, replacement in _VARIES:
        text = pattern.sub(replacement, text)
    return text.strip()
