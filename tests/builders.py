"""Valid records to vary."""

from datetime import UTC, datetime

from loopwright.models.config import Config
from loopwright.models.pulls import Publication, Pull, ReviewSummary
from loopwright.models.state import Run, State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.tasks import claims
from loopwright.tasks.phase import Phase
from loopwright.tasks.run_at import RunAt

NOON = datetime(2026, 3, 31, 12, tzinfo=UTC)
RUN = Run(id="1")
RUN_AT = RunAt(RUN, NOON)
COMMIT = "c" * 40


def config(own=None, **settings):
    """`own` is the issue queue's budget."""
    loops = {"issue-queue": {"level": "L2", "budget": own or {}}, "daily-triage": {"level": "L2"}}
    budget = {"task_usd": 2, **settings.pop("budget", {})}
    return Config.model_validate({"version": 1, "loops": loops, "budget": budget, **settings})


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


def pull(**fields):
    usual = {"commit": COMMIT, "base": COMMIT, "number": 2, "url": "https://github.example/pull/2"}
    return Pull(**usual | {"account": ReviewSummary(verdict="proven", approved=True)} | fields)


def claim(**fields):
    start = claims.StartPoint(COMMIT, COMMIT)
    return claims.new_claim(State(), config(), queued().task, start, RUN_AT).replace(**fields)


def publication():
    words = {"message": "Fix", "title": "Fix", "body": ""}
    return Publication(base=COMMIT, parents=[COMMIT], commit=COMMIT, at=NOON, account=pull().account, **words)


def in_phase(phase):
    fields = {
        Phase.QUEUED: {},
        Phase.RUNNING: {"status": "working", "claim": claim()},
        Phase.PUBLISHING: {
            "status": "working",
            "intent": publication(),
            "patch_kept": True,
            "delivery": RUN_AT.lease,
        },
        Phase.IN_REVIEW: {"status": "review", "pull": pull()},
        Phase.MERGING: {"status": "review", "pull": pull(merge_due=True)},
        Phase.BLOCKED: {"status": "blocked", "note": "It is stuck."},
        Phase.DONE: {"status": "done", "note": "Merged."},
        Phase.TRIAL: {"claim": claim(trial=True)},
        Phase.AD_HOC: {"status": "done", "claim": claim(trial=True)},
    }
    return queued().replace(**fields[phase])
