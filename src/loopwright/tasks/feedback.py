"""What people's remarks, and the end of a pull request, do to a task."""

import re
from collections.abc import Sequence
from datetime import timedelta

from loopwright.models.facts import PullView, TaskUpdates, Ticket
from loopwright.models.ledger import LedgerEntry
from loopwright.models.pulls import Pull, RecentMerge
from loopwright.models.state import Pause, State, TaskRecord
from loopwright.models.tasks import Remark
from loopwright.tasks.lifecycle import RunAt, admits, is_unstarted, next_round

MOST_LOOP_ROUNDS = 2
MOST_ROUNDS = 10
"""For one approval. A program that comments on each push with a person's token looks like a person."""
MOST_REMARKS = 40
REVERT_WATCH = timedelta(days=30)
_PLEASANTRIES = re.compile(
    r"(?:\b(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:this|that|(?:the|your) (?:quick )?\w+))?|thx|ty|cheers|lgtm|sgtm|ship it|approved?"
    r"|(?:(?:this|that|it|all) )?(?:looks|sounds|is|works)(?: (?:good|great|fine|right|perfect|now))?"
    r"(?: (?:to|for) me)?|(?:very )?(?:nice|great|good|perfect|awesome|excellent)"
    r"(?: (?:work|job|catch|one|fix))?"
    r"|well done|merging(?: now)?|will merge|ok|okay)\b|\+1|:[\w+]+:|@[\w-]+)"
)
_DISPLEASURE = re.compile("[?👎❌]|:-1:|:x:|:thumbsdown:")
_ASSENT = re.compile(r"\b(?:ok|okay|sgtm|sounds (?:good|great|fine|right))\b")
_TO_A_PERSON = re.compile(r"(?:cc:? |/cc )?@(?!loopwright\b|github-actions\b)[\w-]+")
_HOLD = re.compile(
    r"(?:please )?(?:\b(?:(?:do|should|must)(?: not|n['\u2019]?t)(?: be)?|never|before(?: you| we)?|wait to)"
    r" (?:auto-?)?merg(?:e|ed|ing)|\bhold (?:off|this)|\bon hold|(?<!\S)/hold|^hold)\b"
    r"(?:,? (?:this|it|yet|for now|please)\b)*"
)


def asks_for_work(remark: Remark, is_a_reply: bool) -> bool:
    """Thanks, a hold and a word to another person do not. An "OK" to the loop's question does."""
    words = _own_words(remark)
    if remark.approves or _TO_A_PERSON.match(words):
        return False
    return bool(is_a_reply and _ASSENT.search(words)) or _says_something(_HOLD.sub("", words))


def _holds(remark: Remark, has_a_pull: bool) -> bool:
    """People who talk a pull request over between themselves have not finished with it."""
    words = _own_words(remark)
    return bool(_HOLD.search(words) or (has_a_pull and _TO_A_PERSON.match(words) and _says_something(words)))


def _own_words(remark: Remark) -> str:
    return re.sub(r"(?m)^\s*>.*", "", remark.text).strip().casefold()


def _says_something(words: str) -> bool:
    return bool(re.search(r"\w", _PLEASANTRIES.sub("", words)) or _DISPLEASURE.search(words))


def is_out_of_rounds(record: TaskRecord) -> bool:
    return record.round - record.first_round + 1 >= MOST_ROUNDS


def is_relabelled_in_vain(record: TaskRecord | None, ticket: Ticket) -> bool:
    """New text was labelled while the task waits or runs, when a label cannot be told from the loop's own."""
    if not (record and ticket.number and ticket.approval) or admits(record, ticket.approval):
        return False
    return ticket.approval != record.task.approval and ticket.body != record.task.body


def read_comments(record: TaskRecord, updates: TaskUpdates, run_at: RunAt) -> TaskRecord:
    holders = (remark.author for remark in updates.remarks if _holds(remark, bool(record.open_pull)))
    record = record.replace(heard=[*record.heard, *updates.read], held_by=next(holders, record.held_by))
    asking = [remark for remark in updates.remarks if asks_for_work(remark, record.status == "blocked")]
    if asking and updates.body is not None:
        record = record.replace(task=record.task.replace(body=updates.body))
    return requeue(record, asking, run_at)


def add_automatic_feedback(record: TaskRecord, remark: Remark, run_at: RunAt) -> TaskRecord:
    """A loop's remark on our own pull request. Loops cannot keep a task going between them."""
    by_people = [each.round for each in record.remarks if not each.by_loop]
    in_a_row = {
        each.round for each in record.remarks if each.by_loop and each.round > max(by_people, default=0)
    }
    if record.status != "review" or remark.id in record.heard or len(in_a_row) >= MOST_LOOP_ROUNDS:
        return record
    return requeue(record.replace(heard=[*record.heard, remark.id]), [remark.replace(by_loop=True)], run_at)


def requeue(record: TaskRecord, remarks: Sequence[Remark], run_at: RunAt) -> TaskRecord:
    if not remarks:
        return record
    awaits_design = record.status == "queued" and record.step == "design"
    redesign = awaits_design or not record.open_pull or any(remark.on == "issue" for remark in remarks)
    if not is_unstarted(record) and is_out_of_rounds(record):
        number = record.round + 1
        record = run_at.move(
            record, "blocked", f"It has had {MOST_ROUNDS} rounds, so comments start no more."
        )
    else:
        record = next_round(record, run_at, f"Taking up what {remarks[-1].author} wrote.")
        number = record.round
    all_remarks = [*record.remarks, *(remark.replace(round=number) for remark in remarks)]
    return record.replace(step="design" if redesign else "rework", remarks=all_remarks[-MOST_REMARKS:])


def end_pull(
    state: State, record: TaskRecord, pull: Pull, updates: TaskUpdates, run_at: RunAt
) -> tuple[State, LedgerEntry]:
    """Merged by anyone, the task is done. Closed unmerged is a no, and it is not made again."""
    view, task = updates.pull, record.task
    assert view and view.state != "open"
    merged, auto = view.state == "merged", view.state == "merged" and pull.merge_due
    said = [f"{remark.author}: {remark.text}" for remark in updates.remarks if not remark.approves]
    reason = said[-1][:1000] if said and not merged else ""
    note = (
        f"Merged{' by the loop' * auto}."
        if merged
        else "Its pull request was closed, so it is not made again."
    )
    # What was merged is safe to delete, whoever pushed it.
    ended = pull.replace(
        state=view.state, commit=view.head if merged else pull.commit, missing=[], merge_due=False
    )
    heard = [*record.heard, *updates.read]
    record = record.replace(pull=ended, heard=heard, intent=None, patch_kept=False)
    # Once work on a new approval has begun, the closing is a no to that as well.
    is_asked_anew = not merged and task.approval != pull.approval and is_unstarted(record)
    state = state.with_record(record if is_asked_anew else run_at.move(record, "done", note))
    if merged and view.merge_commit:
        state = state.replace(landed=[*state.landed, _landed(record, pull, view, run_at, auto)])
    entry = run_at.entry(
        task,
        view.state,
        reason=reason,
        commit=view.merge_commit or pull.commit,
        pull=pull.url,
        round=record.round,
        auto=auto if merged else None,
        edited=view.head != pull.commit or any(r.round > 1 and not r.by_loop for r in record.remarks),
    )
    return state, entry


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
    """`messages` are those of the default branch's recent commits, as git and GitHub word a revert."""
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
            reason = f"A change that it merged was reverted: {landed.title}."
            pauses.setdefault(landed.loop, Pause(at=run_at.now, reason=reason, merging_only=True))
    return state.replace(landed=kept, pauses=pauses), entries
