"""Only text that someone with write permission has queued is worked on."""

from datetime import timedelta

import pytest

from tests.fakes.github.actions import WorkflowRun, complaint, writes

QUEUED = "agent:queued"
ACTS = {
    "queues": lambda hub, issue, by: hub.label(issue, QUEUED, by),
    "unqueues": lambda hub, issue, by: hub.unlabel(issue, QUEUED, by),
    "edits": lambda hub, issue, by: hub.edit(issue, by, body=f"{issue.body}!"),
    "renames": lambda hub, issue, by: hub.edit(issue, by, title=f"{issue.title}!"),
    "floods": lambda hub, issue, by: [hub.label(issue, f"tag {number}", by) for number in range(100)],
}


def lived_through(hub, story):
    hub.ago = timedelta(hours=1)
    issue = hub.open_issue("Title", "Body", author="visitor")
    for step in story.split(", "):
        by, act = step.split()
        hub.ago -= timedelta(minutes=1)
        ACTS[act](hub, issue, by)
    return issue


@pytest.mark.parametrize(
    "story",
    [
        "maintainer queues",
        "visitor edits, visitor renames, maintainer queues",
        "maintainer queues, maintainer edits, maintainer renames",
        "owner queues, visitor edits, maintainer unqueues, maintainer queues",
    ],
)
def test_approved(hub, forge, story):
    lived_through(hub, story)
    [ticket] = forge.facts.tickets()
    assert ticket.approval and (ticket.approved_by, ticket.problem) == ("maintainer", None)


@pytest.mark.parametrize(
    ("story", "problem"),
    [
        ("visitor queues", "visitor queued it without write permission"),
        ("triager queues", "triager queued it without write permission"),
        ("ghost queues", "ghost queued it without write permission"),
        ("github-actions[bot] queues", "github-actions queued it without write permission"),
        ("maintainer[bot] queues", "maintainer queued it without write permission"),
        ("maintainer queues, triager unqueues, triager queues", "triager queued it"),
        ("maintainer queues, visitor edits", "visitor edited it after"),
        ("maintainer queues, visitor renames", "visitor edited it after"),
        ("maintainer queues, visitor edits, maintainer edits", "visitor edited it after"),
        ("maintainer queues, visitor renames, triager floods", "not known who queued it"),
    ],
)
def test_not_approved(hub, forge, story, problem):
    lived_through(hub, story)
    [ticket] = forge.facts.tickets()
    assert ticket.approval is None and problem in ticket.problem


def test_an_unapproved_issue_is_reported_and_left_alone(hub, issue):
    hub.edit(issue, by="visitor", body="Do something else.")
    assert WorkflowRun(hub).work() == []
    assert "visitor edited it after it was queued" in hub.repo.stored("STATE.md")
    assert writes(hub) == ["PUSH loopwright/state"]


def test_a_failed_lookup_approves_nothing(hub, issue):
    hub.fail("GET collaborators/", 403, "Resource not accessible by integration")
    assert "collaborators/maintainer/permission" in complaint(WorkflowRun(hub).stage("plan"))
    assert writes(hub) == []
    hub.fail("GET collaborators/", 404, "Not Found")
    assert WorkflowRun(hub).work() == []
