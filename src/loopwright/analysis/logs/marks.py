"""What one line looks like, by conventions that many tools share."""

import re
from functools import cache

from loopwright.analysis.logs.reading import LogLine

Marks = frozenset[str]

_NO_DIGITS = str.maketrans("", "", "0123456789")
_ALARMING = re.compile("error|fail|exception|assert")
_HARMLESS = re.compile(
    r"\b(?:0|no) (?:tests? )?(?:errors?|fail\w*)\b|\b(?:errors?|fail\w{0,4}) ?[:=] ?0\b|expected fail\w*"
    r"|[-/_](?:error|fail|exception|assert)\w{0,20}|(?<![\w.])(?:error|fail|assert)\w{0,4}(?:[-_/]\w|\.[a-z])",
    re.IGNORECASE,
)

ANNOTATION = "##[error]"
_BARE_VERDICT = re.compile(r"(?:Process completed|The process .* failed) with exit code")
# These and the next are matched at the start of the line, less its indent.
_RUNNERS = {
    "verdict": r"##\[error\]|The command .*(?:exited with [1-9]|failed \d+ times)"
    r"|No output has been received|The job exceeded",
    "step": r"##\[group\]Run |\$ |Post job cleanup|The command .* exited with 0",
    "runner": r"##\[(?!error)|\[command\]|travis_|Done\. Your build|Your build has",
}
_STARTS = {
    "heading": r"\d+\)(?: |$)|not ok\b|_{3,} .* _{3,}$|-{4} .* -{4}$|[●✖✗✘\xd7❌✕]|\[-\] |(?:-+ |\[ *)?FAIL"
    r"|Traceback \(|(?:=+ )?(?i:failures|failed tests|failing tests|errors)(?::| =+)?$|\d+ failing"
    r"|\* What went wrong|Offenses:|Diff in |diff --git |.*<<< (?:FAILURE|ERROR)",
    "frame": r'at \S.*[\d)]$|File ".*", line \d|from \S+:\d|#\d+ |\d+: +0x|# \S+:\d',
    "detail": r"[-+>E|] |[-+]\w|\d+[-+] |\d* *\||[\^~]+$|@@ |--> |(?:note|help):",
    "passing": r"ok\b|[✓✔√]|\[\+\]|(?:--- )?PASS|\[ +(?:OK|RUN) +\]|=== RUN|SKIP|XFAIL"
    r"|.*(?:\bok|\bOK|PASSED|SKIPPED|XFAIL|\.\.\. (?:skipped|ignored|yes|no))\b",
    "progress": r"(?:\[\w+\] )?(?:[A-Z][a-z]+ing|Downloaded|Get:\d+|Requirement already|remote:|export)\b",
}
# Searched for anywhere, in lower case, once file names and counts of zero are gone.
_WORDS = {
    "error": r"(?:error|exception|fatal|panic|failure)(?:\[\w+\]| \w{1,4}\d+)?(?::| *\]| in )|err!|panicked",
    "failed": r"fail(?:ed|ure|ing|s?\b)|errors?\b|exception\b|abort|fatal|crash|segmentation|killed",
    "trouble": r"cannot|can't|could ?n.t|unable to|not found|no such|undefined|denied|invalid|unknown"
    r"|missing|timed out|refused|unexpected|unresolved|does ?n.t|is not|not match",
    "comparison": r"expected|actual\b|assert|received:|got:|want:|left:|right:|but (?:was|got)",
    "place": r"\.[a-z]{1,6}(?::\d| ?\(\d+,\d|:\[\d|\"?,? line \d)|^\d+:\d+ ",
    "warning": r"warn|deprecat",
    "tally": r"\d (?:tests? )?(?:fail|error|problem|offense)|(?:failures|failed|errors): [1-9]",
    "exit": r"exit(?:ed)? (?:with|code|status)|\*\*\* |build fail|non-zero",
}
_RUNNER_PATTERNS = {mark: re.compile(pattern) for mark, pattern in _RUNNERS.items()}
_START_PATTERNS = {mark: re.compile(pattern) for mark, pattern in _STARTS.items()}
_WORD_PATTERNS = {mark: re.compile(pattern) for mark, pattern in _WORDS.items()}
_SHOUTED = re.compile(r"FAIL(?<!XFAIL)|ERROR|FATAL")

MARKS = (*_RUNNERS, *_STARTS, *_WORDS, "shouted", "script")


def marks_of(lines: list[LogLine]) -> list[Marks]:
    """The marks of each line. The script that Actions prints before running a step is marked as such."""
    known = cache(_marks)
    marks = [known(line.text.lstrip()) for line in lines]
    opened = None
    for at, line in enumerate(lines):
        if line.text.startswith("##[group]"):
            opened = at + 1 if "step" in marks[at] else None
        elif opened and line.text.startswith("##[endgroup]"):
            marks[opened:at] = [frozenset({"script"})] * (at - opened)
            opened = None
    return marks


def _marks(text: str) -> Marks:
    if text.startswith(ANNOTATION) and not _BARE_VERDICT.search(text):
        return _output_marks(text.removeprefix(ANNOTATION)) - {"passing"} | {"verdict", "error"}
    runners = frozenset(mark for mark, pattern in _RUNNER_PATTERNS.items() if pattern.match(text))
    return runners or _output_marks(text)


def _output_marks(text: str) -> Marks:
    marks = {mark for mark, pattern in _START_PATTERNS.items() if pattern.match(text)}
    telling = _HARMLESS.sub("", text) if _ALARMING.search(text.lower()) else text
    lower = telling.lower()
    marks.update(mark for mark, pattern in _WORD_PATTERNS.items() if pattern.search(lower))
    if _SHOUTED.search(telling):
        return frozenset(marks - {"passing"} | {"shouted"})
    if "passing" in marks and "heading" not in marks:
        return frozenset({"passing"})
    return frozenset(marks - {"passing"})


def shape_of(text: str) -> str:
    """The line without its digits, so that lines that differ only in numbers are equal."""
    return text.translate(_NO_DIGITS)
