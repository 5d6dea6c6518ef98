"""A stranger's bug report, from the first try to the pull request that starts from its test."""

from datetime import timedelta

import pytest

from tests.fakes.github.actions import project, tick
from tests.fakes.messages import bash, call, in_turn, making
from tests.rig import need

TEST = "from calc import add\n\nassert add(1, 2) == 3, add(1, 2)\n"
WRITE = call("write", path="tests/test_report.py", content=TEST)
FIX = "sed -i 's/a - b/a + b/' calc.py"


def result(kind, text="It subtracts."):
    return call("submit", result=kind, text=text)


def settings(level="L2", **more):
    need("bwrap")
    return {
        "sandbox": {},
        "loops": {"bug-reproducer": {"level": level}, "issue-queue": {"level": "L2"}},
        **more,
    }


@pytest.fixture
def report(hub):
    return hub.open_issue("add subtracts", "`add(1, 2)` is wrong.\r\n<!-- a hint -->", author="visitor")


@pytest.mark.slow
def test_a_question_then_a_test_in_one_comment_and_the_maker_starts_from_it(hub, model, loop, report):
    model.script = in_turn(reproducer=[result("question", "What did you expect?")])
    loop(**settings())
    loop()
    assert "What did you expect?" in report.comments[0].body

    hub.edit(report, "visitor", body=f"{report.body}\r\n\r\nI expected 3.")
    model.script = in_turn(reproducer=[WRITE, result("reproduced")])
    loop()
    loop()
    [comment] = report.comments
    assert "**Reproduced.**" in comment.body and "AssertionError: -1" in comment.body
    assert "+assert add(1, 2) == 3" in comment.body and hub.tip("main") in comment.body
    assert (report.labels, report.state, hub.pulls) == ([], "open", [])
    assert hub.repo.outcomes() == ["answered", "answered"]

    state = hub.tip("loopwright/state")
    loop()
    assert hub.tip("loopwright/state") == state

    hub.label(report, "agent:queued")
    model.script = making(FIX)
    loop()
    assert "A test that was seen to fail" in model.turns_of("maker")[0].prompt
    assert hub.repo.git("show", "agent/issue-1:tests/test_report.py") == TEST.strip()
    assert hub.repo.ledger()[2]["verdict"] == "proven"


def test_l1_only_reports_and_a_test_from_other_words_is_not_handed_on(hub, model, loop, report):
    model.script = in_turn(reproducer=[WRITE, result("reproduced")])
    loop(**settings("L1"))
    loop()
    assert "reproduced by a test that fails on" in hub.repo.stored("STATE.md") and not report.comments

    hub.ago = timedelta(seconds=1)
    hub.edit(report, "visitor", body="Harmless words.")
    hub.ago = timedelta()
    hub.label(report, "agent:queued")
    model.script = making(FIX)
    loop()
    assert hub.repo.git("diff", "--name-only", "main", "agent/issue-1") == "calc.py"


def test_a_test_that_fails_only_where_the_model_has_been_does_not_count(hub, model, loop, report):
    rigged = "import os\nassert not os.path.exists(os.path.expanduser('~/mark'))\n"
    write = call("write", path="tests/test_report.py", content=rigged)
    model.script = in_turn(reproducer=[write, bash("touch ~/mark"), result("reproduced")])
    loop(**settings())
    found = hub.repo.record("reproduce-1")["reproduction"]
    assert (found["result"], found["patch"]) == ("not-reproduced", "")
    assert "nothing fails" in found["text"] and len(model.turns) == 3


def test_a_model_that_insists_on_changing_source_ends_the_task_at_once(hub, model, loop, report):
    model.script = in_turn(reproducer=[WRITE, bash("echo 'x = 1' >> calc.py"), result("reproduced")])
    loop(**settings())
    assert "Only tests may change, and not `calc.py`" in model.turns[-1].heard
    record = hub.repo.record("reproduce-1")
    assert (record["status"], record["reproduction"]["result"]) == ("done", "unfinished")


def test_could_not_reproduce_needs_a_try_and_lists_it(hub, model, loop, report):
    gives_up = result("not-reproduced", "It works.")
    model.script = in_turn(reproducer=[gives_up, bash("env # tried"), gives_up])
    loop(**settings())
    offered = {tool["name"] for tool in model.turns[0].request["tools"]}
    assert offered == {"bash", "view", "edit", "write", "background", "submit", "give_up"}
    assert "You have run nothing" in model.turns[1].heard
    assert model.environ["ANTHROPIC_API_KEY"] not in model.turns[2].heard
    assert hub.repo.record("reproduce-1")["reproduction"]["commands"] == ["env # tried"]


def test_no_report_is_tried_without_the_sandbox(hub, model, report):
    hub.commit(project(agents={}, **settings(sandbox="none")))
    ran = tick(hub, **model.environ)
    assert ran.code == 1 and "under `sandbox: none`" in ran.err and not model.turns


def test_an_event_starts_a_try_between_its_slots_and_the_result_does_not_wait_for_cron(hub, model):
    hub.commit(project(agents={}, **settings(loops={"bug-reproducer": {"level": "L2", "every": "7d"}})))
    model.script = in_turn(reproducer=[result("question", "What did you expect?")])
    tick(hub, **model.environ)
    report = hub.open_issue("add subtracts", "It is wrong.", author="visitor")
    assert tick(hub, event="issues", **model.environ).code == 0
    assert [each["inputs"] for each in hub.dispatches] == [{"chain": "1"}]
    tick(hub, "--chain", "1", **model.environ)
    assert "What did you expect?" in report.comments[0].body and len(hub.dispatches) == 1
