"""Find a proposal, read its diffs, and tell whether its predictions held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.proposals import Lesson, Proposal
from loopwright.errors import LoopError, PatchError
from loopwright.policy import lessons
from loopwright.state.store import STATE_BRANCH, Store, Stored
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git


@dataclass(frozen=True)
class Prediction:
    proposal: str
    cause: str
    verdict: str


def applied_to(store: Store, head: str, file: str) -> str:
    """The tree of `head` with a proposal's diffs. `file` is on the disk, or else on the state branch."""
    content = (
        Path(file).read_bytes()
        if Path(file).is_file()
        else store.file(store.read(), f"proposals/{Path(file).name}")
    )
    if content is None:
        raise LoopError(f"{file} is neither a file nor on {STATE_BRANCH}.", "Name it as STATE.md does.")
    tree, git = head, store.mirror
    try:
        for diff in lessons.diffs_in(content.decode("utf-8-sig", errors="replace")):
            tree = git.apply(tree, diff.encode())
    except PatchError as error:
        fix = "It may be applied already. If not, run `loopwright optimize` for a fresh one."
        raise LoopError(f"{file} does not apply to the default branch: {error}", fix) from None
    changes = changes_between(git, head, tree)
    if not changes:
        raise LoopError(f"{file} changes nothing.", "It may be applied already, or hold no `diff` block.")
    for change in changes:
        if change.oddity or change.status not in "AM" or not lessons.LESSON_PATH.fullmatch(change.path):
            raise LoopError(
                f"{file} changes {change.path}, which no proposal may.", "Make that change by hand."
            )
    return tree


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
