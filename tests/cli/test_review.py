import pytest

from loopwright.render.review_details import readable_diff
from tests.cli.person import published_locally, published_on_github
from tests.fakes.messages import bash, call
from tests.rig import HONEST_FIX


@pytest.mark.slow
def test_on_github_evidence_a_question_and_feedback(hub, model):
    person = published_on_github(hub)
    (issue,), (pull,) = hub.issues, hub.pulls
    hub.run_checks(pull.sha, {"tests": "FAILURE"})
    shown = person("review", "#2").out
    for words in (
        "#1 add subtracts",
        "Evidence: ",
        "name still reads well",
        "+    return a + b",
        "`tests` has not",
    ):
        assert words in shown
    assert "<details>" not in shown and "|---" not in shown

    model.script = lambda turn: (
        call("submit", answer="It adds.\x1b[2J") if turn.number else bash("cat calc.py")
    )
    asked = person("review", "1", "--ask", "Is it commutative?", **model.environ)
    assert (asked.code, asked.out) == (0, "It adds.\n")
    assert "Is it commutative?" in model.turns[0].prompt and "-    return a - b" in model.turns[0].prompt
    assert "a + b" in model.turns[1].heard
    assert (hub.repo.ledger()[-1]["loop"], hub.repo.ledger()[-1]["usd"] > 0) == ("review", True)

    assert "starts no work" in person("review", "issue-1", "--feedback", "Thanks!").out
    assert "present branch" in person("review", "1", "--feedback", "Add a docstring.").out
    assert "designer" in person("review", "1", "--feedback", "Use sum().", "--redesign").out
    assert pull.comments[-1].body == "/loopwright revise\n\nAdd a docstring."
    assert issue.comments[-1].body == "/loopwright redesign\n\nUse sum()."
    assert pull.comments[-1].author == "maintainer"

    hub.commit({"extra": ""}, "agent/issue-1")
    data = person("review", "1", "--json").json
    assert "its head is now" in data["warnings"][0] and "extra" not in data["diff"]
    unknown = person("review", "7")
    assert (unknown.code, "Name one of #1" in unknown.err) == (1, True)


@pytest.mark.slow
def test_locally_a_conversation_leads_to_a_second_round(repo, model):
    person = published_locally(
        repo, maker=f"{HONEST_FIX}\ngrep -q docstring && echo '# Adds.' >> calc.py; true"
    )
    model.script = lambda turn: call("submit", answer=f"Answer {len(model.turns)}.")
    typed = "d\na\nWhy?\na\nAnd then?\nf\n \nAdd a docstring.\n"
    ran = person("review", "1", typing=typed, **model.environ)
    assert ran.code == 0
    assert "Evidence: " in ran.out and "+    return a + b" in ran.out and "Answer 2." in ran.out
    assert "Why?\nYour answer: Answer 1." in model.turns[1].prompt
    person("run")
    data = person("review", "TASK-1", "--json").json
    assert (data["round"], data["turn"], "+# Adds." in data["diff"]) == (2, "you", True)


def test_run_and_review_each_name_the_next_command(repo):
    person = published_locally(repo)
    assert "$ loopwright review TASK-1" in person("run").out
    assert "loopwright merge TASK-1" in person("review", "1").err
    repo.commit({"calc.py": "def add(a, b):\n    return 0\n"})
    conflicting = person("review", "1")
    assert "conflicts" in conflicting.out and "loopwright merge" not in conflicting.err


def test_a_blocked_task_shows_its_kept_patch(repo):
    person = published_locally(repo, maker="echo '# mine' >> loop.yaml")
    shown = person("review", "TASK-1").out
    assert "Blocked: " in shown and "| git apply" in shown and "+# mine" in shown
    assert "--redesign needs --feedback" in person("review", "1", "--redesign").err
    assert person("review", "1", "--feedback", " ").code == 1
    refused = person("merge", "1")
    assert (refused.code, "no open pull request" in refused.err) == (2, True)


def test_a_diff_spells_out_what_a_terminal_would_hide():
    binary = "GIT binary patch\nliteral 1\nIcmZPo\n\n"
    diff = f"diff --git a b\nindex 1a..2b 100644\n{binary}diff --git c d\n+é\u202e\x1b[8m\u200b\r\n+a\rb\n"
    assert readable_diff(diff).splitlines() == [
        "diff --git a b",
        "GIT binary patch",
        "diff --git c d",
        "+é<U+202E><U+001B>[8m<U+200B>",
        "+a<U+000D>b",
    ]
