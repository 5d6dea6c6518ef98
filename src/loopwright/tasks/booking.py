"""Close a claim: book its money, and decide what becomes of its task."""

from dataclasses import replace

from loopwright.models.config import Config
from loopwright.models.goals import GoalProgress
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Publication
from loopwright.models.reasons import AttemptCode, NoteCode, SetbackCode
from loopwright.models.replies import Answer
from loopwright.models.results import Made
from loopwright.models.state import Attempt, Claim, KeptPatch, Outcome, State, Step, TaskRecord
from loopwright.policy import budget
from loopwright.tasks import breaker, goals, next_attempt, requests, transitions
from loopwright.tasks.clearance import CLEARABLE
from loopwright.tasks.outcome import AttemptResults, Judgement, charge
from loopwright.tasks.phase import Phase, phase_of
from loopwright.tasks.run_at import RunAt

_REMEMBERED_CHARACTERS = 4000
_SUCCESSES = ("accepted", "answered")
_VERDICTS = (*_SUCCESSES, "failed", "suspect", "rejected", "escalated")


def as_booked(judgement: Judgement, record: TaskRecord, cancelled: bool) -> Judgement:
    """The outcome for the ledger. A trial's success, and any verdict on ad hoc work, is only `tried`."""
    if judgement.outcome == "lost" and cancelled:
        return Judgement.of("cancelled", AttemptCode.CANCELLED.reason())
    only_tried = {Phase.TRIAL: _SUCCESSES, Phase.AD_HOC: _VERDICTS}.get(phase_of(record), ())
    return replace(judgement, outcome="tried") if judgement.outcome in only_tried else judgement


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
    # Steps that gain nothing leave the same output, and have a count of their own.
    is_an_error = judgement.outcome in ("failed", "suspect") and judgement.code is not AttemptCode.NO_GAIN
    attempt = Attempt(
        at=run_at.now,
        outcome=judgement.outcome,
        reason=_ends_of(judgement.reason),
        detail=_ends_of(judgement.detail),
        approach=made.summary[:_REMEMBERED_CHARACTERS] if made else "",
        usd=spent.usd,
        patch_sha256=made.patch_sha256 if made else None,
        failure=breaker.failure_digest(judgement.detail) if is_an_error and judgement.detail else None,
        run_url=claim.lease.run.url,
        failed_checks=[check for check in checked.checks if check.refuses]
        if checked and checked.review
        else [],
    )
    entry = run_at.entry(
        record.task,
        "attempt",
        claim=claim.id,
        round=record.round,
        step=record.step if record.task.kind == "change" and not claim.trial else None,
        outcome=attempt.outcome,
        code=judgement.code,
        reason=attempt.reason,
        detail=attempt.detail[-1000:],
        usd=spent.usd,
        minutes=spent.minutes,
        day=budget.day_of(claim.at),
        shifts=[shift for result in (made, checked) if result for shift in result.shifts],
        harness=made.harness if made else None,
        memories=list(dict.fromkeys(each for result in (made, checked) if result for each in result.memories))
        or None,
        base=claim.base,
        patch_sha256=attempt.patch_sha256,
        verdict=checked.evidence.verdict if checked and checked.evidence else None,
        gate=results.gate.trigger if results.gate else None,
    )
    record, phase = transitions.add_cost(record, spent.usd), phase_of(record)
    if phase is Phase.AD_HOC:
        state = transitions.remove(state, record.task.id)
    elif phase is Phase.TRIAL:
        state = state.with_record(transitions.end_trial(record))
    elif record.task.request:
        state = state.with_record(_after_request(record, attempt, results, run_at))
    else:
        record = _after_attempt(record, attempt, judgement, results, intent, config, run_at)
        is_blocked = phase_of(record) is Phase.BLOCKED
        state = breaker.tally(
            state.with_record(record), record.task.loop, attempt.outcome, is_blocked, run_at.now
        )
    return budget.book(state, record.task.loop, claim.at, spent), entry


def _ends_of(detail: str) -> str:
    quarter = _REMEMBERED_CHARACTERS // 4
    return detail if len(detail) <= 4 * quarter else f"{detail[:quarter]}\n[cut]\n{detail[-3 * quarter :]}"


