"""What people's remarks, and the end of a pull request, do to a task."""

import re
from collections.abc import Sequence
from datetime import timedelta

from loopwright.documents.facts import News, PullView
from loopwright.documents.ledger import LedgerEntry
from loopwright.documents.pulls import Landed, Pull
from loopwright.documents.state import Pause, State, TaskRecord
from loopwright.documents.tasks import Remark
from loopwright.policy.lifecycle import Moment, next_round

MOST_LOOP_ROUNDS = 2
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


def asks_for_work(remark: Remark, is_a_reply: bool) -> bool:
    """A thank-you does not, nor does a word to another person. A reply to the loop's question always does."""
    own_words = re.sub(r"(?m)^\s*>.*", "", remark.text).strip().casefold()
    if re.match(r"(?:cc:? |/cc )?@(?!loopwright\b|github-actions\b)[\w-]+", own_words):
        return False
    if is_a_reply and own_words in ("ok", "okay"):
        return True
    return bool(re.search(r"\w", _PLEASANTRIES.sub("", own_words)) or _DISPLEASURE.search(own_words))


def hear(record: TaskRecord, news: News, moment: Moment) -> TaskRecord:
    record = record.but(heard=[*record.heard, *news.read])
    asking = [remark for remark in news.remarks if asks_for_work(remark, record.status == "blocked")]
    if asking and news.body is not None:
        record = record.but(task=record.task.but(body=news.body))
    return steer(record, asking, moment)


def nudge(record: TaskRecord, remark: Remark, moment: Moment) -> TaskRecord:
    """A loop's remark on our own pull request. Loops cannot keep a task going between them."""
    by_people = [each.round for each in record.remarks if not each.by_loop]
    in_a_row = {
        each.round for each in record.remarks if each.by_loop and each.round > max(by_people, default=0)
    }
    if record.status != "review" or remark.id in record.heard or len(in_a_row) >= MOST_LOOP_ROUNDS:
        return record
    return steer(record.but(heard=[*record.heard, remark.id]), [remark.but(by_loop=True)], moment)


def steer(record: TaskRecord, remarks: Sequence[Remark], moment: Moment) -> TaskRecord:
    if not remarks:
        return record
    awaits_design = record.status == "queued" and record.step == "design"
    redesign = awaits_design or not record.open_pull or any(remark.on == "issue" for remark in remarks)
    record = next_round(record, moment, f"Taking up what {remarks[-1].author} wrote.")
    all_remarks = [*record.remarks, *(remark.but(round=record.round) for remark in remarks)]
    return record.but(step="design" if redesign else "rework", remarks=all_remarks[-MOST_REMARKS:])


def end_pull(
    state: State, record: TaskRecord, pull: Pull, news: News, moment: Moment
) -> tuple[State, LedgerEntry]:
    """Merged by anyone, the task is done. Closed unmerged is a no, and it is not made again."""
    view, task = news.pull, record.task
    assert view and view.state != "open"
    merged, auto = view.state == "merged", view.state == "merged" and pull.merge_due
    reason = (
        "" if merged or not news.remarks else f"{news.remarks[-1].author}: {news.remarks[-1].text}"[:1000]
    )
    note = (
        f"Merged{' by the loop' * auto}."
        if merged
        else "Its pull request was closed, so it is not made again."
    )
    # What was merged is safe to delete, whoever pushed it.
    ended = pull.but(
        state=view.state, commit=view.head if merged else pull.commit, missing=[], merge_due=False
    )
    heard = [*record.heard, *news.read]
    record = record.but(pull=ended, heard=heard, intent=None, patch_kept=False)
    is_asked_anew = not merged and task.approval != pull.approval
    state = state.with_record(record if is_asked_anew else moment.move(record, "done", note))
    if merged and view.merge_commit:
        state = state.but(landed=[*state.landed, _landed(record, pull, view, moment, auto)])
    entry = moment.entry(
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


def _landed(record: TaskRecord, pull: Pull, view: PullView, moment: Moment, auto: bool) -> Landed:
    task = record.task
    return Landed(
        task=task.id,
        loop=task.loop,
        title=task.title,
        commit=view.merge_commit or pull.commit,
        number=pull.number,
        url=pull.url,
        at=moment.now,
        auto=auto,
    )


def notice_reverts(state: State, messages: str, moment: Moment) -> tuple[State, list[LedgerEntry]]:
    """`messages` are those of the default branch's recent commits, as git and GitHub word a revert."""
    commits = re.findall(r"This reverts commit ([0-9a-f]{7,})", messages)
    numbers = re.findall(
        r'(?m)^Reverts [\w./-]*#(\d+)|^Revert ".*\(#(\d+)\)"|from \S+/revert-(\d+)-', messages
    )
    reverted = {int(number) for groups in numbers for number in groups if number}
    entries, kept, pauses = [], [], dict(state.pauses)
    for landed in state.landed:
        if landed.number not in reverted and not landed.commit.startswith(tuple(commits)):
            kept += [landed] if moment.now - landed.at < REVERT_WATCH else []
            continue
        about = landed.model_dump(include={"task", "loop", "title", "commit", "auto"})
        entries.append(LedgerEntry(at=moment.now, event="reverted", run=moment.run, pull=landed.url, **about))
        if landed.auto:
            reason = f"A change that it merged was reverted: {landed.title}."
            pauses.setdefault(landed.loop, Pause(at=moment.now, reason=reason, merging_only=True))
    return state.but(landed=kept, pauses=pauses), entries
