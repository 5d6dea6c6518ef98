"""Close a claim: book its money, and decide what becomes of its task."""

from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Publication
from loopwright.models.state import Attempt, Claim, State, TaskRecord
from loopwright.policy import budget
from loopwright.tasks import breaker
from loopwright.tasks.lifecycle import RunAt
from loopwright.tasks.outcome import AttemptResults, Judgement, charge

_REMEMBERED_CHARACTERS = 4000


def close_claim(
    state: State,
    record: TaskRecord,
    claim: Claim,
    results: AttemptResults,
    judgement: Judgement,
    intent: Publication | None,
    config: Config,
    run_at: RunAt,
) -> tuple[State, LedgerEntry]:
    spent, made, checked = charge(claim, results), results.made, results.checked
    is_an_error = judgement.outcome in ("failed", "suspect")
    attempt = Attempt(
        at=run_at.now,
        outcome=judgement.outcome,
        reason=judgement.reason[:_REMEMBERED_CHARACTERS],
        detail=_ends_of(judgement.detail),
        approach=made.summary[:_REMEMBERED_CHARACTERS] if made else "",
        usd=spent.usd,
        patch_sha256=made.patch_sha256 if made else None,
        failure=breaker.failure_digest(judgement.detail) if is_an_error and judgement.detail else None,
        run_url=claim.lease.run.url,
    )
    entry = run_at.entry(
        record.task,
        "attempt",
        claim=claim.id,
        round=record.round,
        step=record.step if record.task.kind == "change" and not claim.trial else None,
        outcome=attempt.outcome,
        reason=attempt.reason,
        detail=attempt.detail[-1000:],
        usd=spent.usd,
        minutes=spent.minutes,
        day=budget.day_of(claim.at),
        shifts=[shift for result in (made, checked) if result for shift in result.shifts],
        harness=made.harness if made else None,
        base=claim.base,
        patch_sha256=attempt.patch_sha256,
        verdict=checked.evidence.verdict if checked and checked.evidence else None,
        gate=results.gate.trigger if results.gate else None,
    )
    record = record.replace(claim=None, usd=budget.rounded(record.usd + spent.usd))
    if not claim.trial:
        record = _next(record, attempt, results, intent, config, run_at)
        state = breaker.tally(
            state, record.task.loop, attempt.outcome, record.status == "blocked", run_at.now
        )
    state = (
        state.without(record.task.id)
        if record.status == "done" and claim.trial
        else state.with_record(record)
    )
    return budget.book(state, record.task.loop, claim.at, spent), entry


def _ends_of(detail: str) -> str:
    quarter = _REMEMBERED_CHARACTERS // 4
    return detail if len(detail) <= 4 * quarter else f"{detail[:quarter]}\n[cut]\n{detail[-3 * quarter :]}"


def _is_being_refreshed(record: TaskRecord) -> bool:
    """That asks nothing of the maker, however often the branch moves meanwhile."""
    return record.step == "reprove" and bool(record.open_pull) and not record.patch_kept


def _next(
    record: TaskRecord,
    attempt: Attempt,
    results: AttemptResults,
    intent: Publication | None,
    config: Config,
    run_at: RunAt,
) -> TaskRecord:
    made, outcome = results.made, attempt.outcome
    if made and results.gate:
        record = record.replace(design=made.design, summary=made.summary)
    if outcome not in breaker.LEAVES_NO_MARK:
        record = record.replace(attempts=[*record.attempts, attempt])
    if outcome == "answered" and made and made.answer:
        choices = [choice for choice in made.answer.choices if choice in record.task.choices]
        return run_at.move(record, "done", "Answered.", answer=made.answer.replace(choices=choices))
    if intent:
        return run_at.move(record, "working", "Checked, and to be published.", intent=intent, patch_kept=True)
    if outcome in ("lost", *breaker.LEAVES_NO_MARK):
        # A patch that is paid for and only lacks its check is proven again, not made again.
        record = record.replace(step="reprove", patch_kept=True) if results.gate else record
    elif outcome != "conflicted" or not _is_being_refreshed(record):
        step = "rework" if record.open_pull and record.step != "design" else "design"
        record = record.replace(step=step, patch_kept=outcome in ("escalated", "conflicted"))
    if outcome not in breaker.LEAVES_NO_MARK and (
        reason := breaker.reason_to_block(record.attempts, config.attempts)
    ):
        return run_at.move(record, "blocked", reason)
    return run_at.move(record, "queued", attempt.reason)
