"""Close a claim: book its money, and decide what becomes of its task."""

from loopwright.documents.config import Config
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.state import Attempt, Claim, Intent, State, TaskRecord
from loopwright.policy import breaker, budget
from loopwright.policy.judgement import Findings, Judgement, charge
from loopwright.policy.lifecycle import Moment

_REMEMBERED_CHARACTERS = 4000


def close_claim(
    state: State,
    record: TaskRecord,
    claim: Claim,
    findings: Findings,
    judgement: Judgement,
    intent: Intent | None,
    config: Config,
    moment: Moment,
) -> tuple[State, LedgerEntry]:
    usd, made, checked = charge(claim, findings), findings.made, findings.checked
    attempt = Attempt(
        at=moment.now,
        outcome=judgement.outcome,
        reason=judgement.reason[:_REMEMBERED_CHARACTERS],
        detail=judgement.detail[-_REMEMBERED_CHARACTERS:],
        approach=made.summary[:_REMEMBERED_CHARACTERS] if made else "",
        usd=usd,
        patch_sha256=made.patch_sha256 if made else None,
        run_url=claim.lease.run.url,
    )
    record = record.but(claim=None, usd=budget.rounded(record.usd + usd))
    if not claim.trial:
        record = _next(record, attempt, intent, config, moment)
    entry = moment.entry(
        record.task,
        "attempt",
        claim=claim.id,
        outcome=attempt.outcome,
        reason=attempt.reason,
        usd=usd,
        day=budget.day_of(claim.at),
        shifts=[shift for result in (made, checked) if result for shift in result.shifts],
        harness=made.harness if made else None,
        base=claim.base,
        patch_sha256=attempt.patch_sha256,
        verdict=checked.evidence.verdict if checked and checked.evidence else None,
        gate=findings.gate.trigger if findings.gate else None,
    )
    return budget.book(state.with_record(record), record.task.loop, claim.at, usd), entry


def _next(
    record: TaskRecord, attempt: Attempt, intent: Intent | None, config: Config, moment: Moment
) -> TaskRecord:
    if attempt.outcome in breaker.LEAVES_NO_MARK:
        return moment.move(record, "queued", attempt.reason)
    record = record.but(attempts=[*record.attempts, attempt])
    if intent:
        return moment.move(record, "working", "Checked, and to be published.", intent=intent, patch_kept=True)
    if reason := breaker.reason_to_block(record.attempts, config.attempts):
        return moment.move(record, "blocked", reason, patch_kept=attempt.outcome == "escalated")
    return moment.move(record, "queued", attempt.reason)
