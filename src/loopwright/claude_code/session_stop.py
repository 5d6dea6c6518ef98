"""When the session stops: book its spend, gate its changes, and go on while there is work."""

from loopwright.claude_code import protected
from loopwright.claude_code.cache import Basis
from loopwright.claude_code.fast_path import AT_REST, has_tasks
from loopwright.claude_code.files import stamps_of
from loopwright.claude_code.full_check import Look, look, objection_to
from loopwright.claude_code.protected import TURN
from loopwright.claude_code.session import Answer, Event, Project, Refused, files_of_branches
from loopwright.models.paths import TASKS_FOLDER
from loopwright.policy.levels import is_disabled

MOST_NUDGES = 50
MOST_IDLE_NUDGES = 2


def session_end(project: Project, event: Event) -> Answer:
    look(project, event, books=True)
    return {}


def stop(project: Project, event: Event) -> Answer:
    seen, turn = look(project, event, books=True), event.recall(TURN) or {}
    objection = objection_to(project.rules.gate, protected.changed_in_turn(seen.note, event.transcript_path))
    if objection and not seen.spent_cap and not turn.get("told"):
        event.remember(TURN, turn | {"told": True})
        raise Refused(f"{objection} That changed in this turn. If you did it, undo it. Then tell the person.")
    may_go_on = not (objection or event.background_tasks or seen.spent_cap or is_disabled(project.environ))
    steps = _next_steps(project, event, seen) if may_go_on and has_tasks(project.clone.root) else {}
    nudges = turn.get("nudges", [])
    if steps and len(nudges) < MOST_NUDGES and nudges.count(steps) < MOST_IDLE_NUDGES:
        event.remember(TURN, turn | {"nudges": [*nudges, steps]})
        names = ", ".join(steps)
        raise Refused(f"The queue has work ({names}), and budget remains. Launch the orchestrator subagent.")
    event.remember(TURN, None)
    return {"systemMessage": f"Loopwright: look at this before you commit. {objection}"} if objection else {}


def _next_steps(project: Project, event: Event, seen: Look) -> dict[str, str]:
    """How far each task that could start has come. If there is none, notes what would have to change."""
    from loopwright.claude_code import queue

    clone, known = project.clone, seen.state.tasks.values()
    folders = (clone.root / TASKS_FOLDER, clone.own_folder / "feedback")
    files = [*folders, *(path for folder in folders for path in folder.glob("*"))]
    stamps = stamps_of([*files, *files_of_branches(clone, "agent")])
    records, _ = queue.startable(project, seen.state)
    # A run that holds a task can die without a trace.
    if not records and not any(record.claim or record.delivery for record in known):
        event.remember(AT_REST, Basis(seen.note.basis.day, stamps | seen.note.basis.stamps))
    return {
        record.task.id: f"{queue.attempt_of(record)} {bool(queue.held(project, record))}"
        for record in records
    }
