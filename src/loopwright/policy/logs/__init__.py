"""The lines of a log that explain why it failed."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.policy.logs.cause import best_lines, digest, is_infrastructure
from loopwright.policy.logs.ranking import ranked
from loopwright.policy.logs.reading import read_lines


@dataclass(frozen=True)
class Excerpt:
    line_numbers: list[int]
    """Counted from 1, splitting on `\\n`."""
    lines: list[str]
    """The same lines without timestamps and colours, cut to a readable length."""
    best: list[str]
    """The few lines to show a person, in the log's order."""
    cause: str
    """The same for the same failure, whatever the run, commit, matrix leg, time or temporary folder."""
    is_infrastructure: bool
    """No patch could mend it: the network, the disk, the runner or a rate limit."""


def excerpt(chunks: Iterable[bytes], lines: int = 100) -> Excerpt:
    """`lines` changes only how much is quoted, never the cause."""
    likeliest = ranked(read_lines(chunks))
    chosen = sorted(likeliest[:lines])
    best = best_lines(likeliest)
    return Excerpt(
        line_numbers=[line.number for line in chosen],
        lines=[line.text for line in chosen],
        best=best,
        cause=digest(best),
        is_infrastructure=is_infrastructure(best),
    )
