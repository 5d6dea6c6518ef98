"""What a person's checked boxes and notes in STATE.md do to findings."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from loopwright.models.findings import Dismissal, Finding
from loopwright.models.state import Run, State
from loopwright.models.validation import closest
from loopwright.policy.schedule.phrases import parse_duration
from loopwright.tasks import transitions
from loopwright.tasks.phase import Phase, is_free, phase_of

MOST_DISMISSALS = 500
REMEMBERED = timedelta(days=90)
"""How long a dismissal outlives its finding."""
_NEAR_MISS = 0.85
_LONGEST_NOTE = 300
_COMMAND = re.compile(
    r"(?:dismiss(?:ed)?(?: (?:it|this))?|snoozed?:?(?: (?:it|this))? (?:for )?(?P<when>.+?))"
    r"(?P<reason>(?:[:;,.!] | [-\u2013\u2014(]| because ).*)?"
)
_FORMS = "Write `dismiss`, `snooze 3d` or `snooze until YYYY-MM-DD`."


@dataclass(frozen=True)
class Marked:
    """One of the loop's lines, as a person left it."""

    checked: bool
    notes: Sequence[str]
    stamp: str = ""
    """The stamp of the dismissal that the line showed."""


def stamp_of(dismissal: Dismissal | None) -> str:
    if not dismissal:
        return ""
    times = [int(when.timestamp()) for when in (dismissal.at, dismissal.until) if when]
    return f"{zlib.crc32(repr(times).encode()):08x}"


def _words(note: str) -> str:
    plain = re.sub(r"[`*_\"'\u2018\u2019\u201c\u201d]", "", note[:_LONGEST_NOTE].lower())
    return " ".join(plain.split()).lstrip("-+>/•\u2013\u2014( ").rstrip(".!) ")


def is_meant_for_the_loop(note: str) -> bool:
    """Whether a note starts with `dismiss` or `snooze`, or nearly. Any other note is left alone."""
    first = re.match(r"[a-z]*", _words(note))
    return bool(first and closest(first[0], ("dismiss", "snooze"), _NEAR_MISS))


def without_commands(notes: Iterable[str]) -> list[str]:
    """The notes without their commands, so that none is obeyed twice. A command's reason is kept."""
    kept = []
    for note in notes:
        if not is_meant_for_the_loop(note):
            kept.append(note)
        elif not (command := _COMMAND.fullmatch(_words(note))) or command["reason"]:
            kept.append(f"  - noted: {note.strip().lstrip('-*+ ')}")
    return kept


def _until(note: str, now: datetime) -> datetime | None:
    """The end of a snooze, or None for good. A ValueError says what to write."""
    if not (command := _COMMAND.fullmatch(_words(note))):
        raise ValueError(_FORMS)
    if not (when := command["when"]):
        return None
    try:
        day = re.fullmatch(r"(?:until |till )?(\d{4})[-/.](\d\d?)[-/.](\d\d?)", when)
        until = (
            datetime.combine(date(*map(int, day.groups())), time(), UTC)
            if day
            else now + parse_duration(when)
        )
    except ValueError:
        raise ValueError(_FORMS) from None
    if until <= now:
        raise ValueError("That day has begun. Name a later one.")
    return until


def _found(state: State) -> dict[str, Finding]:
    return {each.key: each for loop in state.loops.values() for each in (*loop.dismissed, *loop.findings)}


def apply_marks(state: State, page: Mapping[str, Marked], now: datetime) -> tuple[State, list[Finding]]:
    """Apply the page's boxes and notes. Also returns an answer to each note that could not be followed."""
    found, dismissals = _found(state), dict(state.dismissals)
    subjects = {key: each.subject for key, each in dismissals.items()}
    subjects |= {key: f"{each.name} — {each.title}"[:200] for key, each in found.items()}
    answers: list[Finding] = []
    for key, line in page.items():
        earlier, notes = dismissals.get(key), list(filter(is_meant_for_the_loop, line.notes))
        if line.stamp != stamp_of(earlier):
            continue  # The page is behind the state, so what it asks has been done.
        if not (subject := subjects.get(key)):
            answers += _no_finding(key, notes)
            continue
        try:
            if notes or (line.checked and not earlier):
                dismissals[key] = Dismissal(
                    subject=subject, at=now, until=_until(notes[-1], now) if notes else None
                )
            elif earlier and not line.checked:
                del dismissals[key]
        except ValueError as error:
            answers.append(_answer(key, subject, notes[-1], str(error)))
    lasting = {key: each for key, each in dismissals.items() if not each.until or each.until > now}
    return separate_dismissed(state.replace(dismissals=lasting)), answers


def _no_finding(key: str, notes: Sequence[str]) -> Iterator[Finding]:
    kind, _, name = key.partition(".")
    advice = {
        "task": "A task is not dismissed: close its issue or pull request, or pause its loop.",
        "schedule": f"To end a schedule, run `loopwright schedule cancel {name}`.",
    }
    if notes:
        yield _answer(key, name or key, notes[-1], advice.get(kind, "Only a finding can be dismissed."))


def _answer(key: str, subject: str, note: str, advice: str) -> Finding:
    why = f"nothing was done about “{_words(note).encode(errors='replace').decode()[:80]}”. {advice}"
    # Dismissing this answer must not silence the answer to another note.
    key = f"note.{key}.{zlib.crc32(why.encode()):08x}"
    return Finding(key=key, rank="high", name="Your note", title=subject, why=why)


def separate_dismissed(state: State) -> State:
    """Set each loop's dismissed findings apart, so that nothing which reads findings shows them."""
    loops = {}
    for name, loop in state.loops.items():
        findings = [*loop.findings, *loop.dismissed]
        loops[name] = loop.replace(
            findings=[each for each in findings if each.key not in state.dismissals],
            dismissed=[each for each in findings if each.key in state.dismissals],
        )
    return state.replace(loops=loops)


def without_dismissed_tasks(state: State, run: Run) -> State:
    """Remove dismissed tasks from the queue. Their loop can ask again when the dismissal ends."""
    for task_id in state.dismissals.keys() & state.tasks.keys():
        record = state.tasks[task_id]
        if phase_of(record) is Phase.QUEUED and is_free(record, run) and not record.open_pull:
            state = transitions.remove(state, task_id)
    return state


def expire_dismissals(state: State, now: datetime) -> State:
    """Forget old dismissals. Over the limit, those whose findings have been gone longest go first."""
    found = _found(state)
    dated = {
        key: each.replace(gone=None if key in found else each.gone or now)
        for key, each in state.dismissals.items()
    }
    recent = (key for key, each in dated.items() if each.until or now - (each.gone or now) < REMEMBERED)
    kept = sorted(recent, key=lambda key: (key in found, dated[key].gone or dated[key].at))[-MOST_DISMISSALS:]
    return separate_dismissed(state.replace(dismissals={key: dated[key] for key in kept}))
