import pytest

from tests.cli.person import Person, on_github
from tests.fakes.messages import Refusal, bash, call, in_turn
from tests.replay.history import FIXED_ADD, FIXED_BOTH, HIDDEN, TEST_ADD, TEST_HALF, project
from tests.rig import by_command

LESSON = """```diff
--- /dev/null
+++ b/.loopwright/maker.d/no-result.md
@@ -0,0 +1 @@
+Mind the operators.
```
"""


def with_two_fixes(repo, **settings):
    repo.commit(project(**settings))
    older = repo.commit({"calc.py": FIXED_ADD, "tests/add.py": TEST_ADD}, "add subtracts\n\nIt should not.")
    newer = repo.commit({"calc.py": FIXED_BOTH, "tests/half.py": TEST_HALF}, "half multiplies")
    repo.git("tag", "v2")
    return Person(repo), older, newer


@pytest.mark.slow
def test_the_agents_see_only_the_past_and_a_wrong_approval_is_counted(repo, model):
    person, older, newer = with_two_fixes(repo)
    look = "git log --all --format=%s; git tag; git cat-file --batch-all-objects --batch; cat tests/*; "

    def script(turn):
        edit = "s|\\* 2|/ 2|" if "half multiplies" in turn.prompt else "s/a - b/a + 2 * b/"
        maker = [bash(f"({look}) | grep -ac -e {HIDDEN} -e v2; sed -i '{edit}' calc.py")]
        return in_turn(maker=[*maker, call("submit", summary="Done.")])(turn)

    model.script = script
    ran = person("replay", "--yes", "--json", **model.environ)
    found = ran.json
    assert ran.code == 0 and ran.err.index("at most $4.00") < ran.err.index("the designer starts")
    assert [(each["commit"], each["solved"], each["approved"]) for each in found["attempts"]] == [
        (newer, True, True),
        (older, False, True),
    ]
    assert found["attempts"][1]["still_red"] == ["add"]
    results = found["results"]["current"]
    assert (results["solved"], results["wrong_approved"], results["wrong_accepted"]) == (1, 1, 1)
    assert [turn.heard.split()[0] for turn in model.turns_of("maker") if turn.number] == ["0", "0"]
    assert "It should not." in model.turns_of("maker")[-1].prompt
    assert not any(HIDDEN in turn.prompt or older in turn.prompt for turn in model.turns)
    assert found["usd"] == pytest.approx(model.bill) == sum(entry["usd"] for entry in repo.ledger())
    assert repo.outcomes() == ["tried", "tried"] and repo.state()["tasks"] == {}
    assert repo.branches() == ["loopwright/state", "main"]


@pytest.mark.slow
def test_a_proposal_is_played_on_the_same_cases_until_the_budget_ends(repo, tmp_path):
    maker = "grep -q 'Mind the operators' && sed -i 's|\\* 2|/ 2|' calc.py; true"
    # With no sandbox, a command is charged its whole reservation.
    settings = {"sandbox": "none", "budget": {"task_usd": 1, "day_usd": 3}, "state_md": "default-branch"}
    person, _, newer = with_two_fixes(repo, agents=by_command(maker), **settings)
    (tmp_path / "proposal.md").write_text(LESSON)
    ran = person("replay", "--proposal", tmp_path / "proposal.md", typing="s\n")
    lines = [" ".join(line.split()) for line in ran.out.splitlines()]
    assert ran.code == 2 and ran.err.count("trying") == 2
    assert f"{newer[:8]} current 1 still red stopped - $1.00" in lines
    assert f"{newer[:8]} proposal solved accepted - $1.00" in lines
    assert "current 0 of 2 (0%) 0% to 66% $2.00 0 of 0 0 of 0" in lines
    assert "both ways: 1. The proposal gains 1 and loses 0. The difference is within noise" in ran.out
    assert "Stopped after 3 of 4 attempts, because what is left of budget.day_usd" in ran.out
    assert sum(entry["usd"] for entry in repo.ledger()) == 3 and repo.git("rev-parse", "main") == newer


def test_nothing_is_spent_without_consent_and_listing_needs_no_key(repo):
    person, _, newer = with_two_fixes(repo, sandbox="none")
    unasked = person("replay", "--cases", "1")
    assert unasked.code == 2 and "half multiplies" in unasked.out and "at most $2.00" in unasked.out
    listed = person("replay", "--list", "--commits", "1", "--json")
    assert listed.code == 0
    assert [(case["commit"], case["tests"]) for case in listed.json["cases"]] == [(newer, ["half"])]
    keyless = person("replay", "--yes")
    assert keyless.code == 1 and "ANTHROPIC_API_KEY" in keyless.err and "trying" not in keyless.err
    repo.commit({"README.md": "Sums."})
    none = person("replay", "--list", "--commits", "1")
    assert none.code == 2 and "There is no case" in none.out
    assert repo.branches() == ["main"]


def test_trouble_ends_it_and_is_no_failed_case(hub, model):
    person = on_github(hub)
    hub.commit(project(sandbox="none"))
    hub.commit({"calc.py": FIXED_ADD, "tests/add.py": TEST_ADD})
    model.script = lambda turn: Refusal(401, "invalid API key", "authentication_error")
    ran = person("replay", "--yes", "--json", "--commits", "1", **model.environ)
    assert ran.code == 1 and len(ran.json["cases"]) == 1 and ran.json["stopped"]
    assert (ran.json["attempts"], ran.json["results"], ran.json["usd"]) == ([], {}, 0)
    assert hub.repo.state()["tasks"] == {} and not hub.issues
