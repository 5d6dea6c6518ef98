"""The lines of a log that explain why it failed."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.analysis.logs.cause import Clue, best_clues, digest, failed_tests, messages
from loopwright.analysis.logs.marks import ANNOTATION, marks_of
from loopwright.analysis.logs.outages import is_infrastructure
from loopwright.analysis.logs.ranking import in_failing_step, ranked, scores_of
from loopwright.analysis.logs.reading import read_lines
from loopwright.text.secrets import Secrets

_LIKELIEST = 100


@dataclass(frozen=True)
class Excerpt:
    line_numbers: list[int]
    """The excerpt's line numbers, counted from 1."""
    lines: list[str]
    """The same lines without timestamps and colours, cut to a readable length."""
    best: list[str]
    """The few lines to show a person, in the log's order."""
    cause: str
    """A digest that is equal for the same failure, whatever the run, commit, time or temporary folder."""
    is_infrastructure: bool
    """No patch could fix it: the network, the disk, the runner or a rate limit failed."""


def excerpt(chunks: Iterable[bytes], lines: int = 100) -> Excerpt:
    """Find the lines that explain a failure. `lines` changes how much is quoted, never the cause."""
    log = read_lines(chunks)
    if not log:
        return Excerpt([], [], [], digest([], [], []), is_infrastructure=False)
    marks = marks_of(log)
    scores = scores_of(log, marks)
    order = ranked(scores)
    clues = {
        at: Clue(at, log[at].text.lstrip(), marks[at], scores[at])
        for at, is_failing in enumerate(in_failing_step(marks))
        if is_failing
    }
    step = list(clues.values())
    likeliest = [clues[at] for at in order if at in clues][:_LIKELIEST]
    tests, complaints = failed_tests(step), messages(likeliest)
    best = best_clues(tests, complaints, likeliest)
    verdict = [clue for clue in step if "verdict" in clue.marks][-1:]
    chosen = sorted(list(dict.fromkeys([*(clue.position for clue in best + verdict), *order]))[:lines])
    redact = Secrets().redact
    return Excerpt(
        line_numbers=[log[at].number for at in chosen],
        lines=[redact(log[at].text) for at in chosen],
        best=[redact(clue.text.removeprefix(ANNOTATION)) for clue in sorted(best)],
        cause=digest(tests, complaints, likeliest),
        is_infrastructure=is_infrastructure(step, tests),
    )
