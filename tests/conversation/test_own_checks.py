"""The checks that the checker writes before it sees the patch, and its other rulings."""

import pytest

from tests.fakes.github.actions import project, tick
from tests.fakes.messages import bash, call, making
from tests.loops.watcher import BUG
from tests.rig import HONEST_FIX, by_command

SPECIAL_CASE = HONEST_FIX.replace("a + b", "a - b + 2 * b * (a < 5)")


def check(behaviour, expression, today):
    command = f"python -S -c 'from calc import add; assert {expression}, add(20, 22)'"
    return {"behaviour": behaviour, "command": command, "today": today}


LARGE = check("Large numbers add up.", "add(20, 22) == 42", "fails")
ZERO = check("Adding zero changes nothing.", "add(7, 0) == 7", "passes")
WRONG = check("Subtraction still works.", "add(5, 3) == 2", "passes")


def checks(*written):
    return [call("submit", checks=list(written))]


def approve(**more):
    return call("submit", approve=True, reasons="It holds.", **more)


def test_the_checks_are_fixed_before_the_patch_is_anywhere_in_reach(hub, model, loop, issue):
    search = bash("git cat-file --batch-all-objects --batch; cat calc.py; grep -rs 'a [+] b' . ~ $TMPDIR")
    plan = [call("submit", plan="THE PLAN", criteria=[])]
    model.script = making(HONEST_FIX, designer=plan, checks=[search, *checks(LARGE, ZERO)])
    loop()
    first, second = model.turns_of("checks")
    assert "a - b" in second.heard
    assert not any(
        words in first.prompt + second.heard for words in ("a + b", "THE PLAN", "Changed as asked")
    )
    assert "[check-1] passes, and failed on the base" in model.turns_of("checker")[0].prompt
    assert "2 of 2 pass, of which 1 failed before" in hub.pulls[0].body
    assert [shift["role"] for shift in hub.repo.ledger()[0]["shifts"]] == ["designer", "maker", "checker"]


def test_a_failing_check_refuses_whatever_the_checker_says_and_meets_the_next_patch(hub, model, loop, issue):
    model.script = making(SPECIAL_CASE, checks=checks(LARGE, ZERO))
    loop()
    assert "fail on the patch" in model.turns_of("checker")[-1].heard
    assert (hub.pulls, hub.repo.ledger()[0]["code"]) == ([], "check-failed")

    model.turns.clear()
    model.script = making(f"git show HEAD:calc.py > calc.py; {HONEST_FIX}", checks=checks(ZERO))
    loop()
    assert "Large numbers add up." in model.turns_of("maker")[0].prompt
    assert "add(20, 22) == 42" in str(model.turns_of("checks")[0].request["system"])
    assert "2 of 2 pass" in hub.pulls[0].body


def test_a_withdrawn_check_is_shown_and_bars_the_merge_for_as_long_as_it_fails(hub, model, loop, issue):
    withdrawal = approve(withdrawn=[{"check": "check-1", "reason": "That was the bug."}], look_at=["Floats."])
    model.script = making(HONEST_FIX, checks=checks(WRONG, LARGE), checker=[withdrawal])
    loop()
    [pull] = hub.pulls
    hub.comment(pull, "Add a comment.")
    model.script = making("echo '# Adds.' >> calc.py", checks=checks(LARGE))
    loop()
    record = hub.repo.record("issue-1")
    assert (record["round"], "check-withdrawn" in record["pull"]["account"]["caution_codes"]) == (2, True)
    assert pull.body.index("That was the bug.") < pull.body.index("Closes #1") and "Floats." in pull.body

    hub.comment(pull, "Add another.")
    model.script = making(
        "echo '# More.' >> calc.py", checker=[bash("true"), approve(cleared=[1], settled=[])]
    )
    loop()
    assert "Floats." not in pull.body


def test_a_check_that_is_wrong_about_today_is_handed_back_and_then_dropped(hub, model, loop, issue):
    model.script = making(HONEST_FIX, checks=checks(LARGE, check("Broken.", "nothing", "passes")))
    loop()
    assert "NameError" in model.turns_of("checks")[-1].heard
    assert "1 of 1 pass" in hub.pulls[0].body


