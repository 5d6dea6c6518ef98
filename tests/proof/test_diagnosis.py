"""The edit that is named for tests which fail on the base."""

import pytest

from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.models.verify import Verify
from loopwright.proof.diagnosis import diagnosis_of
from loopwright.proof.verification import StepRun
from loopwright.workspace.process import Completed


def fix_for(command, *names):
    cases = {name: ReportedTest("a.Sums", name, "failed") for name in names}
    return diagnosis_of(StepRun(Verify(run=command), Completed(1, b""), cases)).fix


@pytest.mark.parametrize(
    ("command", "names", "option"),
    [
        ("python -m pytest", ["test_a[1]", "test_a[2]", "test_b"], "-k 'not (test_a or test_b)'"),
        ("mocha -R xunit", ["adds (a)", "b"], r"--grep 'adds \(a\)|b' --invert"),
        ("vitest run", ["a", "b"], "--testNamePattern='^(?!.*(a|b))'"),
        ("go test ./...", ["TestA"], "-skip '^(TestA)$'"),
        ("cargo test --offline", ["a::b", "c"], "-- --skip=a::b --skip=c"),
        ("ctest --test-dir build", ["sum"], "-E '^(sum)$'"),
    ],
)
def test_the_runners_own_option_is_given(command, names, option):
    assert f"`{option}`" in fix_for(command, *names)


@pytest.mark.parametrize(
    ("command", "names"),
    [("python -m unittest", ["test_a"]), ("mocha", ["a\nb"]), ("mocha", list("abcdefghijk"))],
)
def test_otherwise_the_tests_are_to_be_skipped(command, names):
    assert fix_for(command, *names).endswith("mark them as skipped.")
