"""Model work asked for at the terminal. It is claimed and booked like a task, so the caps hold."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from loopwright.agents.engines import require_engines
from loopwright.documents.replies import Answer
from loopwright.documents.results import Made
from loopwright.documents.state import TaskRecord
from loopwright.documents.tasks import Task
from loopwright.errors import LoopError
from loopwright.policy import autonomy, budget, claims
from loopwright.stages.closing import close
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.stages.recording import record as record_state
from loopwright.stages.tick import Draft
from loopwright.state.store import Stored, Update


def errand_task(command: str, title: str, body: str = "") -> Task:
    """Its spend is booked under the command's name."""
    key = f"{command}-{secrets.token_hex(4)}"
    return Task(
        id=key, loop=command, kind="report", title=title, body=body, approved_by="the terminal", approval=key
    )


@contextmanager
def errand(context: Context, task: Task, base: str | None = None) -> Iterator[Job]:
    """A job that may spend `job.claim.usd`. A role that stops ends the block, and `job.stop` says why."""
    rules = context.rules()
    require_engines(rules.config, context.environ, task.roles)

    def reserve(stored: Stored) -> Update:
        state, moment = stored.state, context.moment()
        disabled = f"{autonomy.DISABLE} is set" if autonomy.is_disabled(context.environ) else None
        shortfall = next(budget.shortfalls(state, rules.config, task, moment.now), None)
        if obstacle := disabled or autonomy.pause_on(state, task.loop) or shortfall:
            raise LoopError(f"No model is called, because {obstacle}.", "Lift that, or wait for a new day.")
        claim = claims.new_claim(
            state, rules.config, task, claims.Start(rules.commit, base or rules.commit), moment
        )
        record = TaskRecord(task=task, status="done", since=moment.now, claim=claim.replace(trial=True))
        return Update(state.with_record(record), f"Claim {task.id}", moment.now)

    def book(stored: Stored) -> Update | None:
        draft, record = Draft(stored.state), stored.state.tasks.get(task.id)
        if not record or not record.claim:
            return None
        close(
            context,
            rules,
            draft,
            record.replace(task=task.replace(kind="report")),
            record.claim,
            context.artifacts,
        )
        return Update(draft.state, f"Settle {task.id}", context.clock(), draft.entries)

    record_state(context, rules.config, reserve)
    try:
        job = Job.claimed(context, task.id, Made)
        assert job
        with job.noting_the_stop():
            yield job
        job.finish(
            Made(claim=job.claim.id, base=job.claim.base, answer=Answer(answer="Given at the terminal."))
        )
    finally:
        record_state(context, rules.config, book)
