"""Order a log's lines by how likely each is to explain the failure.

A line's score is a weighted sum of what it looks like, what stands near it, and where it is in the job.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

from loopwright.analysis.logs.marks import MARKS, Marks, shape_of
from loopwright.analysis.logs.reading import LONGEST_LINE, LogLine
from loopwright.analysis.logs.weights import WEIGHTS

Column = Sequence[float]
_ANCHORS = ("heading", "error", "shouted", "failed", "trouble", "comparison", "red")


def scores_of(lines: list[LogLine], marks: list[Marks]) -> list[float]:
    scores = [0.0] * len(lines)
    for name, column in features(lines, marks):
        weight = WEIGHTS[name]
        scores = [score + weight * value for score, value in zip(scores, column, strict=True)]
    return scores


def ranked(scores: list[float]) -> list[int]:
    """Positions, likeliest first. Neighbours lift each other, so that a message is quoted whole."""
    lifted = [own + around for own, around in zip(scores, _mean_nearby(scores, 3), strict=True)]
    return sorted(range(len(scores)), key=lambda at: -lifted[at])


def features(lines: list[LogLine], marks: list[Marks]) -> Iterator[tuple[str, Column]]:
    shapes = [shape_of(line.text) for line in lines]
    own: dict[str, Column] = {name: [name in each for each in marks] for name in MARKS}
    own["red"] = [line.is_red and "verdict" not in each for line, each in zip(lines, marks, strict=True)]
    yield from own.items()
    yield "indented", [line.text[0] in " \t" for line in lines]
    yield "job name", [line.text.startswith("Complete job name:") for line in lines]
    copies = Counter(shapes)
    yield "copies", [math.log(copies[shape]) / 3 for shape in shapes]
    nth = _nth(shapes)
    yield "repeat", [math.log(each) / 3 for each in nth]
    openings = [shape.lstrip()[:12] for shape in shapes]
    alike = Counter(openings)
    yield "common opening", [math.log(alike[each]) / 3 for each in openings]

    failing = in_failing_step(marks)
    yield "failing step", failing
    yield from _places(marks)
    stepped = list(accumulate(("step" in each for each in marks), max))
    yield "before all steps", [stepped[-1] and not each for each in stepped]
    yield "among repeats", _mean_nearby([each > 1 for each in nth])
    paragraphs = [line.number - at for at, line in enumerate(lines)]
    sizes = Counter(paragraphs)
    yield "short paragraph", [min(1, 8 / sizes[each]) for each in paragraphs]
    yield "under alarm", _under_alarm(lines, marks)
    for name in _ANCHORS:
        pulls = _pulls(own[name], nth, failing)
        yield f"rare {name}", pulls
        yield f"just after {name}", _fading(pulls, 0.8)
        yield f"after {name}", _fading(pulls, 0.96)
        yield f"before {name}", _fading(pulls[::-1], 0.8)[::-1]
        first = next((at for at, pull in enumerate(pulls) if pull and failing[at]), None)
        starts = [at == first for at in range(len(lines))]
        yield f"after first {name}", _fading(starts, 0.96)
        if name in ("heading", "error"):
            yield f"long after first {name}", _fading(starts, 0.99)
            yield f"before first {name}", _fading(starts[::-1], 0.85)[::-1]
    yield "before tally", _fading(_pulls(own["tally"], nth, failing)[::-1], 0.96)[::-1]
    yield "before exit", _fading(_pulls(own["exit"], nth, failing)[::-1], 0.9)[::-1]
    for name in ("passing", "progress", "warning", "place", "frame", "detail"):
        yield f"among {name}", _mean_nearby(own[name])


def in_failing_step(marks: list[Marks]) -> list[bool]:
    """Whether each line is in a step that failed. A log without steps is one failing step."""
    if not any("verdict" in each for each in marks):
        return [True] * len(marks)
    failing = accumulate(
        reversed(marks), lambda was, each: "verdict" in each or (was and "step" not in each), initial=False
    )
    return list(failing)[:0:-1]


def _places(marks: list[Marks]) -> Iterator[tuple[str, Column]]:
    ends = ["verdict" in each for each in marks]
    if not any(ends):
        ends[-1] = True
    yield "just before verdict", _fading(ends[::-1], 0.93)[::-1]
    yield "before verdict", _fading(ends[::-1], 0.99)[::-1]
    yield "long before verdict", _fading(ends[::-1], 0.999)[::-1]
    yield "after all verdicts", [not later for later in accumulate(reversed(ends), max)][::-1]
    yield "after first verdict", list(accumulate([False, *ends[:-1]], max))


def _under_alarm(lines: list[LogLine], marks: list[Marks]) -> list[bool]:
    """Whether each line is an error, or is indented under one."""
    under, depth = [], LONGEST_LINE
    for line, each in zip(lines, marks, strict=True):
        if (indent := len(line.text) - len(line.text.lstrip())) <= depth:
            depth = indent if each & {"heading", "error", "shouted"} else LONGEST_LINE
        under.append(depth < LONGEST_LINE)
    return under


def _pulls(marked: Column, nth: list[int], failing: list[bool]) -> list[float]:
    """How strongly each line counts.

    An error counts less if it repeats, is common, or is in a passing step.
    """
    total = sum(1 / times for mark, times, fails in zip(marked, nth, failing, strict=True) if mark and fails)
    rarity = (1 + total / 10) ** -0.5
    return [
        mark and rarity * times**-0.5 * (1 if fails else 0.3)
        for mark, times, fails in zip(marked, nth, failing, strict=True)
    ]


def _nth(items: Iterable[Hashable]) -> list[int]:
    seen: Counter[Hashable] = Counter()
    counts = []
    for item in items:
        seen[item] += 1
        counts.append(seen[item])
    return counts


def _fading(column: Column, kept: float) -> list[float]:
    """The column, with each value decaying over the lines that follow it."""
    level = 0.0
    return [level := value if value > level * kept else level * kept for value in column]


def _mean_nearby(column: Column, reach: int = 5) -> list[float]:
    sums = list(accumulate([column[0]] * (reach + 1) + list(column) + [column[-1]] * reach))
    return [(high - low) / (2 * reach + 1) for low, high in zip(sums, sums[2 * reach + 1 :], strict=False)]
