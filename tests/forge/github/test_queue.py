"""From a queued issue to a pull request, or to an account of why there is none."""

from tests.fakes.github.actions import on_laptop, tick


def test_a_queued_issue_becomes_a_pull_request(hub, issue):
    ran = tick(hub)
    assert ran.code == 0, ran.text
    assert [pull.head for pull in hub.pulls] == ["agent/issue-1"]
    assert issue.labels == ["bug", "agent:review"]


def test_a_laptop_does_the_same(hub, issue):
    ran = on_laptop(hub)
    assert ran.code == 0, ran.text
    assert [pull.head for pull in hub.pulls] == ["agent/issue-1"]
