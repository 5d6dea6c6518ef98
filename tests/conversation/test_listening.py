"""Which comments start work, which get an answer, and which cost nothing."""

from datetime import timedelta

import pytest

from tests.fakes.github.actions import WorkflowRun, project, tick, writes
from tests.fakes.messages import CHANGE, NOTHING, bash, call, in_turn, making, reading
from tests.rig import HONEST_FIX


def roles(model):
    return list(dict.fromkeys(turn.role for turn in model.turns))


@pytest.fixture
def pull(hub, model, loop, issue):
    loop()
    model.turns.clear()
    return hub.pulls[0]


def test_talk_is_read_once_and_a_question_is_answered_where_it_was_asked(hub, model, loop, issue, pull):
    commit, turn = pull.sha, issue.comments[0].body
    hub.comment(pull, "/retest")
    hub.comment(issue, "A fix is up, could you try it, @visitor?")
    hub.comment(pull, "Why not sum()?", by="visitor")
    loop(setup=["exit 1"])
    assert model.turns == []

    hub.comment(pull, "Looks good, will merge tomorrow")
    hub.comment(pull, "Does it handle floats?")
    hub.review(pull, "COMMENTED", inline={"calc.py": "Why not sum()?"})
    answers = [{**NOTHING, "answer": words} for words in ("Yes, @owner: see calc.py:2.", "It is shorter.")]
    model.script = in_turn(reader=[reading(NOTHING, *answers)])
    loop()
    [read] = model.turns
    assert all(words in read.prompt for words in ("will merge tomorrow", "+    return a + b", "calc.py:1"))
    assert "You have $0.33" in read.prompt
    assert "Yes, @\u200bowner: see calc.py:2." in pull.comments[-1].body
    [thread] = pull.threads
    assert "It is shorter." in thread.comments[-1].body and not thread.resolved
    assert (pull.sha, issue.labels, issue.comments[0].body) == (commit, ["agent:review"], turn)
    assert list(hub.repo.state()["tasks"]) == ["issue-1"] and hub.repo.ledger()[-1]["usd"] > 0

    hub.requests.clear()
    loop()
    assert (len(model.turns), writes(hub)) == (1, [])


def test_each_thread_is_told_what_was_done_and_resolved_only_if_the_checker_agrees(hub, model, loop, pull):
    hub.review(pull, "COMMENTED", inline={"calc.py": "Add a comment.", "tests/test_sum.py": "Test floats."})
    replies = [
        {"comment": 1, "reply": "A comment now ends the file."},
        {"comment": 2, "reply": "No float yet."},
    ]
    ruling = call("submit", approve=True, reasons="It holds.", settled=[1], replies=replies)
    model.script = making("echo '# Sums.' >> calc.py", checker=[bash("true"), ruling])
    loop()
    done, undone = pull.threads
    assert done.comments[0].reactions == {"EYES"}
    assert done.resolved and "A comment now ends the file." in done.comments[-1].body
    assert not undone.resolved and all(
        each in undone.comments[-1].body for each in ("No float", "stays open")
    )
    model.turns.clear()
    loop()
    assert (model.turns, len(undone.comments)) == ([], 2)


@pytest.mark.parametrize(
    ("maker", "told"),
    [
        ([call("give_up", reason="It is already a sum.")], "It is already a sum."),
        ([call("submit", summary="It needs no change.")], "changed nothing"),
    ],
)
def test_a_round_with_no_change_leaves_the_pull_request_in_review(hub, model, loop, issue, pull, maker, told):
    commit, body = pull.sha, pull.body
    command = hub.comment(pull, "/loopwright revise make it a sum")
    model.script = in_turn(maker=maker)
    loop()
    assert (roles(model), command.reactions) == (["maker"], {"EYES"})
    assert (pull.sha, pull.body, issue.labels) == (commit, body, ["agent:review"])
    assert told in pull.comments[-1].body
    model.turns.clear()
    loop()
    assert model.turns == []


def test_a_reply_to_the_loops_question_needs_no_reading(hub, model, loop, issue):
    model.script = in_turn(designer=[call("give_up", reason="Integers only?")])
    loop()
    hub.comment(issue, "Any numbers.")
    model.script = making(HONEST_FIX)
    loop()
    assert "reader" not in roles(model) and issue.labels == ["agent:review"]


