import pytest

from loopwright.models.evidence import Observation
from loopwright.proof import wording


@pytest.mark.parametrize(
    ("tests", "commands", "others", "is_capped", "sentence"),
    [
        (4, [], 212, False, "4 tests failed before this change and pass now. 212 others still pass."),
        (1, [], 1, False, "1 test failed before this change and passes now. 1 other still passes."),
        (20, [], 0, True, "At least 20 tests failed before this change and pass now."),
        (
            0,
            ["make lint"],
            3,
            False,
            "`make lint` failed before this change and passes now. 3 tests still pass.",
        ),
    ],
)
def test_a_proof_is_told_with_its_numbers(tests, commands, others, is_capped, sentence):
    assert wording.why_proven(tests, commands, others, is_capped) == sentence


def test_each_kind_of_change_to_the_tests_is_counted():
    meanings = [wording.REWRITTEN, wording.REWRITTEN, wording.GONE]
    rows = [Observation(name="t", before="passed", after="failed", meaning=meaning) for meaning in meanings]
    assert wording.why_suspect(rows) == (
        "This changes what 2 existing tests expect. Check that the new expectations are right. "
        "This removes or skips 1 existing test."
    )
