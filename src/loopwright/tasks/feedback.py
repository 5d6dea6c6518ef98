"""What comments do to a task."""

import re
from collections.abc import Sequence

from loopwright.models.facts import TaskUpdates, Ticket
from loopwright.models.reasons import NoteCode
from loopwright.models.state import TaskRecord
from loopwright.models.tasks import Remark
from loopwright.tasks import transitions
from loopwright.tasks.consent import HOLD, is_plain_approval, plain_words
from loopwright.tasks.phase import Phase, is_unstarted, phase_of
from loopwright.tasks.queue import admits
from loopwright.tasks.run_at import RunAt

MOST_LOOP_ROUNDS = 2
MOST_ROUNDS = 10
"""The most rounds for one approval. A program that comments with a person's token looks like a person."""
_PLEASANTRIES = re.compile(
    r"(?:\b(?:(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:this|that|(?:the|your) (?:quick )?\w+))?|thx|ty|cheers|lgtm|sgtm|ship it|approved?"
    r"|(?:(?:this|that|it|all) )?(?:looks|sounds|is|works)(?: (?:good|great|fine|right|perfect|now))?"
    r"(?: (?:to|for) me)?|(?:very )?(?:nice|great|good|perfect|awesome|excellent)"
    r"(?: (?:work|job|catch|one|fix))?"
    r"|well done|merging(?: now)?|will merge|ok|okay)\b|\+1|:[\w+]+:|@[\w-]+)"
)
REMEMBER = re.compile(r"(?i)\s*/loopwright +remember\b:?")
_DISPLEASURE = re.compile("[?👎❌]|:-1:|:x:|:thumbsdown:")
_ASSENT = re.compile(r"\b(?:ok|okay|sgtm|sounds (?:good|great|fine|right))\b")
_CODE = re.compile(r"(?s)(`+).*?\1")
_MENTION = re.compile(r"(?<![\w@./-])@([a-z\d][\w-]*)")
_OUR_NAMES = frozenset(("loopwright", "github-actions"))
_OUR_COMMAND = re.compile(r"/loopwright +(revise|redesign)\b")
_ANOTHER_COMMAND = re.compile(r"/(?!loopwright\b|hold\b)[a-z][\w-]*(?!\S)")


def asks_for_work(remark: Remark, is_a_reply: bool) -> bool:
    """Thanks, a hold and a word to another person or tool do not. An "OK" to the loop's question does."""
    words = _own_words(remark)
    if _OUR_COMMAND.match(words):
        return True
    if remark.approves or _is_for_someone_else(words) or REMEMBER.match(words):
        return False
    return bool(is_a_reply and _ASSENT.search(words)) or has_content(remark)


def _is_for_someone_else(words: str) -> bool:
    names = set(_MENTION.findall(_CODE.sub("", words)))
    return bool(_ANOTHER_COMMAND.match(words)) or (bool(names) and names.isdisjoint(_OUR_NAMES))


def _asks_for_a_redesign(remark: Remark) -> bool:
    command = _OUR_COMMAND.match(_own_words(remark))
    return command[1] == "redesign" if command else remark.on == "issue"


def has_content(remark: Remark) -> bool:
    """Whether it says more than thanks or "do not merge"."""
    words = _own_words(remark)
    return not is_plain_approval(words) and _says_something(HOLD.sub("", words))


def _own_words(remark: Remark) -> str:
    return plain_words(re.sub(r"(?m)^\s*>.*", "", remark.text))


def _says_something(words: str) -> bool:
    return bool(re.search(r"\w", _PLEASANTRIES.sub("", words)) or _DISPLEASURE.search(words))


def is_out_of_rounds(record: TaskRecord) -> bool:
    return record.round - record.first_round + 1 >= MOST_ROUNDS


def is_relabelled_in_vain(record: TaskRecord | None, ticket: Ticket) -> bool:
    """Whether new text was labelled while the task waits or runs, when the label is ignored."""
    if not (record and ticket.number and ticket.approval) or admits(record, ticket.approval):
        return False
    return ticket.approval != record.task.approval and ticket.body != record.task.body


def read_comments(record: TaskRecord, updates: TaskUpdates, run_at: RunAt) -> TaskRecord:
    """Apply the new comments on a task whose pull request, if it has one, is still open."""
    if phase_of(record) is Phase.MERGING:
        record = transitions.fail_merge(record)
    record = transitions.mark_read(record, updates.read)
    is_blocked = phase_of(record) is Phase.BLOCKED
    requests = [remark for remark in updates.remarks if asks_for_work(remark, is_a_reply=is_blocked)]
    if requests and updates.body is not None:
        record = transitions.set_body(record, updates.body, updates.reading)
    return requeue(record, requests, run_at)


def add_automatic_feedback(record: TaskRecord, remark: Remark, run_at: RunAt) -> TaskRecord:
    """Apply a loop's remark on our own pull request. Loops cannot keep a task going without a person."""
    last_by_a_person = max((each.round for each in record.remarks if not each.by_loop), default=0)
    in_a_row = {each.round for each in record.remarks if each.by_loop and each.round > last_by_a_person}
    if (
        phase_of(record) is not Phase.IN_REVIEW
        or remark.id in record.heard
        or len(in_a_row) >= MOST_LOOP_ROUNDS
    ):
        return record
    return requeue(transitions.mark_read(record, [remark.id]), [remark.replace(by_loop=True)], run_at)


def requeue(record: TaskRecord, remarks: Sequence[Remark], run_at: RunAt) -> TaskRecord:
    """Start a round for the remarks, if one is left. By default, one on the issue goes to the designer."""
    if not remarks:
        return record
    awaits_design = phase_of(record) is Phase.QUEUED and record.step == "design"
    redesign = awaits_design or not record.open_pull or any(map(_asks_for_a_redesign, remarks))
    if not is_unstarted(record) and is_out_of_rounds(record):
        record = transitions.block(record, NoteCode.OUT_OF_ROUNDS.reason(rounds=MOST_ROUNDS), run_at)
    else:
        record = transitions.request_changes(record, remarks[-1].author, run_at)
    return transitions.add_remarks(record, remarks, "design" if redesign else "rework")
