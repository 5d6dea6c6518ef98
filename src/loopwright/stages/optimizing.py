"""The optimize loop's work, done at once from the terminal."""

from loopwright.agents.harness import Harness
from loopwright.documents.proposals import Lesson
from loopwright.documents.replies import Answer
from loopwright.loops import optimize as loop
from loopwright.policy.lessons import lesson_from
from loopwright.stages.context import Context
from loopwright.stages.errand import errand, errand_task
from loopwright.state.store import Update, replacing


def optimize(context: Context) -> dict[str, bytes] | None:
    """The files that were written to the state branch. None when there is too little to go on."""
    mirror, head = context.forge.mirror, context.rules().commit
    if not (patterns := loop.recent_patterns(context.store, context.clock())):
        return None
    learned: list[Lesson] = []
    try:
        for pattern in patterns:
            asked = loop.question(Harness(mirror, head), pattern)
            task = errand_task(loop.NAME, asked.title, asked.body).replace(choices=asked.choices)
            with errand(context, task) as job, job.reading_room() as checkout:
                answer = job.play("reporter", Answer, checkout, job.claim.usd)
                learned += filter(None, [lesson_from(pattern, answer)])
    finally:
        # What is paid for is kept, even if the budget ends before the last question.
        if files := loop.proposal_files(mirror, head, patterns, learned, context.clock()):
            edits = replacing(files)
            context.store.update(lambda stored: Update(stored.state, "Propose", context.clock(), edits=edits))
    return files
