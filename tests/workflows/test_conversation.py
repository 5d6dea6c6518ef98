"""The loop caller, woken by GitHub's own example payloads."""

import json
from functools import cache

import pytest

from tests.fakes.github.actions import writes
from tests.rig import HONEST_FIX, SAMPLE, TOOLS, by_command, loop_yaml
from tests.workflows.namespace import isolated

# It tells from its prompt and its working tree which round it is in.
MAKER = f"""prompt=$(cat)
case "$prompt" in
  *'Use sum.'*) grep -q 'a - b' calc.py && sed -i 's/a - b/sum([a, b])/' calc.py
                echo 'from calc import add; assert add(1, 2) == 3' > tests/test_sum.py ;;
  *'Add a comment.'*) grep -q 'a + b' calc.py && echo '# Sums.' >> calc.py ;;
  *) {HONEST_FIX} ;;
esac"""


@cache
def _examples():
    return json.loads(
        (TOOLS / "node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_bytes()
    )


def event(name, action, item, **changes):
    examples = next(each["examples"] for each in _examples() if each["name"] == name)
    # The set has no example of a closed issue.
    payload = next((each for each in examples if each["action"] == action), examples[0] | {"action": action})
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
