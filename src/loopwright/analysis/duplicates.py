"""Earlier reports that may describe the same problem as a later one.

Two TF-IDF cosines are mixed, of the words and of the titles' letters. The sum shrinks with the number of
reports filed in between, because one fault tends to be reported in a burst.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar
from unicodedata import normalize

Id = TypeVar("Id")

WORTH_SHOWING = 0.3
"""The lowest score that is shown. docs/benchmarks.md has the precision at this score."""

_LONGEST_TITLE = 300
_LONGEST_BODY = 10_000
_TITLE_REPEATS = 3
_LETTERS_SHARE = 0.2
_FORGETTING = 0.15
_MOST_PER_TERM = 300
"""A common term links a report only to the latest that have it, which keeps the work linear."""
_UNSEEN_REPORTS = 10
"""Added to the number of reports, so that a shared word still counts as rare in a new tracker."""

_WORD = re.compile(r"\w+(?:[.-]\d+)*")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_FILLER = re.compile(
    "an?|and|are|as|at|be|been|but|by|can|do|does|for|from|has|have|i|if|in|is|it|its|me|my|of|on|or|should"
    "|so|that|the|then|there|this|to|was|we|were|when|which|will|with|would|you"
)


class BugReport(NamedTuple, Generic[Id]):
    id: Id
    title: str
    body: str


class Candidate(NamedTuple, Generic[Id]):
    id: Id
    score: float
    """From 0 to 1, on one scale for all reports."""


def candidates(
    reports: Sequence[BugReport[Id]], top: int = 5, of: Collection[Id] | None = None
) -> dict[Id, list[Candidate[Id]]]:
    """For each report, or each one in `of`, the likeliest earlier ones. `reports` are oldest first."""
    wanted = None if of is None else set(of)
    asked = {at for at, report in enumerate(reports) if wanted is None or report.id in wanted}
    if not asked:
        return {}
    nearness = [(1 + between / 10) ** -_FORGETTING for between in range(len(reports))]
    found = {}
    for at, by_words, by_letters in zip(
        sorted(asked), _cosines(reports, asked, _words), _cosines(reports, asked, _letters), strict=True
    ):
        scored = (
            (
                ((1 - _LETTERS_SHARE) * by_words.get(other, 0) + _LETTERS_SHARE * by_letters.get(other, 0))
                * nearness[at - other - 1],
                other,
            )
            for other in by_words.keys() | by_letters.keys()
        )
        found[reports[at].id] = [
            Candidate(reports[other].id, round(score, 4)) for score, other in heapq.nlargest(top, scored)
        ]
    return found


def _cosines(
    reports: Sequence[BugReport[Id]], asked: set[int], terms_of: Callable[[BugReport[Id]], Counter[str]]
) -> Iterator[dict[int, float]]:
    """For each report asked about, in order, its similarity to the earlier ones that share a term."""
    spread = Counter(term for report in reports for term in terms_of(report))
    rarity = {term: math.log((len(reports) + _UNSEEN_REPORTS) / count) for term, count in spread.items()}
    index: dict[str, list[tuple[int, float]]] = {
        term: [] for at in asked for term in terms_of(reports[at]) if spread[term] > 1
    }
    for at, report in enumerate(reports):
        weights = {term: (1 + math.log(times)) * rarity[term] for term, times in terms_of(report).items()}
        length = math.hypot(*weights.values())
        shared = [(index[term], weight / length) for term, weight in weights.items() if term in index]
        if at in asked:
            cosines: dict[int, float] = defaultdict(float)
            for holders, weight in shared:
                for other, theirs in holders[-_MOST_PER_TERM:]:
                    cosines[other] += weight * theirs
            yield cosines
        for holders, weight in shared:
            holders.append((at, weight))


def _read(text: str, limit: int) -> str:
    return normalize("NFC", text[:limit])


def _words(report: BugReport[Id]) -> Counter[str]:
    words = _WORD.findall(_read(report.title, _LONGEST_TITLE)) * _TITLE_REPEATS
    words += _WORD.findall(_read(report.body, _LONGEST_BODY))
    return Counter(term for word in words for term in _terms(word))


@lru_cache(maxsize=50_000)
def _terms(word: str) -> tuple[str, ...]:
    """A word's stems. `readTimeouts` also gives `read` and `timeout`."""
    parts = _PART.findall(word) if word.isascii() else []
    forms = [word, *(part for part in parts if len(parts) > 1 and len(part) > 1)]
    return tuple(_ENDING.sub("", form) for form in map(str.casefold, forms) if not _FILLER.fullmatch(form))


def _letters(report: BugReport[Id]) -> Counter[str]:
    """The title's runs of four letters, which survive typos, compounds and languages without spaces."""
    words = (f" {word} " for word in _read(report.title, _LONGEST_TITLE).casefold().split())
    return Counter(word[start : start + 4] for word in words for start in range(len(word) - 3))
