"""Claim the queued tasks that can start, and say why the others wait."""

from functools import cache

from loopwright.models.reasons import NoteCode, Reason, WaitCode
from loopwright.models.state import Run, State, TaskRecord
from loopwright.policy import budget, levels
from loopwright.stages.context import Context, Rules, RunRequest
from loopwright.stages.transaction import Transaction
from loopwright.tasks import backoff, claims, transitions


def claimed_by(run: Run, state: State) -> list[TaskRecord]:
    return [record for record in state.tasks.values() if record.claim and record.claim.lease.run == run]


def claim_ready(context: Context, request: RunRequest, rules: Rules, transaction: Transaction) -> None:
    config, run_at = rules.config, context.run_at()
    if context.mode.keeps_results:
        transaction.state = backoff.reconsidered(
            transaction.state, rules.digest, lambda task: request.is_by_hand and request.scope.covers(task)
        )
    ready = claims.ready(transaction.state, request.scope, context.run)
    ready = [record for record in ready if not (request.external and record.task.request)]
    jobs_today = cache(lambda: context.forge.jobs_started(run_at.now))

    def obstacle_to(record: TaskRecord) -> Reason[WaitCode] | None:
        # A configuration that is being tried out may be the fix.
        seen = transaction.state if context.mode.keeps_results else transaction.state.replace(troubles=[])
        return claims.obstacle(seen, config, record, run_at.now, request.external)

    obstacles = []
    for position, record in enumerate(ready):
        # An idle tick commits nothing, so the day's jobs are counted when a task is about to start.
        if config.budget.day_minutes is not None and not obstacle_to(record) and (started := jobs_today()):
            transaction.state = budget.with_control_minutes(transaction.state, started, run_at.now)
        if obstacle := obstacle_to(record):
            obstacles.append(obstacle)
            continue
        state, task = transaction.state, record.task
        start = _start_point(context, rules, record)
        if isinstance(start, claims.StartPoint):
            sharers = min(len(ready) - position, config.parallel)
            claim = claims.new_claim(state, config, task, start, run_at, sharers, request.external)
            if context.mode.keeps_results:
                record = transitions.start(record, claim, run_at)
            else:
                record = transitions.start_trial(record, claim)
        else:
            record = transitions.block(record, start, run_at)
            transaction.events.append(f"{task.name}: {start}")
        transaction.state = state.with_record(record)
    transaction.events += [f"Tasks wait, because {obstacle}." for obstacle in dict.fromkeys(obstacles)]
    if not obstacles and (pause := levels.pause_on(transaction.state, "")):
        transaction.events.append(f"Nothing is started or published, because {pause}.")


def _start_point(context: Context, rules: Rules, record: TaskRecord) -> claims.StartPoint | Reason[NoteCode]:
    """Where an attempt would start, or why it cannot."""
    task, mirror = record.task, context.forge.mirror
    base = mirror.tip(task.target) if task.target else rules.commit
    if task.request:
        # Set-up runs on the base, so a review's is never the commit that it judges.
        commit = task.request.commit if task.kind == "reading" else None
        return claims.StartPoint(rules.commit, commit or base or rules.commit)
    if not base:
        return NoteCode.BRANCH_GONE.reason(branch=task.target)
    if task.kind != "change":
        return claims.StartPoint(rules.commit, base)
    tips = mirror.tips(task.branch.partition("/")[0])
    for name in tips:
        if task.branch.startswith(f"{name}/") or name.startswith(f"{task.branch}/"):
            return NoteCode.BRANCH_IN_THE_WAY.reason(other=name, branch=task.branch)
    onto = tips.get(task.branch)
    if task.theirs and not onto:
        return NoteCode.BRANCH_GONE.reason(branch=task.branch)
    if task.goal and record.pull and not record.open_pull and record.pull.commit == onto:
        # This is the branch of the step before, which is deleted when the claim is delivered.
        return claims.StartPoint(rules.commit, base)
    is_known = record.open_pull or task.theirs or (record.pull and record.pull.commit == onto)
    if onto and not is_known:
        return NoteCode.BRANCH_EXISTS.reason(branch=task.branch)
    return claims.StartPoint(rules.commit, base, onto)
