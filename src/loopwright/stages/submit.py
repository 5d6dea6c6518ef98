"""Model work asked for at the terminal. It is claimed and booked like a task, so the caps hold."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from loopwright.agents.engines import require_engines
from loopwright.errors import LoopError
from loopwright.forge.state_branch import StateUpdate, Stored
from loopwright.models.replies import Answer
from loopwright.models.results import Made
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget, levels
from loopwright.stages.context import Context
from loopwright.stages.job import Job
from loopwright.stages.settle.close_claim import close
from loopwright.stages.transaction import Transaction, commit_state
from loopwright.tasks import claims


def ad_hoc_task(command: str, title: str, body: str = "") -> Task:
    """Its spend is booked under the command's name."""
    key = f"{command}-{secrets.token_hex(4)}"
    return Task(
        id=key, loop=command, kind="report", title=title, body=body, approved_by="the terminal", approval=key
    )


@contextmanager
def ad_hoc_job(context: Context, task: Task, base: str | None = None) -> Iterator[Job]:
    """A job that may spend `job.claim.usd`. A role that stops ends the block, and `job.stop` says why."""
    rules = context.rules()
    require_engines(rules.config, context.environ, task.roles)

    def reserve(stored: Stored) -> StateUpdate:
        state, run_at = stored.state, context.run_at()
        disabled = f"{levels.DISABLE} is set" if levels.is_disabled(context.environ) else None
        shortfall = next(budget.shortfalls(state, rules.config, task, run_at.now), None)
        if obstacle := disabled or levels.pause_on(state, task.loop) or shortfall:
            raise LoopError(f"No model is called, because {obstacle}.", "Lift that, or wait for a new day.")
        claim = claims.new_claim(
            state, rules.config, task, claims.StartPoint(rules.commit, base or rules.commit), run_at
        )
        record = TaskRecord(task=task, status="done", since=run_at.now, claim=claim.replace(trial=True))
        return StateUpdate(state.with_record(record), f"Claim {task.id}", run_at.now)

    def book(stored: Stored) -> StateUpdate | None:
        transaction, record = Transaction(stored.state), stored.state.tasks.get(task.id)
        if not record or not record.claim:
            return None
        close(
            context,
            rules,
            transaction,
            record.replace(task=task.replace(kind="report")),
            record.claim,
            context.artifacts,
        )
        return StateUpdate(transaction.state, f"Settle {task.id}", context.clock(), transaction.entries)

    commit_state(context, rules.config, reserve)
    try:
        job = Job.claimed(context, task.id, Made)
        assert job
        with job.recording_stop():
            yield job
        job.finish(
            Made(claim=job.claim.id, base=job.claim.base, answer=Answer(answer="Given at the terminal."))
        )
    finally:
        commit_state(context, rules.config, book)
