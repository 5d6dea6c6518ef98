"""What the sessions in one clone know of each other: whose spend may be unbooked, and who has which task."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwright.claude_code.files import Signatures, signatures_of, write_whole
from loopwright.claude_code.session import HookEvent, SessionRepo
from loopwright.claude_code.transcripts import transcripts_of
from loopwright.workspace.locks import holding

IDLE_SECONDS = 15 * 60
"""A session that is silent for this long counts as dead. Claude Code ends a command after ten minutes."""
_FORGOTTEN_SECONDS = 2 * 24 * 3600
"""A session that goes on after this long registers again, since its cache lasts a day."""


def _idle_seconds(transcript: str, note: Path) -> float:
    return time.time() - max(path.stat().st_mtime for path in (note, *transcripts_of(transcript)))


def _note_of(event: HookEvent, booked: Signatures | None = None) -> bytes:
    return json.dumps([event.session_id, event.transcript_path, booked]).encode()


def _read(note: Path) -> tuple[str, str, Signatures | None] | None:
    """A crash can leave a note empty, and its session can remove it at any time."""
    with suppress(FileNotFoundError, ValueError):
        session_id, transcript, booked = json.loads(note.read_bytes())
        return session_id, transcript, booked
    return None


def register(repo: SessionRepo, event: HookEvent) -> None:
    note = repo.clone.own_folder / "sessions" / f"{Path(event.transcript_path).stem}.json"
    if not _read(note):
        write_whole(note, _note_of(event))


def with_new_spend(repo: SessionRepo, event: HookEvent) -> Iterator[HookEvent]:
    """Each other session that has gone on since it was last given. A killed one gets no hook of its own."""
    for note in sorted((repo.clone.own_folder / "sessions").glob("*.json")):
        if not (found := _read(note)) or found[0] == event.session_id:
            continue
        other = HookEvent(session_id=found[0], transcript_path=found[1], cwd=event.cwd)
        if (signatures := signatures_of(transcripts_of(other.transcript_path))) != found[2]:
            yield other
            write_whole(note, _note_of(other, signatures))
        elif _idle_seconds(other.transcript_path, note) > _FORGOTTEN_SECONDS:
            note.unlink(missing_ok=True)


def taken_folder(repo: SessionRepo) -> Path:
    return repo.clone.own_folder / "taken"


@contextmanager
def choosing(repo: SessionRepo) -> Iterator[None]:
    """Held from asking whether a task is taken until it is."""
    repo.clone.own_folder.mkdir(exist_ok=True)
    with holding(repo.clone.own_folder / "taken.lock"):
        yield


def take(repo: SessionRepo, event: HookEvent, task_id: str) -> None:
    write_whole(taken_folder(repo) / f"{task_id}.json", _note_of(event))


def is_taken(repo: SessionRepo, task_id: str, asker: str | None) -> bool:
    """Whether a live session other than `asker` has a subagent at work on the task."""
    note = taken_folder(repo) / f"{task_id}.json"
    with suppress(FileNotFoundError):
        if (found := _read(note)) and found[0] != asker:
            return _idle_seconds(found[1], note) < IDLE_SECONDS
    return False


def release(repo: SessionRepo, event: HookEvent, task_id: str = "*") -> None:
    """Let go of one of this session's tasks, or of all."""
    for note in taken_folder(repo).glob(f"{task_id}.json"):
        if (found := _read(note)) and found[0] == event.session_id:
            note.unlink(missing_ok=True)
