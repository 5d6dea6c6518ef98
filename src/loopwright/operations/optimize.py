"""The optimize loop's work, done at once from the terminal."""

from functools import partial
from pathlib import Path

from loopwright.agents.harness import Harness
from loopwright.analysis import lessons
from loopwright.analysis.lessons import FailurePattern, lesson_from
from loopwright.errors import LoopError, PatchError
from loopwright.forge.state_branch import STATE_BRANCH, StateUpdate, Store, replacing
from loopwright.loops.builtin import optimize as loop
from loopwright.models.proposals import Lesson
from loopwright.models.replies import Answer
from loopwright.stages.context import Context
from loopwright.stages.submit import ad_hoc_task, ask
from loopwright.workspace.changes import changes_between


def optimize(context: Context) -> dict[str, bytes] | None:
    """The files that were written to the state branch. None when there is too little to go on."""
    mirror, head = context.forge.mirror, context.rules().commit
    if not (patterns := loop.recent_patterns(context.store, context.clock())):
        return None
    learned: list[Lesson] = []

    def learn(pattern: FailurePattern, answer: Answer) -> None:
        if lesson := lesson_from(pattern, answer):
            learned.append(lesson)

    try:
        for pattern in patterns:
            asked = loop.question(Harness(mirror, head), pattern)
            task = ad_hoc_task(loop.NAME, asked.title, asked.body).replace(choices=asked.choices)
            ask(context, task, Answer, partial(learn, pattern))
    finally:
        # What is paid for is kept, even if the budget ends before the last question.
        if files := loop.proposal_files(mirror, head, patterns, learned, context.clock()):
            edits = replacing(files)
            context.store.update(
                lambda stored: StateUpdate(stored.state, "Propose", context.clock(), edits=edits)
            )
    return files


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
        if change.special_kind or change.status not in "AM" or not lessons.LESSON_PATH.fullmatch(change.path):
            raise LoopError(
                f"{file} changes {change.path}, which no proposal may.", "Make that change by hand."
            )
    return tree