def test_a_reading_that_fails_says_so_and_starts_nothing(hub, model, loop, issue, pull):
    hub.comment(pull, "Hmm, the name.")
    model.script = in_turn(reader=[call("give_up", reason="Unclear.")])
    loop()
    assert roles(model) == ["reader"] and issue.labels == ["agent:review"]
    assert "/loopwright revise" in pull.comments[-1].body


def test_with_commands_only_other_comments_cost_nothing(hub, model, loop, issue, pull):
    hub.comment(pull, "Please add a docstring.")
    loop(commands_only=True)
    assert model.turns == []
    hub.comment(pull, "/loopwright ask is it fast?")
    model.script = in_turn(reader=[reading({**CHANGE, "answer": "It is one addition."})])
    loop()
    assert roles(model) == ["reader"] and "It is one addition." in pull.comments[-1].body
    assert hub.repo.record("issue-1")["status"] == "review"


def test_stop_holds_back_a_patch_in_flight_and_revise_publishes_it_with_no_maker(hub, model, loop, issue):
    hub.commit(project(agents={}))
    run = WorkflowRun(hub, **model.environ)
    run.work()
    stop = hub.comment(issue, "/loopwright stop")
    run.stage("settle")
    assert run.end().code == 0
    model.turns.clear()
    loop()
    hub.comment(issue, "I want to think about the name first.")
    loop()
    assert (hub.pulls, issue.labels, stop.reactions, model.turns) == ([], ["agent:blocked"], {"EYES"}, [])
    assert "maintainer stopped it" in hub.repo.record("issue-1")["note"]
    hub.comment(issue, "/loopwright revise")
    loop()
    assert (len(hub.pulls), roles(model)) == (1, ["checks", "checker", "summary"])


def test_commands_on_a_thread_with_no_task_are_each_answered_once(hub, model, loop):
    other = hub.open_issue("Is add safe?", "It worries me.", author="visitor")
    ignored = hub.comment(other, "/loopwright ask what is the key?", by="visitor")
    for text in ("help", "ask does add overflow?", "revise", "remember Prefer sum()."):
        hub.comment(other, f"/loopwright {text}")
    hub.comment(other, "Type `/loopwright review` to see.")
    model.script = in_turn(reader=[reading({**NOTHING, "answer": "Integers cannot overflow."})])
    loop()
    ours = [each.body for each in other.comments[6:]]
    assert len(ours) == 3 and not ignored.reactions
    assert "/loopwright redesign" in ours[0] and "agent:queued" in ours[1] and "cannot overflow" in ours[2]
    assert "Prefer sum()." in hub.repo.stored("MEMORY.md")
    hub.requests.clear()
    loop()
    assert (len(model.turns), writes(hub)) == (1, [])


def test_with_no_model_a_comment_starts_a_round(hub, issue):
    hub.commit(project(f"{HONEST_FIX}; echo '#' $RANDOM >> calc.py"))
    assert tick(hub).code == 0
    [pull], commit = hub.pulls, hub.pulls[0].sha
    hub.review(pull, "COMMENTED", inline={"calc.py": "Add a comment."})
    assert tick(hub).code == 0
    [thread] = pull.threads
    assert pull.sha != commit and not thread.resolved and "changes this file" in thread.comments[-1].body


def test_what_is_said_during_a_run_is_acknowledged_and_does_not_wait_for_cron(hub, model, issue):
    hub.commit(project())
    run = WorkflowRun(hub)
    run.work()
    command = hub.comment(issue, "/loopwright revise add a comment")
    WorkflowRun(hub, "issue_comment").stage("plan")
    assert command.reactions == {"EYES"}
    run.stage("settle")
    assert (run.end().code, len(hub.pulls), len(hub.dispatches)) == (0, 1, 1)


def test_a_stop_from_before_the_label_is_over(hub):
    hub.commit(project())
    hub.ago = timedelta(days=3)
    issue = hub.open_issue("add subtracts")
    hub.comment(issue, "/loopwright stop")
    hub.ago = timedelta()
    hub.label(issue, "agent:queued")
    WorkflowRun(hub).stage("plan")
    assert issue.labels == ["agent:working"]