@pytest.mark.parametrize("role", ["checks", "summary"])
def test_a_side_conversation_that_comes_to_nothing_loses_no_patch(hub, model, loop, issue, role):
    model.script = making(HONEST_FIX, **{"checks": checks(LARGE), role: ["No tool."]})
    loop()
    cautions = hub.repo.record("issue-1")["pull"]["account"]["caution_codes"]
    assert ("no-own-checks" in cautions, "did not confirm" in hub.pulls[0].body) == (
        role == "checks",
        role == "summary",
    )


def test_differences_are_shown_as_recorded_and_a_ruling_cites_an_id(hub, model, loop):
    hub.open_issue("add subtracts", "## Acceptance criteria\n- It adds.\n- It is exact.", ["agent:queued"])
    rulings = [
        {"criterion": 1, "met": True, "command": "run-1"},
        {"criterion": 2, "met": True, "command": "python"},
    ]
    examples = [{"command": "run-1", "note": "It adds now."}, {"command": "run-9", "note": "Invented."}]
    compare = call("compare", command="python -S -c 'import calc; print(calc.add(20, 22))'")
    model.script = making(HONEST_FIX, checker=[compare, approve(rulings=rulings, examples=examples)])
    loop()
    body = hub.pulls[0].body
    assert model.turns_of("checker")[1].heard.startswith("[run-1]")
    assert ("- -2\n+ 42" in body, "Invented" in body) == (True, False)
    assert "1/2 criteria confirmed" in body and "Nothing decided this criterion: It is exact." in body


def test_a_false_summary_is_replaced_after_the_ruling(hub, model, loop, issue):
    model.script = making(HONEST_FIX, summary=[call("submit", is_true=False, correction="It now adds.")])
    loop()
    assert [turn.role for turn in model.turns if "Changed as asked" in turn.prompt] == ["summary"]
    assert ("> It now adds." in hub.pulls[0].body, "Changed as asked" in hub.pulls[0].body) == (True, False)


def test_a_warning_leads_the_pull_request_reaches_the_checker_and_bars_the_merge(hub, model, loop, issue):
    model.script = making(HONEST_FIX + "\nsed -i '1a\\    if a > 99: return 0' calc.py")
    loop()
    body = hub.pulls[0].body
    assert body.index("calc.py:2: No test executes") < body.index("Closes #1")
    assert "Warning, calc.py:2" in model.turns_of("checker")[0].prompt
    assert "has-warnings" in hub.repo.record("issue-1")["pull"]["account"]["caution_codes"]


def test_a_command_checkers_approval_counts_for_a_changed_test(hub, model, loop, issue):
    maker = "sed -i 's/a - b/str(a - b)/' calc.py; sed -i 's/== 2/== str(2)/' tests/test_calc.py"
    hub.commit(project(agents={**by_command(maker), "checker": {"engine": "command", "command": "true"}}))
    loop()
    [pull] = hub.pulls
    assert not pull.draft and "- assert add(2, 0) == 2\n+ assert add(2, 0) == str(2)" in pull.body


@pytest.mark.parametrize("is_proven", [True, False])
def test_a_fix_for_red_ci_is_a_draft_unless_it_is_proven(hub, is_proven):
    maker = HONEST_FIX if is_proven else "echo >> calc.py"
    red = hub.commit(project(maker, loops={"ci-sweeper": {"level": "L2"}}))
    hub.run_checks(red, {"test": "FAILURE"}, log=BUG, attempt=2)
    tick(hub)
    [pull] = hub.pulls
    assert (pull.draft, "was not reproduced" in pull.body) == (not is_proven, not is_proven)


def test_a_first_message_that_was_copied_from_the_first_release_still_works(hub, model, loop, issue):
    copied = "{{ task.title }}{% if patch %}{{ patch }}{{ evidence.model_dump_json() }}{% endif %}"
    model.script = making(HONEST_FIX, checks=checks(LARGE))
    loop(files={".loopwright/task.md": copied})
    assert "[check-1] passes" in model.turns_of("checker")[0].prompt
    assert "did not confirm" not in hub.pulls[0].body
