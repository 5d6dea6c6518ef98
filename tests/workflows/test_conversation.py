"""The loop caller, woken by GitHub's own example payloads."""

from datetime import timedelta

import pytest

from tests.fakes.github.actions import writes
from tests.fakes.messages import KEY, NOTHING, bash, call, in_turn, reading
from tests.rig import HONEST_FIX, SAMPLE, by_command, loop_yaml
from tests.workflows.files import example
from tests.workflows.namespace import isolated

# It tells from its prompt and its working tree which round it is in.
MAKER = f"""prompt=$(cat)
case "$prompt" in
  *'Use sum.'*) grep -q 'a - b' calc.py && sed -i 's/a - b/sum([a, b])/' calc.py
                echo 'from calc import add; assert add(1, 2) == 3' > tests/test_sum.py ;;
  *'Add a comment.'*) grep -q 'a + b' calc.py && echo '# Sums.' >> calc.py ;;
  *) {HONEST_FIX} ;;
esac"""


def event(name, action, item, **changes):
    payload = example(name, action)
    issue = {"number": item.number, "body": item.body, "labels": [{"name": label} for label in item.labels]}
    issue |= {"pull_request": {"url": ""}} if hasattr(item, "head") else {}
    changed = {key: payload.get(key, {}) | fields for key, fields in {"issue": issue, **changes}.items()}
    return name, payload | changed


def comment(hub, item, body, **changes):
    hub.comment(item, body)
    return event("issue_comment", "created", item, **{"comment": {"body": body}, **changes})


@pytest.mark.slow
@isolated
def test_the_whole_conversation(runner, hub):
    agents = by_command(MAKER) | {"designer": {"engine": "command", "command": "echo A plan."}}
    runner.install("loop", {**SAMPLE, "loop.yaml": loop_yaml(agents=agents)})
    issue = hub.open_issue("add subtracts", "`add(1, 2)` should be 3.", ["agent:queued"])

    def roles():
        attempt = [entry for entry in hub.repo.ledger() if entry["event"] == "attempt"][-1]
        return [shift["role"] for shift in attempt["shifts"]]

    assert runner.run(*event("issues", "labeled", issue, label={"name": "agent:queued"})).ok
    [pull] = hub.pulls
    assert (issue.labels, roles()) == (["agent:review"], ["designer", "maker"])

    unrelated = hub.open_issue("A question")
    for irrelevant in (
        event("issues", "labeled", issue, label={"name": "bug"}),
        event("issue_comment", "created", unrelated),
        event("issue_comment", "created", issue, sender={"type": "Bot"}),
        event("issue_comment", "created", issue, comment={"body": issue.comments[0].body}),
        event("issue_comment", "created", issue, comment={"author_association": "NONE"}),
    ):
        assert runner.run(*irrelevant).jobs == []

    assert runner.run(*comment(hub, pull, "Add a comment.")).ok
    assert (hub.repo.git("show", f"{pull.head}:calc.py").endswith("a + b\n# Sums."), roles()) == (
        True,
        ["maker"],
    )

    assert runner.run(*comment(hub, issue, "Use sum.")).ok
    assert hub.repo.git("show", f"{pull.head}:calc.py").endswith("sum([a, b])")
    assert (roles(), len(hub.pulls), "(round 3)" in issue.comments[0].body) == (
        ["designer", "maker"],
        1,
        True,
    )

    hub.merge(pull)
    issue.state = "closed"
    assert runner.run(*event("issues", "closed", issue)).jobs == ["plan"]
    assert (issue.labels, hub.repo.branches()) == ([], ["loopwright/state", "main"])
    assert "**Done:** Merged." in issue.comments[0].body and "add subtracts" not in hub.repo.stored(
        "STATE.md"
    )

    hub.requests.clear()
    assert (runner.run("schedule").jobs, writes(hub)) == (["plan"], [])


