"""What can come of publishing a patch, and what each result does to the task."""

from dataclasses import dataclass

from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Pull, PullState
from loopwright.models.reasons import NoteCode, Reason
from loopwright.models.state import TaskRecord
from loopwright.tasks import transitions
from loopwright.tasks.run_at import RunAt


@dataclass(frozen=True)
class Published:
    pull: Pull


@dataclass(frozen=True)
class PullEnded:
    """The pull request was merged or closed while the patch was being made."""

    state: PullState


@dataclass(frozen=True)
class Unwanted:
    """The issue was closed, or the pull request's author opted out, while the patch was being made."""


@dataclass(frozen=True)
class NotPushed:
    """The commit cannot go on its branch."""

    reason: Reason[NoteCode]


@dataclass(frozen=True)
class Overtaken:
    """Other people have taken up the issue meanwhile."""

    rivals: list[str]


PublishResult = Published | Overtaken | PullEnded | Unwanted | NotPushed


def after_publishing(
    record: TaskRecord, result: PublishResult, run_at: RunAt
) -> tuple[TaskRecord, list[LedgerEntry]]:
    match result:
        case Published(pull):
            entry = run_at.entry(
                record.task,
                "published",
                round=record.round,
                commit=pull.commit,
                pull=pull.url,
                base=pull.base,
                verdict=pull.account.verdict,
            )
            if record.task.theirs:
                return transitions.add_commit(record, run_at), [entry]
            return transitions.publish(record, pull, run_at), [entry]
        case PullEnded(state):
            return transitions.drop_publication(record, state, run_at), []
        case Unwanted():
            return transitions.withdraw(record, run_at), []
        case Overtaken(rivals):
            return transitions.stand_down(record, rivals, run_at), []
        case NotPushed(reason):
            if reason.code is NoteCode.WORKFLOW_CHANGED:
                return transitions.reprove(record, reason, run_at), []
            return transitions.block(record, reason, run_at), []
