"""Which failures are worth a change to the prompts, and whether such a change did what was predicted."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from loopwright.analysis.failure_causes import failures_by_cause, is_judged, wilson
from loopwright.models.ledger import LedgerEntry
from loopwright.models.proposals import Lesson
from loopwright.models.replies import Answer
from loopwright.text.visible import without_invisibles

WINDOW = timedelta(days=90)
FEWEST_ATTEMPTS = 10
FEWEST_FAILURES = 3
TRIAL_ATTEMPTS = 20
MAX_LESSON_CHARACTERS = 1500
PROMPTS = ("designer", "maker", "checker", "rubric")
LESSON_PATH = re.compile(rf"\.loopwright/({'|'.join(PROMPTS)})\.d/[a-z0-9-]+\.md")


@dataclass(frozen=True)
class FailurePattern:
    cause: str
    failures: Sequence[LedgerEntry]
    attempts: int


def patterns_in(entries: Sequence[LedgerEntry]) -> list[FailurePattern]:
    """The three commonest causes, or none when there is too little to go on."""
    attempts = sum(map(is_judged, entries))
    common = (each for each in failures_by_cause(entries).items() if len(each[1]) >= FEWEST_FAILURES)
    patterns = [FailurePattern(cause, failures, attempts) for cause, failures in common]
    return patterns[:3] if attempts >= FEWEST_ATTEMPTS else []


def lesson_from(pattern: FailurePattern, answer: Answer) -> Lesson | None:
    """The lesson in a model's answer.

    The model picks a prompt and names no path, so it reaches no other file.
    """
    prompt = next((choice for choice in answer.choices if choice in PROMPTS), None)
    lines = without_invisibles(answer.answer).strip().splitlines()
    text = "".join(f"{''.join(filter(str.isprintable, line)).rstrip()}\n" for line in lines)
    if not prompt or not 0 < len(text) <= MAX_LESSON_CHARACTERS:
        return None
    return Lesson(
        cause=pattern.cause,
        path=f".loopwright/{prompt}.d/{pattern.cause}.md",
        text=text,
        failures=len(pattern.failures),
        predicted_rate=round(min(len(pattern.failures) / pattern.attempts, 1) / 2, 4),
    )


def diff_of(lesson: Lesson, earlier: str | None) -> str:
    """The lesson as a diff.

    It replaces an earlier one on the same cause, so the prompts do not keep growing.
    """
    old = [f"{line}\n" for line in (earlier or "").split("\n")]
    old[-1:] = [f"{old[-1]}\\ No newline at end of file\n"] if old[-1] != "\n" else []
    source = "/dev/null" if earlier is None else f"a/{lesson.path}"
    return "".join(
        difflib.unified_diff(old, lesson.text.splitlines(keepends=True), source, f"b/{lesson.path}")
    )


def diffs_in(page: str) -> list[str]:
    return [found[2] for found in re.finditer(r"(?ms)^(`{3,})diff\n(.*?)^\1$", page.replace("\r\n", "\n"))]


def verdict_on(lesson: Lesson, before_attempts: int, since: Sequence[LedgerEntry]) -> str:
    """Whether a lesson's prediction held. `since` is the ledger since the lesson entered the prompts."""
    attempts = sum(map(is_judged, since))
    if attempts < TRIAL_ATTEMPTS:
        return f"too early to tell: {attempts} of {TRIAL_ATTEMPTS} attempts" if since else "not yet in use"
    failures = len(failures_by_cause(since).get(lesson.cause, ()))
    seen = f"{failures / attempts:.0%} of {attempts} attempts, against at most {lesson.predicted_rate:.0%}"
    if failures / attempts > lesson.predicted_rate:
        return f"did not hold: {seen}"
    is_clear = wilson(failures, attempts)[1] < wilson(lesson.failures, before_attempts)[0]
    return f"held{'' if is_clear else ', but the fall is within noise'}: {seen}"
