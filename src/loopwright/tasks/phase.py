"""A task's phase, which is derived from its stored fields, and what must hold of those fields."""

from collections.abc import Iterator
from enum import StrEnum

from loopwright.models.state import Run, State, Status, TaskRecord


class Phase(StrEnum):
    QUEUED = "Queued"
    RUNNING = "Running"
    """A run holds a claim on it, for one attempt."""
    PUBLISHING = "Publishing"
    """Its patch is accepted, and not yet on the forge."""
    IN_REVIEW = "InReview"
    MERGING = "Merging"
    """The loop has asked the forge to merge it, and has not yet seen the result."""
    BLOCKED = "Blocked"
    DONE = "Done"
    TRIAL = "Trial"
    """An attempt under `--config`, which is booked and leaves the task as it was."""
    AD_HOC = "AdHoc"
    """Work for a command at the terminal. Its record exists only to hold the claim."""


STORED_STATUS: dict[Phase, Status] = {
    Phase.QUEUED: "queued",
    Phase.RUNNING: "working",
    Phase.PUBLISHING: "working",
    Phase.IN_REVIEW: "review",
    Phase.MERGING: "review",
    Phase.BLOCKED: "blocked",
    Phase.DONE: "done",
    Phase.TRIAL: "queued",
    Phase.AD_HOC: "done",
}


class InvalidRecord(RuntimeError):
    """The program tried to store a record that breaks an invariant. This is a bug."""


def phase_of(record: TaskRecord) -> Phase:
    """Every record has a phase, even one that breaks an invariant, so that any stored state opens."""
    if record.claim and record.claim.trial:
        return Phase.AD_HOC if record.status == "done" else Phase.TRIAL
    if record.claim:
        return Phase.RUNNING
    if record.intent:
        return Phase.PUBLISHING
    if record.status == "review" and record.open_pull:
        return Phase.MERGING if record.open_pull.merge_due else Phase.IN_REVIEW
    if record.status in ("review", "blocked"):
        return Phase.BLOCKED
    return Phase.DONE if record.status == "done" else Phase.QUEUED


def is_busy(record: TaskRecord) -> bool:
    """Whether some run has unfinished work on the task."""
    return bool(record.claim or record.intent or record.delivery)


def is_free(record: TaskRecord, run: Run) -> bool:
    """Whether `run` may start something new on the task."""
    return not record.claim and not record.intent and (not record.delivery or record.delivery.run == run)


def is_unstarted(record: TaskRecord) -> bool:
    """Whether its round still waits for a first attempt."""
    return record.status == "queued" and not record.attempts


def is_held_back(record: TaskRecord) -> bool:
    """Whether it is blocked with a patch that was accepted, and then not published."""
    return phase_of(record) is Phase.BLOCKED and bool(record.kept and record.kept.outcome == "accepted")


def violations(record: TaskRecord) -> Iterator[str]:
    """The invariants that the record breaks."""
    phase = phase_of(record)
    if record.status != STORED_STATUS[phase]:
        yield f"its status is {record.status}, and its other fields say {phase}"
    if record.claim and record.intent:
        yield "it has both a claim and a pending publication"
    if record.intent and not record.patch_kept:
        yield "its pending publication has no patch"
    if record.intent and not record.delivery:
        yield "no run is to finish its pending publication"
    if record.pull and record.pull.merge_due and phase is not Phase.MERGING:
        yield "a merge is under way outside review"
    if record.patch_kept and phase is Phase.DONE:
        yield "it is done, and still keeps a patch"


def require_valid(before: State, after: State) -> None:
    """Check a write. It answers only for the violations that it adds, whatever was stored earlier."""
    for task_id, record in after.tasks.items():
        earlier = before.tasks.get(task_id)
        inherited = set(violations(earlier)) if earlier else set()
        if added := [violation for violation in violations(record) if violation not in inherited]:
            raise InvalidRecord(f"{task_id} cannot be stored: {'; '.join(added)}.")
