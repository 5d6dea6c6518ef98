"""The queue inside Claude Code: subagents stand in for the agents, and the stages do the rest."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from loopwright.agents.harness import Harness
from loopwright.claude_code.files import write_whole
from loopwright.claude_code.session import HookBlocked, HookEvent, SessionRepo
from loopwright.claude_code.subagents import Worker
from loopwright.errors import PatchError
from loopwright.forge.state_branch import StateUpdate
from loopwright.models.agents import Agent, Agents
from loopwright.models.base import StrictModel
from loopwright.models.replies import Review
from loopwright.models.results import Checked, Made, Stop
from loopwright.models.state import Run, State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy import budget
from loopwright.policy.levels import pause_on
from loopwright.proof.verification import shown
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.check import check
from loopwright.stages.context import Context, RunRequest, utc_now
from loopwright.stages.plan import plan
from loopwright.stages.settle import settle
from loopwright.tasks import review
from loopwright.tasks.claims import Scope

_LOOP = "issue-queue"
_NOBODY = Agent(engine="none")
_UNPAID = Agents.model_construct(designer=_NOBODY, maker=_NOBODY, checker=_NOBODY)
"""The subagents' spend is booked from their transcripts, so a claim reserves nothing."""


@dataclass(frozen=True)
class _Only(Scope):
    task_id: str | None = None

    def covers(self, task: Task) -> bool:
        return task.loop == _LOOP and task.kind == "change" and self.task_id in (None, task.id)


@dataclass(frozen=True)
class _TaskRequest(RunRequest):
    task_id: str | None = None

    @property
    def scope(self) -> Scope:
        return _Only(task_id=self.task_id)


class Held(StrictModel):
    """A maker's work, as it was when the maker stopped. Nothing that the checker writes can reach it."""

    attempt: str
    worktree: str
    summary: str
    patch_hex: str
    usd: float

    @property
    def heading(self) -> str:
        """Of its checker's prompt. Another maker may have finished by the time of the verdict."""
        digest = hashlib.sha256(f"{self.attempt} {self.patch_hex}".encode()).hexdigest()[:12]
        return f"Patch {digest} is in the worktree {self.worktree}"


def _context(repo: SessionRepo, run: Run, agents: Agents = _UNPAID) -> Context:
    """Nothing merges by itself from here, since the subagents work outside the sandbox."""
    loop = repo.rules.config.loop(_LOOP)
    assert loop
    return repo.context(
        run,
        agents=agents,
        loops={**repo.rules.config.loops, _LOOP: loop.replace(level=min(loop.level, "L2"))},
    )


def startable(
    repo: SessionRepo, state: State, task_id: str | None = None
) -> tuple[list[TaskRecord], list[str]]:
    """The tasks that could start now, and why others wait. `state` holds the spend. Nothing is changed."""
    config, mirror = repo.rules.config, repo.forge.mirror
    if not repo.rules.commit or not config.loop(_LOOP):
        return [], [f"The queue needs a commit on the default branch, and `{_LOOP}` in loop.yaml."]
    mirror.fetch(repo.forge.default_branch())
    quiet = _context(replace(repo, say=lambda _: None), Run(id="looking"))
    report = plan(quiet, _TaskRequest(_LOOP, dry_run=True, task_id=task_id))
    waits = [event for event in report.events if "would be started" not in event] + list(
        map(str, report.errors)
    )
    records = []
    for record in report.state.tasks.values():
        if not (claim := record.claim) or claim.lease.run != quiet.run:
            continue
        shortfall = next(budget.shortfalls(state, config, record.task, utc_now()), None)
        if shortfall and not held(repo, record):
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
    """The subagent's prompt comes from the state, so the checker never hears the maker's claims."""
    records, waits = startable(repo, state, task_id)
    if not records:
        raise HookBlocked(" ".join([f"{task_id} cannot start now.", *waits, "See `loopwright hook next`."]))
    record, mirror = records[0], repo.forge.mirror
    work, claim = held(repo, record), record.claim
    assert claim
    if worker == "checker" and not work:
        raise HookBlocked(f"No maker has left a patch for {task_id}. See `loopwright hook next`.")
    event.remember(f"briefed-{task_id}", record.model_dump_json())
    making = worker == "maker"
    published = (
        mirror.diff(claim.base, mirror.merged(claim.base, claim.onto)[0]) if making and claim.onto else b""
    )
    task = Harness(mirror, repo.rules.commit).render(
        "task",
        task=record.task,
        remarks=record.remarks,
        round=record.round,
        attempts=[attempt for attempt in record.attempts if making and attempt.outcome != "accepted"],
        published=published.decode(errors="replace"),
        **dict.fromkeys(("design", "failing", "patch", "continuing", "conflicts")),
    )
    criteria = review.criteria_of(record, None).by_checker
    parts = [f"Task: {task_id}", task]
    parts += [f"Verify with: {shown(step)}" for step in repo.rules.config.verify_steps]
    if work and not making:
        parts += [work.heading]
        parts += [f"Criterion {number}, to rule on: {text}" for number, text in enumerate(criteria, 1)]
    return "\n\n".join(parts)


def worked_on(repo: SessionRepo, event: HookEvent, state: State, task_id: str) -> TaskRecord | None:
    """The work is paid for, so neither a pause nor a budget that has run out meanwhile loses it."""
    if records := startable(repo, State(), task_id)[0]:
        return records[0]
    briefed = event.recall(f"briefed-{task_id}")
    return TaskRecord.model_validate_json(briefed) if briefed and pause_on(state, _LOOP) else None


def _costing(state: State, task_id: str, usd: float) -> StateUpdate:
    """The ledger has the spend already. The task's own total is what its report shows."""
    record = state.tasks[task_id]
    record = record.replace(usd=budget.rounded(record.usd + usd))
    return StateUpdate(state.with_record(record), f"Note what {task_id} cost", utc_now())


def hand_in(
    repo: SessionRepo, record: TaskRecord, usd: float, work: Held | Stop, review: Review | None = None
) -> None:
    """One tick for this task: claim it, prove the patch on a fresh checkout, gate it, publish and record."""
    request, mirror = _TaskRequest(_LOOP, task_id=record.task.id), repo.forge.mirror
    with repo.running() as run:
        context = _context(repo, run)
        claimed = plan(context, request)
        if not claimed.tasks or not (claim := claimed.state.tasks[record.task.id].claim):
            return
        context.store.update(lambda stored: _costing(stored.state, record.task.id, usd))
        files, secrets = Artifacts(context.artifacts, record.task.id), context.secrets(repo.rules.config)
        made = Made(claim=claim.id, base=claim.base)
        try:
            if isinstance(work, Stop):
                made = made.replace(stop=work)
            else:
                patch = mirror.diff(claim.base, mirror.apply(claim.base, bytes.fromhex(work.patch_hex)))
                made = made.replace(summary=work.summary, patch_sha256=files.save_patch(patch))
        except PatchError as error:
            reason = f"The patch does not apply to the default branch: {error}"
            made = made.replace(stop=Stop(outcome="stopped", reason=reason))
        files.save(made, secrets)
        _held_path(repo, record).unlink(missing_ok=True)
        try:
            check(context, record.task.id)
        finally:
            if checked := files.result(Checked, claim):
                files.save(checked.replace(review=review), secrets)
            settle(_context(repo, run, _UNPAID.replace(checker=Agent(engine="claude-code"))), request)
