"""The queue inside Claude Code: subagents stand in for the agents, and the stages do the rest."""

import hashlib
from pathlib import Path

from loopwright.agents.harness import Harness
from loopwright.claude_code import other_sessions
from loopwright.claude_code.files import write_whole
from loopwright.claude_code.session import HookBlocked, HookEvent, SessionRepo
from loopwright.claude_code.subagents import Worker
from loopwright.errors import PatchError
from loopwright.models.base import StrictModel
from loopwright.models.reasons import AttemptCode
from loopwright.models.replies import Review
from loopwright.models.results import Made, Stop
from loopwright.models.state import Run, State, TaskRecord
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.policy import budget
from loopwright.policy.levels import pause_on
from loopwright.proof.verification import shown
from loopwright.stages import submit
from loopwright.stages.context import utc_now
from loopwright.stages.job import Job, Stopped
from loopwright.tasks.review import criteria_of
from loopwright.tasks.thread import remarks_as_read


class Held(StrictModel):
    """A maker's work, as it was when the maker stopped. Nothing that the checker writes can reach it."""

    attempt: str
    worktree: str
    summary: str
    patch_hex: str
    usd: float

    @property
    def heading(self) -> str:
        """Names this patch in its checker's prompt. Another maker may finish before the verdict."""
        digest = hashlib.sha256(f"{self.attempt} {self.patch_hex}".encode()).hexdigest()[:12]
        return f"Patch {digest} is in the worktree {self.worktree}"


def startable(
    repo: SessionRepo, state: State, task_id: str | None = None, session: str | None = None
) -> tuple[list[TaskRecord], list[str]]:
    """The tasks that could start now, and why others wait. `state` holds the spend. Nothing is changed."""
    config, mirror = repo.rules.config, repo.forge.mirror
    if not repo.rules.commit or not config.loop(ISSUE_QUEUE):
        return [], [f"The queue needs a commit on the default branch, and `{ISSUE_QUEUE}` in loop.yaml."]
    candidates, waits = submit.startable(repo.context(Run(id="preview")), task_id)
    records = []
    for record in candidates:
        claim = record.claim
        assert claim
        shortfall = next(budget.shortfalls(state, config, record.task, utc_now()), None)
        if other_sessions.is_taken(repo, record.task.id, session):
            waits.append(f"{record.task.id} waits, because a subagent of another session is at work on it.")
        elif shortfall and not held(repo, record):
            waits.append(f"{record.task.id} waits, because {shortfall}.")
        elif claim.onto and not mirror.is_ours(claim.base, claim.onto):
            waits.append(
                f"{record.task.id} has a person's commits on its branch, and is left to `loopwright run`."
            )
        else:
            records.append(record)
    return sorted(records, key=lambda record: (not held(repo, record), record.task.priority)), waits


def attempt_of(record: TaskRecord) -> str:
    return f"{record.task.id} {record.task.approval} {record.round} {len(record.attempts)}"


def _held_path(repo: SessionRepo, record: TaskRecord) -> Path:
    return repo.clone.own_folder / "held" / f"{record.task.id}.json"


def hold(repo: SessionRepo, record: TaskRecord, work: Held) -> None:
    write_whole(_held_path(repo, record), work.model_dump_json().encode())


def held(repo: SessionRepo, record: TaskRecord) -> Held | None:
    path = _held_path(repo, record)
    work = Held.model_validate_json(path.read_bytes()) if path.is_file() else None
    return work if work and work.attempt == attempt_of(record) else None


def next_step(repo: SessionRepo, state: State) -> str:
    records, waits = startable(repo, state)
    if not records:
        return "\n".join(["Nothing can start.", *waits])
    worker = "checker" if held(repo, records[0]) else "maker"
    return f"Launch the {worker} subagent with the prompt `Task: {records[0].task.id}`."


def brief(repo: SessionRepo, event: HookEvent, state: State, worker: Worker, task_id: str) -> str:
    """A subagent's prompt. It comes from the state, so the checker never hears the maker's claims."""
    records, waits = startable(repo, state, task_id, event.session_id)
    if not records:
        raise HookBlocked(" ".join([f"{task_id} cannot start now.", *waits, "See `loopwright hook next`."]))
    record, mirror = records[0], repo.forge.mirror
    work, claim = held(repo, record), record.claim
    assert claim
    if worker == "checker" and not work:
        raise HookBlocked(f"No maker has left a patch for {task_id}. See `loopwright hook next`.")
    other_sessions.take(repo, event, task_id)
    event.remember(f"briefed-{task_id}", record.model_dump_json())
    making = worker == "maker"
    published = (
        mirror.diff(claim.base, mirror.merged(claim.base, claim.onto)[0]) if making and claim.onto else b""
    )
    task = Harness(mirror, repo.rules.commit).render(
        "task",
        task=record.task,
        remarks=remarks_as_read(record),
        round=record.round,
        attempts=[attempt for attempt in record.attempts if making and attempt.outcome != "accepted"],
        published=published.decode(errors="replace"),
        **dict.fromkeys(("design", "failing", "patch", "continuing", "conflicts")),
    )
    criteria = criteria_of(record, None).by_checker
    parts = [f"Task: {task_id}", task]
    parts += [f"Verify with: {shown(step)}" for step in repo.rules.config.verify_steps]
    if work and not making:
        parts += [work.heading]
        parts += [f"Criterion {number}, to rule on: {text}" for number, text in enumerate(criteria, 1)]
    return "\n\n".join(parts)


def worked_on(repo: SessionRepo, event: HookEvent, state: State, task_id: str) -> TaskRecord | None:
    """The task that a subagent has worked on, even if a pause or the budget has stopped it meanwhile."""
    if records := startable(repo, State(), task_id, event.session_id)[0]:
        return records[0]
    briefed = event.recall(f"briefed-{task_id}")
    return TaskRecord.model_validate_json(briefed) if briefed and pause_on(state, ISSUE_QUEUE) else None


def hand_in(
    repo: SessionRepo, record: TaskRecord, usd: float, result: Held | Stop, review: Review | None = None
) -> None:
    """Submit the subagents' attempt, to be proven on a fresh checkout, gated, booked and published."""

    def work(job: Job, made: Made) -> Made:
        if isinstance(result, Stop):
            raise Stopped(result)
        mirror, base = repo.forge.mirror, job.claim.base
        try:
            patch = mirror.diff(base, mirror.apply(base, bytes.fromhex(result.patch_hex)))
        except PatchError as error:
            raise PatchError(AttemptCode.DOES_NOT_APPLY.reason(error=error)) from None
        return made.replace(summary=result.summary, patch_sha256=job.artifacts.save_patch(patch))

    with repo.running() as run:
        submitted = submit.submit(repo.context(run), submit.External(record.task.id, work, review, usd))
    if submitted.is_claimed:
        _held_path(repo, record).unlink(missing_ok=True)
    submitted.raise_on_error()
