"""Signs, in a patch's own code, that it may be wrong although its tests pass."""

from collections import Counter
from collections.abc import Iterable

from loopwright.models.evidence import PatchWarning
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.warnings import in_source, in_tests, literals

_MOST_OF_A_KIND = 5
_FINDERS = (
    in_source.detects_tests,
    literals.conditions_on_test_literals,
    in_source.always_equal,
    in_source.broad_handlers,
    in_source.removed_interface,
    in_tests.weakened_assertions,
    in_tests.bypassed_assertions,
    in_tests.tautologies,
    in_tests.reads_source,
    in_tests.mocks_subject,
    in_tests.copies_of_subject,
)


def warnings_in(patch: ParsedPatch) -> list[PatchWarning]:
    return [warning for find in _FINDERS for warning in find(patch)]


def shortened(warnings: Iterable[PatchWarning]) -> list[PatchWarning]:
    """One for each kind and line, and a few of each kind. The last of a kind counts the rest."""
    unique = {(each.kind, each.place): each for each in reversed(list(warnings))}
    totals, kept = Counter(kind for kind, _ in unique), []
    seen: Counter[str] = Counter()
    for each in reversed(unique.values()):
        seen[each.kind] += 1
        if seen[each.kind] == _MOST_OF_A_KIND and (more := totals[each.kind] - _MOST_OF_A_KIND):
            kept.append(each.replace(sentence=f"{each.sentence} There are {more} more of this kind."))
        elif seen[each.kind] <= _MOST_OF_A_KIND:
            kept.append(each)
    return kept
