"""What comments do to a task."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from loopwright.errors import LoopError
from loopwright.models.config import Config
from loopwright.models.facts import TaskUpdates, Ticket
from loopwright.models.ledger import LedgerEntry
from loopwright.models.reasons import NoteCode
from loopwright.models.state import Step, TaskRecord
from loopwright.models.tasks import Remark
from loopwright.tasks import transitions
from loopwright.tasks.commands import STEERING, command_in, verb_of
from loopwright.tasks.consent import HOLD, is_plain_approval, plain_words
from loopwright.tasks.goal_lines import goal_in
from loopwright.tasks.phase import Phase, is_held_back, is_unstarted, phase_of
from loopwright.tasks.queue import admits
from loopwright.tasks.requirements import requirements_in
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
_DISPLEASURE = re.compile("[?👎❌]|:-1:|:x:|:thumbsdown:")
_ASSENT = re.compile(r"\b(?:ok|okay|sgtm|sounds (?:good|great|fine|right))\b")
_CODE = re.compile(r"(?s)(`+|~{3,}).*?\1")
_MENTION = re.compile(r"(?<![\w@./-])@([a-z\d][\w-]*+)(?!\(|\.\w)")
"""Decorators such as `@pytest.fixture` and `@cache()` name nobody."""
_OUR_NAME = re.compile(r"loopwright|^github-actions$")
_ANOTHER_COMMAND = re.compile(r"(?m)^ {0,3}/(?!loopwright\b|hold\b)[a-z][\w-]*(?:[ \t]+\S+){0,3}[ \t\r]*$")
"""A longer line is more likely a sentence about a path, such as "/login still fails for an empty name"."""
_ASKS_A_QUESTION = (NoteCode.GOAL_STALLED, NoteCode.NEEDS_A_PERSON)


class Listening(Enum):
    """What becomes of a writer's comment that is no command."""

    STARTS_A_ROUND = auto()
    IS_READ_FIRST = auto()
    COMMANDS_ONLY = auto()

    @classmethod
    def of(cls, config: Config, record: TaskRecord, may_read: bool = True) -> "Listening":
        if config.commands_only:
            return cls.COMMANDS_ONLY
        has_reader = may_read and config.for_loop(record.task.loop).agents.reader
        return cls.IS_READ_FIRST if has_reader else cls.STARTS_A_ROUND


def asks_for_work(remark: Remark, is_a_reply: bool) -> bool:
    """Thanks, a hold and a word to another person or tool do not. An "OK" to the loop's question does."""
    if verb := verb_of(remark):
        return verb in ("revise", "redesign")
    words = _own_words(remark)
    if remark.approves or _is_for_someone_else(words):
        return False
    rest = _ANOTHER_COMMAND.sub("", words)
    return bool(is_a_reply and _ASSENT.search(rest)) or _is_more_than_courtesy(rest)


def may_ask_for_work(remark: Remark, is_a_reply: bool) -> bool:
    """Whether it is worth a reading. An approving review often ends with a small request or a question."""
    return asks_for_work(remark.replace(approves=False), is_a_reply)


def _is_for_someone_else(words: str) -> bool:
    names = set(_MENTION.findall(_CODE.sub("", words)))
    return bool(names) and not any(map(_OUR_NAME.search, names))


def _asks_for_a_redesign(remark: Remark) -> bool:
    verb = verb_of(remark)
    return verb == "redesign" if verb else remark.on == "issue"


def has_content(remark: Remark) -> bool:
    """Whether it says more than thanks or "do not merge"."""
    return _is_more_than_courtesy(_own_words(remark))


def _is_more_than_courtesy(words: str) -> bool:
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


def sort_comments(
    record: TaskRecord, remarks: Sequence[Remark], listening: Listening
) -> tuple[list[Remark], list[Remark]]:
    """The comments that surely ask for work, and those that a model must read to tell."""
    is_blocked = phase_of(record) is Phase.BLOCKED
    asking = [remark for remark in remarks if asks_for_work(remark, is_a_reply=is_blocked)]
    # Before any work there is no round to save, and what writers have said is part of the task.
    if is_unstarted(record) and not record.open_pull and not record.patch_kept:
        return asking, []
    if listening is Listening.COMMANDS_ONLY or record.note_code is NoteCode.STOPPED:
        return list(filter(verb_of, asking)), []
    if listening is Listening.STARTS_A_ROUND or record.note_code in _ASKS_A_QUESTION:
        return asking, []
    readable = (remark for remark in remarks if remark.number and not verb_of(remark))
    unclear = [remark for remark in readable if may_ask_for_work(remark, is_a_reply=is_blocked)]
    return [remark for remark in asking if remark not in unclear], unclear


