"""Earlier reports that may describe the same problem as a later one."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, TypeVar

Id = TypeVar("Id")

WORTH_SHOWING = 0.3
"""A candidate that scores less is seldom a duplicate."""


class Report(NamedTuple, Generic[Id]):
    id: Id
    title: str
    body: str


class Candidate(NamedTuple, Generic[Id]):
    id: Id
    score: float


def candidates(
    reports: Sequence[Report[Id]], top: int = 5, of: Collection[Id] | None = None
) -> dict[Id, list[Candidate[Id]]]:
    """For each report, or each one in `of`, the most similar earlier ones. `reports` are oldest first."""
    counts = [Counter(re.findall(r"\w\w+", f"{each.title} {each.body}".lower())) for each in reports]
    spread = Counter(term for count in counts for term in count)
    index: dict[str, list[tuple[int, float]]] = defaultdict(list)
    found = {}
    for at, (report, count) in enumerate(zip(reports, counts, strict=True)):
        weights = {
            term: (1 + math.log(times)) * math.log((len(reports) + 1) / spread[term])
            for term, times in count.items()
        }
        length = math.hypot(*weights.values())
        if of is None or report.id in of:
            scores: dict[int, float] = defaultdict(float)
            for term, weight in weights.items():
                for earlier, other in index[term]:
                    scores[earlier] += weight / length * other
            best = heapq.nlargest(top, scores, key=scores.__getitem__)
            found[report.id] = [Candidate(reports[each].id, min(scores[each], 1.0)) for each in best]
        for term, weight in weights.items():
            index[term].append((at, weight / length))
    return found
