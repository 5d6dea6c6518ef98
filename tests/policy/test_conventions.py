import pytest

from loopwright.policy.conventions import filled_in, title_from

TYPED = ["fix(io): close files", "chore!: drop 3.8", "Merge notes"]


@pytest.mark.parametrize(
    ("issue", "subjects", "title"),
    [
        ("[BUG] HELP!!!", [], "Change calc.py"),
        ("🐛 [Bug]: ADD IS WRONG!!", [], "Add is wrong"),
        ("[parser] Tabs are lost", [], "[parser] Tabs are lost"),
        ("Bug: Tabs are lost", TYPED, "fix: tabs are lost"),
        ("[Feature] URL support", TYPED, "feat: URL support"),
        ("docs: explain add", TYPED, "docs: explain add"),
    ],
)
def test_an_issues_title_is_calmed_down(issue, subjects, title):
    assert title_from(issue, subjects, "Change calc.py") == title


def test_a_template_gets_answers_and_no_checked_box():
    template = "**Why?**\r\n<!-- Say why. -->\r\n\r\n1. [X] Tested\r\n```sh\r\n# why\r\n"
    assert (
        filled_in(template, {"why": "To add."}) == "**Why?**\n\nTo add.\n\n1. [ ] Tested\n```sh\n# why\n```"
    )


def test_a_template_with_no_headings_is_answered_and_loses_its_blanks():
    template = "Fixes #\n\nWhat this changes:\n\n*\n* \n\n- [ ] Docs\n"
    answers = {"What this changes": "Rounding.", "Docs": "Yes."}
    assert filled_in(template, answers) == "What this changes:\n\nRounding.\n\n- [ ] Docs"