@pytest.mark.slow
@isolated
def test_a_reporter_a_maintainer_and_a_bot_talk_and_no_round_is_needless(runner, hub, model):
    runner.install("loop", {**SAMPLE, "loop.yaml": loop_yaml()})
    runner.secrets["ANTHROPIC_API_KEY"] = KEY
    runner.variables["ANTHROPIC_BASE_URL"] = model.url
    hub.ago = timedelta(hours=1)
    issue = hub.open_issue("[BUG] HELP!!!", "The sums are wrong.", author="visitor")
    hub.comment(issue, "Thanks for the report! A maintainer will look.", by="welcome[bot]")
    hub.comment(issue, "Could you give an example, @visitor?")
    hub.comment(issue, "`add(1, 2)` gives -1.", by="visitor")
    hub.ago = timedelta()
    hub.label(issue, "agent:queued")
    handed_in = call("submit", summary="It subtracted.", title="Make add add")
    talk = reading({**NOTHING, "answer": "Yes: `+` takes any numbers."}, NOTHING)
    model.script = in_turn(maker=[bash(HONEST_FIX), handed_in], reader=[talk])

    assert runner.run(*event("issues", "labeled", issue, label={"name": "agent:queued"})).ok
    [pull] = hub.pulls
    assert "gives -1" in model.turns_of("maker")[0].prompt
    assert (pull.title, pull.reviewers) == ("Make add add", ["maintainer"])

    model.turns.clear()
    hub.comment(pull, "Coverage is unchanged.", by="coverage[bot]")
    hub.comment(issue, "A fix is up, could you try it, @visitor?")
    hub.comment(issue, "It works. Please add subtraction too!", by="visitor")
    hub.comment(pull, "/retest")
    hub.comment(pull, "Does it work for floats?")
    read = runner.run(*comment(hub, pull, "Looks good, will merge tomorrow"))
    assert (read.ok, read.jobs) == (True, ["plan", "make", "settle"])
    assert ([turn.role for turn in model.turns], hub.dispatches) == (["reader"], [])
    assert "takes any numbers" in pull.comments[-1].body and issue.labels == ["agent:review"]

    unrelated = hub.open_issue("How do I use the loop?")
    assert runner.run(*comment(hub, unrelated, "/loopwright help")).jobs == ["plan"]
    assert "/loopwright revise" in unrelated.comments[-1].body

    hub.merge(pull)
    issue.state = "closed"
    assert runner.run(*event("issues", "closed", issue)).jobs == ["plan"]
    assert (hub.repo.outcomes(), hub.repo.ledger()[-1]["event"]) == (["accepted", "answered"], "merged")


@pytest.mark.slow
@isolated
def test_a_new_report_starts_a_run_once_the_caller_listens_for_it(runner, hub):
    files = {**SAMPLE, "loop.yaml": loop_yaml()}
    runner.install("loop", files, lambda text: text.replace("[labeled, ", "[opened, labeled, "))
    issue = hub.open_issue("add subtracts", author="visitor")
    assert runner.run(*event("issues", "opened", issue)).jobs == ["plan"]
    assert runner.run(*event("issues", "opened", issue, sender={"type": "Bot"})).jobs == []


@pytest.mark.slow
@isolated
def test_the_end_of_a_wait_wakes_the_loop(runner, hub):
    runner.install("loop", {**SAMPLE, "loop.yaml": loop_yaml()})
    pause = hub.open_issue("Pause", labels=["loop-pause-all"])
    blocked, other = hub.open_issue("Taken", labels=["agent:blocked"]), hub.open_issue("Other")
    pause.state = "closed"
    for name, payload, wakes in (
        (*event("issues", "unlabeled", other, label={"name": "agent:queued"}), False),
        (*event("issues", "unassigned", other), False),
        (*event("issues", "unlabeled", other, label={"name": "loop-pause-all"}), True),
        (*event("issues", "closed", pause), True),
        (*event("issues", "unassigned", blocked), True),
    ):
        assert bool(runner.run(name, payload).jobs) == wakes, payload["action"]
