"""Tell whether the predictions of past proposals held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopwright.analysis import lessons
from loopwright.errors import LoopError
from loopwright.forge.state_branch import STATE_BRANCH, Store, Stored
from loopwright.models.ledger import LedgerEntry
from loopwright.models.proposals import Lesson, Proposal
from loopwright.workspace.git import Git


@dataclass(frozen=True)
class Prediction:
    proposal: str
    cause: str
    verdict: str


def predictions(store: Store, stored: Stored, entries: Sequence[LedgerEntry]) -> Iterator[Prediction]:
    for path in store.mirror.names(stored.commit, "proposals/") if stored.commit else ():
        if not path.endswith(".json"):
            continue
        try:
            proposal = Proposal.model_validate_json(store.file(stored, path) or b"")
        except ValueError:
            raise LoopError(f"{path} on {STATE_BRANCH} cannot be read.", "Revert the edit to it.") from None
        later = [entry for entry in entries if entry.at >= proposal.at]
        for lesson in proposal.lessons:
            verdict = lessons.verdict_on(lesson, proposal.attempts, _under(store.mirror, lesson, later))
            yield Prediction(Path(path).stem, lesson.cause, verdict)


def _under(git: Git, lesson: Lesson, entries: Sequence[LedgerEntry]) -> list[LedgerEntry]:
    """What became of the attempts whose prompts held the lesson."""
    bases = {entry.harness: entry.base for entry in entries if entry.harness and entry.base}

    @cache
    def holds_it(harness: str) -> bool:
        return (git.read(bases[harness], lesson.path) or b"").split() == lesson.text.encode().split()

    taught: dict[str, bool] = {}
    kept = []
    for entry in entries:
        if entry.harness in bases:
            taught[entry.task] = holds_it(entry.harness)
        kept += [entry] if taught.get(entry.task) else []
    return kept
