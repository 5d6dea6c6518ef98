import random

import pytest

from loopwright.analysis.duplicates import WORTH_SHOWING, BugReport, candidates

REPORTS = [
    BugReport(1, "Crash when saving a bookmark", "The window closes."),
    BugReport(2, "Support dark mode", "The page is too bright."),
    BugReport(3, "readTimeout is ignored", ""),
    BugReport(4, "保存时程序崩溃退出", ""),
]


@pytest.mark.parametrize(
    ("title", "original"),
    [("Saving bookmarks crashes", 1), ("Ignores read timeouts", 3), ("保存时程序崩溃", 4)],
)
def test_other_wording_finds_the_original(title, original):
    assert candidates([*REPORTS, BugReport(9, title, "")])[9][0].id == original


def test_the_threshold_works_in_a_tiny_tracker():
    found = candidates(
        [*REPORTS, BugReport(8, "Crash on saving bookmarks", ""), BugReport(9, "Print a page", "")]
    )
    assert found[8][0].score > WORTH_SHOWING > found[9][0].score


def test_of_two_equal_reports_the_nearer_comes_first():
    found = candidates([BugReport(id_, "Same words", "") for id_ in "abc"])
    assert [each.id for each in found["c"]] == ["b", "a"]


def test_only_earlier_reports_are_offered_and_of_changes_no_answer():
    rng = random.Random(1)
    words = ["crash", "save", "the", "", "dark", "readTimeout", "!"]
    reports = [BugReport(n, rng.choice(words), " ".join(rng.choices(words, k=n % 4))) for n in range(60)]
    found = candidates(reports, top=3)
    for id_, offered in found.items():
        assert len(offered) <= 3
        assert all(each.id < id_ and 0 <= each.score <= 1 for each in offered)
    assert candidates(reports, top=3, of=[7, 42, 999]) == {7: found[7], 42: found[42]}
    assert candidates(reports, of=[]) == {}


def test_an_accent_matches_however_it_is_encoded():
    assert candidates([BugReport(1, "caf\xe9", ""), BugReport(2, "cafe\u0301", "")])[2] == [(1, 1.0)]