def _after_request(
    record: TaskRecord, attempt: Attempt, results: AttemptResults, run_at: RunAt
) -> TaskRecord:
    """Only a try that never really ran is repeated. After any other, the person gets a reply."""
    if attempt.outcome in breaker.NOT_THE_TASKS_FAULT:
        return transitions.retry(record, attempt, run_at)
    record = transitions.add_attempt(record, attempt)
    if attempt.outcome == "lost" and len(record.attempts) < breaker.MOST_LOST:
        return transitions.retry(record, attempt, run_at)
    reading = results.made.reading if results.made else None
    return transitions.respond(record, run_at, requests.changes_asked(record.task, reading))


def _after_attempt(
    record: TaskRecord,
    attempt: Attempt,
    judgement: Judgement,
    results: AttemptResults,
    intent: Publication | None,
    config: Config,
    run_at: RunAt,
) -> TaskRecord:
    made, is_counted = results.made, attempt.outcome not in breaker.NOT_THE_TASKS_FAULT
    if is_counted:
        record = transitions.add_attempt(record, attempt)
    record = _with_progress(record, judgement, made)
    if judgement.code is AttemptCode.MEASURED:
        return _after_measuring(record, judgement, config, run_at)
    if attempt.outcome == "answered":
        return _answered(record, results, run_at)
    reason = breaker.reason_to_block(record.attempts, config.attempts) if is_counted and not intent else None
    if judgement.code is AttemptCode.NO_GAIN and record.progress:
        reason = goals.reason_to_stop(record.progress) or reason
    step = next_attempt.next_step(record, attempt.outcome, results)
    if made and (made.design or results.gate):
        record = transitions.keep_design(record, made.design)
    if made and made.patch_sha256 and _is_worth_keeping(record, attempt.outcome, results, step, bool(reason)):
        record = transitions.keep_patch(
            record, KeptPatch(sha256=made.patch_sha256, outcome=attempt.outcome), made.summary, made.wording
        )
    if intent:
        return transitions.accept(record, intent, run_at)
    record = transitions.set_next_step(record, step)
    is_a_later_round = record.open_pull and record.round > record.open_pull.round
    if is_a_later_round and judgement.code in (AttemptCode.GAVE_UP, AttemptCode.NO_CHANGE):
        return transitions.leave_unchanged(record, attempt, run_at)
    if (
        attempt.outcome == "escalated"
        and results.gate
        and results.gate.trigger in CLEARABLE
        and record.task.number
    ):
        reason = NoteCode.NEEDS_CLEARANCE.reason(reason=attempt.reason)
    return transitions.block(record, reason, run_at) if reason else transitions.retry(record, attempt, run_at)


def _with_progress(record: TaskRecord, judgement: Judgement, made: Made | None) -> TaskRecord:
    if not (goal := record.task.goal):
        return record
    progress = record.progress or GoalProgress()
    if made and made.measured:
        progress = goals.after_measuring(progress, goal, made.measured)
    if judgement.code is AttemptCode.NO_GAIN:
        progress = goals.with_setback(progress, SetbackCode.NO_GAIN.reason(reason=judgement.reason))
    return transitions.set_progress(record, progress)


def _after_measuring(record: TaskRecord, judgement: Judgement, config: Config, run_at: RunAt) -> TaskRecord:
    """The base was measured, and no agent worked."""
    progress, loop = record.progress, config.loop(record.task.loop)
    assert progress and progress.latest
    if progress.latest.passes:
        return transitions.rest(record, NoteCode.GOAL_REACHED.reason(measurement=judgement.reason), run_at)
    if reason := goals.reason_to_stop(progress):
        return transitions.block(record, reason, run_at)
    record = transitions.rest(record, NoteCode.GOAL_MEASURED.reason(measurement=judgement.reason), run_at)
    return transitions.next_step(record, run_at) if loop and loop.level >= "L2" else record


def _answered(record: TaskRecord, results: AttemptResults, run_at: RunAt) -> TaskRecord:
    if results.reproduction:
        return transitions.end_reproduction(record, results.reproduction, run_at)
    assert results.made and results.made.answer
    return transitions.answer(record, _with_offered_choices(results.made.answer, record), run_at)


def _is_worth_keeping(
    record: TaskRecord, outcome: Outcome, results: AttemptResults, step: Step, is_blocked: bool
) -> bool:
    if not results.gate or results.gate.trigger == "credential":
        return False
    # The pull request's own branch holds all that such a patch does.
    if outcome == "conflicted" and next_attempt.is_being_refreshed(record):
        return False
    return next_attempt.replaces_kept_patch(record, outcome, step, is_blocked)


def _with_offered_choices(answer: Answer, record: TaskRecord) -> Answer:
    return answer.replace(choices=[choice for choice in answer.choices if choice in record.task.choices])
