"""Close one claim from whatever its stages left behind."""

from dataclasses import replace
from pathlib import Path

from loopwright.errors import LoopError, PatchError
from loopwright.models.results import Checked, Made
from loopwright.models.state import Claim, TaskRecord
from loopwright.policy.gate import decide
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.context import Context, Rules
from loopwright.stages.settle.publication import publication_for
from loopwright.stages.transaction import Transaction
from loopwright.tasks.booking import close_claim
from loopwright.tasks.outcome import AttemptResults, Judgement, judge
from loopwright.tasks.review import approved_text
from loopwright.workspace.task_changes import authored_changes, fetch_start


def close(
    context: Context,
    today: Rules,
    transaction: Transaction,
    record: TaskRecord,
    claim: Claim,
    artifacts: Path,
    cancelled: bool = False,
) -> Judgement:
    task, files = record.task, Artifacts(artifacts, record.task.id)
    made, checked = files.result(Made, claim), files.result(Checked, claim)
    # A claim with no results can be closed even when the commits that it names are gone.
    then = context.rules(claim.rules) if made else today
    if checked and (not made or checked.patch_sha256 != made.patch_sha256):
        checked = None
    results, tree = AttemptResults(made, checked), None
    if made and not made.stop and task.kind == "change" and (patch := files.patch(made)):
        fetch_start(context.forge.mirror, claim)
        if tree := _applied(context, claim.base, patch):
            changes = authored_changes(context.forge.mirror, task, claim, tree, context.secrets(today.config))
            decisions = [decide(rules.gate, "commit", changes) for rules in (then, today)]
            gate = min(decisions, key=lambda decision: decision.allowed)
            results = replace(results, gate=gate, overtaken=_overtaken(context, today, record, claim, patch))
            transaction.patches[task.id] = patch
    has_checker = then.config.agents.checker.engine != "none"
    judgement = judge(results, has_checker, approved_text(record), wants_patch=task.kind == "change")
    intent = None
    if judgement.outcome == "lost" and cancelled:
        judgement = Judgement("cancelled", "The run was cancelled.")
    elif judgement.outcome in ("accepted", "answered") and claim.trial:
        judgement = Judgement("tried", judgement.reason)
    elif judgement.outcome == "accepted" and tree:
        intent = publication_for(context, then, record, claim, results, tree)
    transaction.state, entry = close_claim(
        transaction.state, record, claim, results, judgement, intent, today.config, context.run_at()
    )
    transaction.entries.append(entry)
    if claim.trial:
        transaction.patches.pop(task.id, None)
    stops = (result.stop for result in (made, checked) if result and result.stop)
    if claim.lease.run.id == context.run.id:
        transaction.errors += [
            LoopError(stop.reason, stop.fix) for stop in stops if stop.outcome == "trouble"
        ]
    return judgement


def _applied(context: Context, commit: str, patch: bytes) -> str | None:
    try:
        return context.forge.mirror.apply(commit, patch)
    except PatchError:
        return None


def _overtaken(context: Context, today: Rules, record: TaskRecord, claim: Claim, patch: bytes) -> str | None:
    mirror, task = context.forge.mirror, record.task
    if claim.onto and mirror.tip(task.branch) != claim.onto:
        return f"Someone pushed to `{task.branch}` meanwhile, so the work starts again from there."
    tip = mirror.fetch(task.target) if task.target else today.commit
    if tip != claim.base and not (tip and _applied(context, tip, patch)):
        return "Its base branch moved, and the patch conflicts with it."
    return None
