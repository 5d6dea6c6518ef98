"""A person looks at one task's work: its evidence, questions about it, and feedback on it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from loopwright.errors import LoopError
from loopwright.forge.state_branch import patch_path
from loopwright.models.facts import PullView
from loopwright.models.pulls import Pull
from loopwright.models.reasons import NoteCode
from loopwright.models.replies import Answer
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark
from loopwright.operations.preview import preview, record_named
from loopwright.operations.review_pull import details_of, pull_named
from loopwright.operations.status import task_line
from loopwright.render.review_details import ReviewDetails, evidence, readable_diff
from loopwright.stages.context import Context
from loopwright.tasks import feedback
from loopwright.tasks.commands import verb_of
from loopwright.tasks.phase import is_free
from loopwright.tasks.review import approved_text
from loopwright.text.console import cut


def review_details(context: Context, typed: str, flags: str) -> ReviewDetails:
    rules, stored, mirror = context.rules(), context.store.read(), context.forge.mirror
    transaction = preview(context, rules, stored.state)
    if transaction.errors:
        raise transaction.errors[0]
    if theirs := pull_named(context, transaction.state, typed):
        return details_of(context, theirs, flags)
    record = record_named(transaction.state, typed, context.forge.is_local)
    turn = task_line(context, transaction.state, rules.config, record, flags)
    is_unpublished = record.patch_kept and record.status != "review"
    if is_unpublished and (patch := context.store.file(stored, patch_path(record.task.id))):
        warning = f"this patch is not published. To take it: {context.apply_command(record.task.id)}"
        return ReviewDetails(record, turn, [warning], "", patch.decode(errors="replace"), "kept-patch")
    if not (pull := record.open_pull):
        return ReviewDetails(record, turn, [], "", "", None)
    view = context.forge.task_updates([record], rules.commit)[record.task.id].pull
    assert view
    for commit in (pull.base, pull.commit):
        mirror.fetch_commit(commit)
    diff = mirror.diff(pull.base, pull.commit).decode(errors="replace")
    return ReviewDetails(
        record, turn, list(_warnings(pull, view)), context.forge.description(pull, view), diff, "pull"
    )


def _warnings(pull: Pull, view: PullView) -> Iterator[str]:
    if view.head != pull.commit:
        yield f"its head is now {view.head[:12]}. The evidence and the diff are of {pull.commit[:12]}"
    if view.conflicted:
        yield f"it conflicts with {view.base_branch}"
    for check in view.checks:
        if check.state not in ("passed", "skipped"):
            yield f"the check `{check.name}` has not passed ({check.state})"


def ask_about(
    context: Context, details: ReviewDetails, question: str, earlier: Sequence[tuple[str, str]] = ()
) -> str:
    """Have a model answer a question. `earlier` are the questions and answers so far. None is stored."""
    from loopwright.stages.submit import ad_hoc_task, ask

    record = details.record
    head = record.pull.commit if record.pull and details.diff_of == "pull" else None
    parts = [
        question,
        *(f"Asked earlier: {asked}\nYour answer: {cut(answer, 2000)}" for asked, answer in earlier[-3:]),
        f"Your checkout is {'the pull request, with' if head else 'the default branch, without'} the diff.",
        f"## The task\n\n{cut(approved_text(record), 10_000)}",
        f"## The evidence\n\n{cut(evidence(details), 10_000)}",
        f"## The diff\n\n{cut(readable_diff(details.diff), 50_000) or 'There is none.'}",
    ]
    task = ad_hoc_task("review", f"Answer a question about {record.task.name}")
    shown = {"task": task.replace(title="The maintainer asks:", body="\n\n".join(parts))}
    replies: list[Answer] = []
    if stop := ask(context, task, Answer, replies.append, shown, instructions="explainer", base=head):
        raise LoopError(f"There is no answer. {stop.reason}", "Ask a narrower question.")
    return context.secrets(context.rules().config).redact(replies[0].answer)


def give_feedback(context: Context, record: TaskRecord, on: Literal["issue", "pull"], text: str) -> str:
    """Post feedback, and say what will come of it by reading it back as the next tick will."""
    if record.task.request:
        raise LoopError(f"{record.task.name} is not the loop's pull request.", "Comment on it on GitHub.")
    if record.status == "done":
        raise LoopError(f"{record.task.name} has ended. {record.note}", "File anew: `loopwright issue`.")
    forge, task_id = context.forge, record.task.id
    # As a command it needs no reading, and counts under `commands_only`.
    typed = Remark(id="", on=on, author="", text=text)
    if feedback.has_content(typed) and not verb_of(typed):
        text = f"/loopwright {'redesign' if on == 'issue' else 'revise'}\n\n{text}"
    forge.post_feedback(record, on, text)
    if not is_free(record, context.run):
        return "Posted. It is read when the work in flight ends."
    updates = forge.task_updates([record], context.rules().commit)[task_id]
    after = feedback.read_comments(record, updates, context.run_at())
    if after.note_code is NoteCode.OUT_OF_ROUNDS and after.remarks != record.remarks:
        return f"Posted. {after.note}"
    if after.remarks == record.remarks:
        return "Posted. It starts no work: it asks for nothing, or the token is not a writer's own."
    step = "goes back to the designer" if after.step == "design" else "carries on from the present branch"
    return f"Posted. The next run {step}."
