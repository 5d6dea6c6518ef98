import pytest

from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.models.evidence import Observation
from loopwright.models.verify import Verify
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.reports import by_name, cases_in_output, junit_cases
from loopwright.proof.verification import StepRun
from loopwright.proof.wording import GONE, changes_to_tests
from loopwright.workspace.process import Completed

MARKS = {"+": "passed", "!": "failed", "~": "skipped"}


def run(words):
    cases = by_name(ReportedTest("", word[1:], MARKS[word[0]]) for word in words.split())
    return StepRun(Verify(run="check"), Completed(int("!" in words or not words), b""), cases)


@pytest.mark.parametrize(
    ("before", "after", "red", "gone"),
    [
        ("+t[0] !t[1]", "+t[0] +t[1] !t[2]", [], []),
        ("+t[0] ~t[1]", "+t[0] +t[1] ~t[2]", [], []),
        ("+t[0-a] +t[1-b]", "+t[0-c] +t[1-a] +t[2-b]", [], []),
        ("+t[0] !t[1]", "!t[0] +t[1]", ["t[0]"], []),
        ("+t[0] +t[1]", "+t[0]", [], ["t[1]"]),
        ("+t[0] +t[1]", "+t[0] ~t[1] +t[2]", [], ["t[1]"]),
        ("+t +t", "+t", [], ["t #2"]),
        ("!a +b", "~a +b", [], ["a"]),
        ("~a +b", "+b", [], []),
        ("+a", "+a !b", ["b"], []),
        ("!a +b", "", ["check"], ["a", "b"]),
        ("", "", [], []),
    ],
)
def test_what_differs_between_two_runs(before, after, red, gone):
    assert (newly_red(run(before), run(after)), vanished(run(before), run(after))) == (red, gone)


@pytest.mark.parametrize(
    "content", [b"", b"<a>", b'<!DOCTYPE a [<!ENTITY b "c">]><a/>', b"<a>" * 5000 + b"</a>" * 5000]
)
def test_what_is_no_report(content):
    assert junit_cases(content) is None


def test_cargos_results_survive_noise_but_not_an_early_exit():
    start = "     Running tests/it.rs (target/debug/deps/it-0abc)\n\ntest a ... noise\nok\ntest b ... noise\n"
    end = "FAILED\n\nfailures:\n\nfailures:\n    b\n\ntest result: FAILED. 1 passed\n"
    assert [(case.name, case.result) for case in cases_in_output(start + end)] == [
        ("a", "passed"),
        ("b", "failed"),
    ]
    assert cases_in_output(start) == []


def test_changes_to_many_tests_are_few_sentences():
    rows = [Observation(name=f"m{n}::t", before="passed", after="absent", meaning=GONE) for n in range(50)]
    assert changes_to_tests(rows) == ["Each of `m0::t`, `m1::t`, `m2::t` and 47 more no longer runs."]
    assert changes_to_tests(rows[:2]) == ["`m0::t` no longer runs.", "`m1::t` no longer runs."]
