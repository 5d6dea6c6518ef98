"""When the session stops: book its spend, gate its changes, and go on while there is work."""

from loopwright.claude_code import other_sessions, protected
from loopwright.claude_code.cache import CacheKey
from loopwright.claude_code.fast_path import AT_REST, has_tasks
from loopwright.claude_code.files import signatures_of
from loopwright.claude_code.full_check import FullCheck, full_check, gate_refusal
from loopwright.claude_code.protected import TURN
from loopwright.claude_code.session import HookBlocked, HookEvent, HookOutput, SessionRepo, files_of_branches
from loopwright.models.paths import TASKS_FOLDER
from loopwright.policy.levels import is_disabled

MOST_CONTINUATIONS = 50
MOST_IDLE_CONTINUATIONS = 2


def session_end(repo: SessionRepo, event: HookEvent) -> HookOutput:
    other_sessions.release(repo, event)
    full_check(repo, event, books=True)
    return {}


def stop(repo: SessionRepo, event: HookEvent) -> HookOutput:
    found, turn = full_check(repo, event, books=True), event.recall(TURN) or {}
    if not event.background_tasks:
        other_sessions.release(repo, event)
    objection = gate_refusal(repo.rules.gate, protected.changed_in_turn(found.cache, event.transcript_path))
    if objection and not found.spent_cap and not turn.get("told"):
        event.remember(TURN, turn | {"told": True})
        raise HookBlocked(
            f"{objection} That changed in this turn. If you did it, undo it. Then tell the person."
        )
    may_go_on = not (objection or event.background_tasks or found.spent_cap or is_disabled(repo.environ))
    steps = _next_steps(repo, event, found) if may_go_on and has_tasks(repo.clone.root) else {}
    continuations = turn.get("continuations", [])
    if (
        steps
        and len(continuations) < MOST_CONTINUATIONS
        and continuations.count(steps) < MOST_IDLE_CONTINUATIONS
    ):
        event.remember(TURN, turn | {"continuations": [*continuations, steps]})
        names = ", ".join(steps)
        raise HookBlocked(
            f"The queue has work ({names}), and budget remains. Launch the orchestrator subagent."
        )
    event.remember(TURN, None)
    return {"systemMessage": f"Loopwright: look at this before you commit. {objection}"} if objection else {}


def _next_steps(repo: SessionRepo, event: HookEvent, found: FullCheck) -> dict[str, str]:
    """How far each task that could start has come. If there is none, notes what would have to change."""
    from loopwright.claude_code import queue

    clone, known = repo.clone, found.state.tasks.values()
    folders = (clone.root / TASKS_FOLDER, clone.own_folder / "feedback")
    files = [*folders, *(path for folder in folders for path in folder.glob("*"))]
    signatures = signatures_of([*files, *files_of_branches(clone, "agent")])
    records, _ = queue.startable(repo, found.state)
    # A run or a session that holds a task can die without a trace.
    is_taken = any(other_sessions.taken_folder(repo).glob("*.json"))
    if not records and not is_taken and not any(record.claim or record.delivery for record in known):
        event.remember(AT_REST, CacheKey(found.cache.key.day, signatures | found.cache.key.signatures))
    return {
        record.task.id: f"{queue.attempt_of(record)} {bool(queue.held(repo, record))}" for record in records
    }
