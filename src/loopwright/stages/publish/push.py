"""Push an accepted patch and open its pull request. This reports what happened, and sets no status."""

from contextlib import suppress

from loopwright.errors import LoopError, PatchError
from loopwright.forge.state_branch import patch_path
from loopwright.loops.builtin.pr_babysitter import is_still_opted_in
from loopwright.models.facts import TaskUpdates
from loopwright.models.forge_actions import AddLabels, ForgeAction, RequestReview
from loopwright.models.pulls import Publication, Pull
from loopwright.models.reasons import NoteCode, Reason
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Task
from loopwright.stages.context import Context, Rules
from loopwright.tasks import consent, feedback
from loopwright.tasks.clearance import CLEARABLE, decide_on
from loopwright.tasks.publishing import NotPushed, Overtaken, Published, PublishResult, PullEnded, Unwanted
from loopwright.tasks.rivals import new_rivals
from loopwright.tasks.waiting import reviewers_of
from loopwright.workspace.task_changes import authored_changes, fetch_start

_CHANGES_A_WORKFLOW = "to create or update workflow"
"""GitHub's words when a token may not push a commit."""


def push_publication(
    context: Context, rules: Rules, record: TaskRecord, publication: Publication
) -> PublishResult:
    """Push the commit and open its pull request. It is safe to repeat after a run has died."""
    forge, task = context.forge, record.task
    tip = forge.mirror.tip(task.branch)
    updates = forge.task_updates([record], rules.commit)[task.id]
    if updates.pull and updates.pull.state != "open":
        return PullEnded(updates.pull.state)
    if updates.is_withdrawn and not record.open_pull and not tip:
        return Unwanted()
    is_pushed = tip == publication.commit or (
        tip not in (None, publication.onto) and forge.mirror.holds(task.branch, publication.commit)
    )
    if task.theirs and not is_pushed and not is_still_opted_in(forge.facts, task.theirs):
        return Unwanted()
    is_to_push = not is_pushed and tip == publication.onto
    if is_to_push and (objection := _objection(record, updates)):
        return objection
    refusal = _gate_refusal(context, rules, record, publication) if is_to_push else None
    if reason := refusal or _lost_base(context, record):
        return NotPushed(reason)
    try:
        if is_to_push:
            is_pushed = forge.push_work(task.branch, _rebuilt(context, task.id, publication), tip)
    except LoopError as error:
        if _CHANGES_A_WORKFLOW not in error.cause:
            raise
        return NotPushed(_workflow_refusal(context, task, publication))
    if not is_pushed:
        return NotPushed(NoteCode.BRANCH_CHANGED.reason(branch=task.branch))
    return Published(_open(context, rules, record, publication, updates))


def _objection(record: TaskRecord, updates: TaskUpdates) -> NotPushed | Overtaken | None:
    """What people have done, while the patch was made, that holds it back."""
    if stop := feedback.last_stop(updates.remarks):
        return NotPushed(NoteCode.STOPPED.reason(author=stop.author))
    rivals = new_rivals(record, updates.rivals)
    return Overtaken(rivals) if rivals else None


def _open(
    context: Context, rules: Rules, record: TaskRecord, publication: Publication, updates: TaskUpdates
) -> Pull:
    pull = context.forge.open_pull(record, publication)
    if record.open_pull:
        return pull
    if pull.number and not record.task.theirs:
        _introduce(context, rules, record.task, pull.number)
    earlier = consent.said_before_publication(record, updates.statements)
    return pull.replace(account=pull.account.replace(settled=earlier))


def _introduce(context: Context, rules: Rules, task: Task, number: int) -> None:
    """Label a new pull request and ask for reviews. GitHub refuses some reviewers, such as its own author."""
    labels = tuple(rules.config.pull_requests.labels)
    actions: list[ForgeAction] = [RequestReview(number, name) for name in reviewers_of(rules.config, task)]
    for action in [AddLabels(number, labels), *actions] if labels else actions:
        try:
            context.forge.perform(action)
        except LoopError as error:
            if error.is_transient:
                raise
            context.say(f"{task.name}: {error.cause}")


def _lost_base(context: Context, record: TaskRecord) -> Reason[NoteCode] | None:
    """Why nothing can be opened, if the base branch is gone. GitHub would refuse at every tick."""
    task = record.task
    if task.target and not (task.theirs or record.open_pull or context.forge.mirror.tip(task.target)):
        return NoteCode.BRANCH_GONE.reason(branch=task.target)
    return None


def _gate_refusal(
    context: Context, rules: Rules, record: TaskRecord, publication: Publication
) -> Reason[NoteCode] | None:
    """Gate the patch again. It can wait for days, and a pause is just when people tighten the gate."""
    task = record.task
    mirror, commit = context.forge.mirror, _rebuilt(context, task.id, publication)
    fetch_start(mirror, publication)
    changes = authored_changes(mirror, task, publication, commit, context.secrets(rules.config))
    decision = decide_on(record, rules.gate, mirror.diff(publication.base, commit), changes)
    if decision.trigger in CLEARABLE and task.number:
        return NoteCode.NEEDS_CLEARANCE.reason(reason=NoteCode.GATE_TIGHTENED.reason(refusal=decision.reason))
    return None if decision.allowed else NoteCode.GATE_TIGHTENED.reason(refusal=decision.reason)


def _workflow_refusal(context: Context, task: Task, publication: Publication) -> Reason[NoteCode]:
    """Why GitHub refused a push for a workflow. No patch touches one, but an older base's count."""
    forge = context.forge
    has_base_moved = forge.mirror.tip(task.target or forge.default_branch()) != publication.base
    return NoteCode.WORKFLOW_CHANGED.reason() if has_base_moved else NoteCode.WORKFLOW_REFUSED.reason()


def _rebuilt(context: Context, task_id: str, publication: Publication) -> str:
    """The commit to publish, which may have been made on a runner that is gone."""
    mirror, path = context.forge.mirror, patch_path(task_id)
    if not mirror.has(publication.commit):
        for commit in (publication.base, *publication.parents):
            mirror.fetch_commit(commit)
        tree = None
        with suppress(PatchError):
            tree = mirror.apply(publication.base, context.store.file(context.store.read(), path) or b"")
        if (
            not tree
            or mirror.commit(tree, publication.parents, publication.message, publication.at)
            != publication.commit
        ):
            raise LoopError(
                f"{path} is not the patch that was checked.", "Revert the commit that changed it."
            )
    return publication.commit
