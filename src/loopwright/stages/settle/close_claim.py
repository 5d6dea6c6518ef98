"""Close one claim from whatever its stages left behind."""

from dataclasses import dataclass, replace
from pathlib import Path

from loopwright.errors import LoopError, PatchError
from loopwright.loops.intake import with_actions
from loopwright.models.ledger import LedgerEntry
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.models.reproductions import Reproduction
from loopwright.models.results import Checked, Made
from loopwright.models.state import Claim, TaskRecord
from loopwright.proof.failing_test import objection_to
from loopwright.stages.artifacts import Artifacts
from loopwright.stages.context import Context, Rules
from loopwright.stages.settle.publication import publication_for
from loopwright.stages.settle.responses import responses
from loopwright.stages.transaction import Transaction
from loopwright.tasks import backoff
from loopwright.tasks.booking import as_booked, close_claim
from loopwright.tasks.clearance import decide_on
from loopwright.tasks.outcome import AttemptResults, Judgement, judge, judge_inquiry
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.reproduction import concluded
from loopwright.tasks.review import approved_text
from loopwright.tasks.run_at import RunAt
from loopwright.workspace.task_changes import authored_changes, fetch_start


@dataclass(frozen=True)
class ClosedClaim:
    results: AttemptResults
    patch: bytes
    """The patch. Empty unless there is one that applies to its base."""
    judgement: Judgement
    booked: LedgerEntry
    """The ledger's entry. For a trial, its outcome is not the judgement's."""


def close(
    context: Context,
    today: Rules,
    transaction: Transaction,
    record: TaskRecord,
    claim: Claim,
    artifacts: Path,
    cancelled: bool = False,
) -> ClosedClaim:
    """Validate the artifacts, gate the patch again, judge the attempt, and book it in `transaction`."""
    task, files = record.task, Artifacts(artifacts, record.task.id)
    made, checked = files.result(Made, claim), files.result(Checked, claim)
    # A claim with no results can be closed even when the commits that it names are gone.
    then = context.rules(claim.rules) if made else today
    if checked and (not made or checked.patch_sha256 != made.patch_sha256):
        checked = None
    results, tree = AttemptResults(made, checked), None
    patch = files.patch(made) if made and task.kind in ("change", "review") else None
    if patch:
        fetch_start(context.forge.mirror, claim)
        tree = _applied(context, claim.base, patch)
    if patch and tree:
        changes = authored_changes(context.forge.mirror, task, claim, tree, context.secrets(today.config))
        results = replace(results, files=[name for change in changes for name in change.names])
    if patch and tree and task.kind == "change":
        decisions = [decide_on(record, rules.gate, patch, changes) for rules in (then, today)]
        gate = min(decisions, key=lambda decision: decision.allowed)
        results = replace(results, gate=gate, overtaken=_overtaken(context, today, record, claim, patch))

    has_checker = claim.external or then.config.for_loop(task.loop).agents.checker.engine != "none"
    if task.kind == "reproduce" and made:
        results = replace(results, reproduction=_reproduction(context, then, files, made, checked))
    if task.request or task.kind == "reproduce":
        judgement = judge_inquiry(results, task)
    else:
        judgement = judge(results, has_checker, approved_text(record), wants_patch=task.kind == "change")
    booked, publication = as_booked(judgement, record, cancelled), None
    if booked.outcome == "accepted" and tree:
        publication = publication_for(context, then, record, claim, results, tree, has_checker)
    transaction.state, entry = close_claim(
        transaction.state, record, claim, results, booked, publication, today.config, context.run_at()
    )
    transaction.entries.append(entry)
    if not claim.trial:
        owed = list(responses(transaction.state.tasks[task.id], results, entry))
        transaction.state = with_actions(transaction.state, task.loop, owed, context.run_at())
    kept = transaction.state.tasks[task.id].kept if not claim.trial else None
    if patch and kept and kept.sha256 == entry.patch_sha256:
        transaction.patches[task.id] = patch
    _note_trouble(context, then, transaction, record, claim, results, booked)
    return ClosedClaim(results, patch if patch and tree else b"", judgement, entry)


def _reproduction(
    context: Context, rules: Rules, files: Artifacts, made: Made, checked: Checked | None
) -> Reproduction | None:
    """The result of trying a bug report. Its test is gated here again, like any patch."""
    mirror, patch = context.forge.mirror, files.patch(made) or b""
    mirror.fetch_commit(made.base)
    try:
        objection = objection_to(
            mirror, rules.config, rules.gate, context.secrets(rules.config), made.base, patch
        )
    except PatchError as error:
        objection = str(error)
    found = concluded(made, checked, objection)
    return found.replace(patch=patch.decode()) if found and found.failure else found


def _note_trouble(
    context: Context,
    then: Rules,
    transaction: Transaction,
    record: TaskRecord,
    claim: Claim,
    results: AttemptResults,
    booked: Judgement,
) -> None:
    """Report an error that is not the task's, and make the next try wait."""
    task, made, checked = record.task, results.made, results.checked
    stops = (result.stop for result in (made, checked) if result and result.stop)
    trouble = next((stop for stop in stops if stop.outcome == "trouble"), None)
    if trouble and claim.lease.run.id == context.run.id:
        transaction.errors.append(LoopError(trouble.reason, trouble.fix))
    if not claim.trial and not claim.external:
        attempted = RunAt(claim.lease.run, context.clock())
        if trouble:
            transaction.state = backoff.after_trouble(
                transaction.state, task, trouble, then.digest, attempted
            )
        elif booked.outcome not in ("lost", "cancelled"):
            transaction.state = backoff.after_success(transaction.state, task, attempted)


def _applied(context: Context, commit: str, patch: bytes) -> str | None:
    try:
        return context.forge.mirror.apply(commit, patch)
    except PatchError:
        return None


def _overtaken(
    context: Context, today: Rules, record: TaskRecord, claim: Claim, patch: bytes
) -> Reason[AttemptCode] | None:
    """How the branches have moved so that the patch no longer fits. Ad hoc work is for no branch."""
    mirror, task = context.forge.mirror, record.task
    if phase_of(record) is Phase.AD_HOC:
        return None
    if claim.onto and mirror.tip(task.branch) != claim.onto:
        return AttemptCode.BRANCH_MOVED.reason(branch=task.branch)
    tip = mirror.fetch(task.target) if task.target else today.commit
    if tip != claim.base and not (tip and _applied(context, tip, patch)):
        return AttemptCode.BASE_MOVED.reason()
    return None
