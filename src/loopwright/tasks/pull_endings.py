"""What the merge, the closing or the revert of a pull request does to its task and its loop."""

import re
from datetime import timedelta

from loopwright.models.facts import PullView, TaskUpdates
from loopwright.models.goals import GoalProgress
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Pull, RecentMerge
from loopwright.models.reasons import NoteCode, PauseCode
from loopwright.models.state import Pause, State, TaskRecord
from loopwright.tasks import feedback, goals, transitions
from loopwright.tasks.phase import Phase, is_unstarted, phase_of
from loopwright.tasks.run_at import RunAt

REVERT_WATCH = timedelta(days=30)


def end_pull(
    state: State, record: TaskRecord, pull: Pull, updates: TaskUpdates, run_at: RunAt
) -> tuple[State, LedgerEntry]:
    """End a task whose pull request was merged or closed. A closed one is not made again."""
    view, task = updates.pull, record.task
    assert view and view.state != "open"
    merged = view.state == "merged"
    by_loop = merged and view.head == pull.commit and (pull.merge_due or bool(pull.merge_runs))
    is_stopped = record.note_code is NoteCode.STOPPED or bool(feedback.last_stop(updates.remarks))
    record = transitions.mark_read(record, updates.read)
    if merged:
        code = NoteCode.MERGED_BY_LOOP if by_loop else NoteCode.MERGED
        # What was merged is safe to delete, whoever pushed it.
        record = transitions.end_pull(record, "merged", view.head, code.reason(), run_at)
    elif task.approval != pull.approval and is_unstarted(record):
        # Once work on a new approval has begun, the closing is a no to that as well.
        record = transitions.close_earlier_pull(record)
    else:
        record = transitions.end_pull(record, "closed", pull.commit, NoteCode.CLOSED.reason(), run_at)
    state = state.with_record(record)
    if merged and view.merge_commit:
        state = state.replace(landed=[*state.landed, _landed(record, pull, view, run_at, by_loop)])
    comments = [f"{remark.author}: {remark.text}" for remark in updates.remarks if not remark.approves]
    entry = run_at.entry(
        task,
        view.state,
        reason=comments[-1][:1000] if comments and not merged else "",
        commit=view.merge_commit or pull.commit,
        pull=pull.url,
        round=record.round,
        auto=by_loop if merged else None,
        edited=view.head != pull.commit or any(r.round > 1 and not r.by_loop for r in record.remarks),
    )
    if task.goal and phase_of(record) is Phase.DONE and not updates.is_withdrawn:
        progress = record.progress or GoalProgress()
        progress = (
            goals.after_merging(progress, pull) if merged else goals.after_closing(record, pull, entry.reason)
        )
        record = _next_step(transitions.set_progress(record, progress), updates, run_at)
        if reason := NoteCode.GOAL_STOPPED.reason() if is_stopped else goals.reason_to_stop(progress):
            record = transitions.block(record, reason, run_at)
        state = state.with_record(record)
    return state, entry


def _next_step(record: TaskRecord, updates: TaskUpdates, run_at: RunAt) -> TaskRecord:
    """What writers have just said on the issue is about the goal, and not about the step that has ended."""
    said = [
        each
        for each in updates.remarks
        if each.on == "issue" and feedback.asks_for_work(each, is_a_reply=False)
    ]
    return transitions.add_remarks(transitions.next_step(record, run_at), said, "design")


def _landed(record: TaskRecord, pull: Pull, view: PullView, run_at: RunAt, auto: bool) -> RecentMerge:
    task = record.task
    return RecentMerge(
        task=task.id,
        loop=task.loop,
        title=task.title,
        commit=view.merge_commit or pull.commit,
        number=pull.number,
        url=pull.url,
        at=run_at.now,
        auto=auto,
    )


def notice_reverts(state: State, messages: str, run_at: RunAt) -> tuple[State, list[LedgerEntry]]:
    """Find reverts of recent merges in `messages`, the default branch's latest commit messages."""
    commits = re.findall(r"This reverts commit ([0-9a-f]{7,})", messages)
    numbers = re.findall(
        r'(?m)^Reverts [\w./-]*#(\d+)|^Revert ".*\(#(\d+)\)"|from \S+/revert-(\d+)-', messages
    )
    reverted = {int(number) for groups in numbers for number in groups if number}
    entries, kept, pauses = [], [], dict(state.pauses)
    for landed in state.landed:
        if landed.number not in reverted and not landed.commit.startswith(tuple(commits)):
            kept += [landed] if run_at.now - landed.at < REVERT_WATCH else []
            continue
        about = landed.model_dump(include={"task", "loop", "title", "commit", "auto"})
        entries.append(LedgerEntry(at=run_at.now, event="reverted", run=run_at.run, pull=landed.url, **about))
        if landed.auto:
            reason = PauseCode.REVERTED.reason(title=landed.title)
            pauses.setdefault(landed.loop, Pause(at=run_at.now, reason=reason, merging_only=True))
    return state.replace(landed=kept, pauses=pauses), entries


def end_superseded(record: TaskRecord, pull: Pull, fix: str, run_at: RunAt) -> tuple[TaskRecord, LedgerEntry]:
    """End a task whose issue someone else has fixed. Its delivery closes the pull request."""
    note = NoteCode.FIXED_ELSEWHERE.reason(fix=fix)
    entry = run_at.entry(
        record.task, "closed", reason=note, commit=pull.commit, pull=pull.url, round=record.round
    )
    return transitions.end_pull(record, "closed", pull.commit, note, run_at), entry