def last_stop(remarks: Sequence[Remark]) -> Remark | None:
    """The command to stop, unless a later one starts the work again."""
    steering = [remark for remark in remarks if verb_of(remark) in STEERING]
    return steering[-1] if steering and verb_of(steering[-1]) == "stop" else None


def read_comments(
    record: TaskRecord, updates: TaskUpdates, run_at: RunAt, listening: Listening = Listening.STARTS_A_ROUND
) -> TaskRecord:
    """Apply the new comments on a task whose pull request, if it has one, is still open."""
    if phase_of(record) is Phase.MERGING:
        record = transitions.fail_merge(record)
    record = transitions.mark_read(record, updates.read)
    requests, unclear = sort_comments(record, updates.remarks, listening)
    if (requests or unclear) and updates.body is not None:
        try:
            _require_the_same_base(record, updates.body)
            record = transitions.set_body(record, updates.body, updates.reading, goal_in(updates.body))
        except LoopError as error:
            note = NoteCode.NEEDS_A_PERSON.reason(reason=f"{error.cause} {error.fix}")
            return transitions.add_remarks(transitions.block(record, note, run_at), requests, record.step)
    if stop := last_stop(updates.remarks):
        record = transitions.block(record, NoteCode.STOPPED.reason(author=stop.author), run_at)
        return transitions.add_remarks(record, requests, record.step)
    return requeue(record, requests, run_at)


def _require_the_same_base(record: TaskRecord, body: str) -> None:
    """A base is checked and taken only when the task is queued. An open pull request keeps its own."""
    if not record.open_pull and requirements_in(body).base != requirements_in(record.task.body).base:
        raise LoopError("The issue's `Base:` has changed.", "Add the label `agent:queued` to start from it.")


def needs_a_tick(record: TaskRecord, updates: TaskUpdates) -> bool:
    """Whether people have done something to the task that the loop has yet to act on."""
    is_blocked = phase_of(record) is Phase.BLOCKED
    has_ended = updates.pull.state != "open" if updates.pull else updates.is_withdrawn
    return has_ended or any(verb_of(each) or may_ask_for_work(each, is_blocked) for each in updates.remarks)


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
    """Start a round for the remarks, if one is left."""
    if not remarks:
        return record
    step = _first_step(record, remarks)
    if not is_unstarted(record) and is_out_of_rounds(record):
        record = transitions.block(record, NoteCode.OUT_OF_ROUNDS.reason(rounds=MOST_ROUNDS), run_at)
    else:
        record = transitions.request_changes(record, remarks[-1].author, run_at)
    return transitions.add_remarks(record, remarks, step)


def _first_step(record: TaskRecord, remarks: Sequence[Remark]) -> Step:
    """By default, a comment on the issue goes to the designer. A patch that was only held back is reused."""
    commands = list(map(command_in, remarks))
    if is_held_back(record) and not any(each and each.verb == "redesign" for each in commands):
        is_bare = all(each and not each.words for each in commands)
        has_unmet = any(each.round > record.round for each in record.remarks)
        return "reprove" if is_bare and not has_unmet else "rework"
    if phase_of(record) is Phase.QUEUED and record.step == "design":
        return "design"
    has_work = record.open_pull or (record.patch_kept and all(commands))
    return "rework" if has_work and not any(map(_asks_for_a_redesign, remarks)) else "design"


def entries_for(record: TaskRecord, remarks: Sequence[Remark], run_at: RunAt) -> list[LedgerEntry]:
    """The ledger's entries for comments that have started a round."""
    return [
        run_at.entry(record.task, "feedback", round=record.round, reason=remark.text[:1000]).replace(
            approved_by=remark.author
        )
        for remark in remarks
    ]
