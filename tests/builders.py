"""Valid records to vary."""

from datetime import UTC, datetime

from loopwright.models.config import Config
from loopwright.models.state import Run, State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.tasks import claims
from loopwright.tasks.lifecycle import RunAt

NOON = datetime(2026, 3, 31, 12, tzinfo=UTC)
RUN = Run(id="1")
COMMIT = "c" * 40


def config(own=None, **settings):
    """`own` is the issue queue's budget."""
    loops = {"issue-queue": {"level": "L2", "budget": own or {}}, "daily-triage": {"level": "L2"}}
    return Config.model_validate({"version": 1, "loops": loops, **settings})


def queued(name="one", body="", loop="issue-queue"):
    task = Task(id=name, loop=loop, title=name, body=body, approved_by="maintainer", approval="1")
    return TaskRecord(task=task, since=NOON)


def claiming(rules, records, state=None, now=NOON):
    """The state once each record that can start has been claimed, and what held the others back."""
    state, obstacles = state or State(), []
    for record in records:
        if obstacle := claims.obstacle(state, rules, record, now):
            obstacles.append(obstacle)
            continue
        start = claims.StartPoint(COMMIT, COMMIT)
        claim = claims.new_claim(state, rules, record.task, start, RunAt(RUN, now), len(records))
        state = state.with_record(record.replace(status="working", claim=claim))
    return state, obstacles
