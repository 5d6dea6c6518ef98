"""Read the state branch, and change it by compare-and-swap."""

import json
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pydantic

from loopwright.errors import LoopError
from loopwright.models.ledger import LedgerEntry
from loopwright.models.state import STATE_VERSION, State
from loopwright.tasks.phase import require_valid
from loopwright.workspace.mirror import Mirror

STATE_BRANCH = "loopwright/state"
STATE_FILE = "state.json"
_TRIES = 15

FileEdit = Callable[[bytes | None], bytes | None]
"""From a file's content to its new content. None is no file."""


@dataclass(frozen=True)
class Stored:
    commit: str | None
    state: State


@dataclass(frozen=True)
class StateUpdate:
    state: State
    message: str
    at: datetime
    entries: Sequence[LedgerEntry] = ()
    patches: Mapping[str, bytes] = field(default_factory=dict)
    """By task. Each is kept for as long as its record says `patch_kept`."""
    edits: Mapping[str, FileEdit] = field(default_factory=dict)


def replacing(files: Mapping[str, bytes]) -> dict[str, FileEdit]:
    def by(content: bytes) -> FileEdit:
        return lambda _: content

    return {path: by(content) for path, content in files.items()}


def patch_path(task_id: str) -> str:
    return f"patches/{task_id}.patch"


def swap(mirror: Mirror, branch: str, next_commit: Callable[[str | None], str | None]) -> None:
    """Add the commit that `next_commit` makes on the branch's tip, asking again if someone was quicker."""
    for tries in range(_TRIES):
        tip = mirror.fetch(branch)
        commit = next_commit(tip)
        if not commit or mirror.push(branch, commit, tip):
            return
        # A push whose answer was lost may have landed, and been built on since.
        if mirror.holds(branch, commit):
            return
        time.sleep(random.uniform(0, 0.1 * (tries + 1)))
    raise LoopError(
        f"The branch {branch} moved under {_TRIES} updates in a row.",
        "Run fewer ticks at once. Nothing is lost.",
    )


class Store:
    def __init__(self, mirror: Mirror) -> None:
        self.mirror = mirror

    def read(self) -> Stored:
        return self._at(self.mirror.fetch(STATE_BRANCH))

    def file(self, stored: Stored, path: str) -> bytes | None:
        return self.mirror.read(stored.commit, path) if stored.commit else None

    def ledger(self, stored: Stored, since_month: str = "") -> Iterator[LedgerEntry]:
        """The ledger's entries, oldest first."""
        for path in self.mirror.names(stored.commit, "ledger/") if stored.commit else ():
            if path.endswith(".jsonl") and path >= f"ledger/{since_month}":
                for number, line in enumerate((self.file(stored, path) or b"").splitlines(), 1):
                    try:
                        yield from [LedgerEntry.model_validate_json(line)] if line.strip() else ()
                    except pydantic.ValidationError as error:
                        why = error.errors()[0]["msg"]
                        raise LoopError(
                            f"{path}:{number} on the branch {STATE_BRANCH} cannot be read: {why}",
                            "Upgrade Loopwright if a newer release wrote it. Otherwise revert the edit.",
                        ) from None

    def update(self, decide: Callable[[Stored], StateUpdate | None]) -> State:
        """Commit what `decide` returns, and give the resulting state.

        It is called again if the branch moves.
        """
        result = State()

        def next_commit(tip: str | None) -> str | None:
            nonlocal result
            stored = self._at(tip)
            update = decide(stored)
            # Reading it back shows that what is written can be read.
            result = State.model_validate_json(_as_json(update.state)) if update else stored.state
            if not update:
                return None
            require_valid(stored.state, update.state)
            tree = self.mirror.with_files(tip, self._files(stored, update))
            # Some hosts build every branch.
            message = f"{update.message}\n\n[skip ci]\n"
            return self.mirror.commit(tree, [tip] if tip else [], message, update.at)

        swap(self.mirror, STATE_BRANCH, next_commit)
        return result

    def _files(self, stored: Stored, update: StateUpdate) -> dict[str, bytes | None]:
        files: dict[str, bytes | None] = {STATE_FILE: _as_json(update.state, 1)}
        files |= {path: edit(self.file(stored, path)) for path, edit in update.edits.items()}
        for entry in update.entries:
            path = f"ledger/{entry.at:%Y-%m}.jsonl"
            earlier = (files.get(path) or self.file(stored, path) or b"").removesuffix(b"\n")
            files[path] = (earlier and earlier + b"\n") + _as_json(entry)
        had, has = ({key for key, r in s.tasks.items() if r.patch_kept} for s in (stored.state, update.state))
        files |= {patch_path(task_id): None for task_id in had - has}
        return files | {patch_path(key): patch for key, patch in update.patches.items() if key in has}

    def _at(self, commit: str | None) -> Stored:
        if not commit:
            return Stored(None, State())
        content = self.mirror.read(commit, STATE_FILE) or b""
        try:
            version = json.loads(content).get("version")
            if isinstance(version, int) and version > STATE_VERSION:
                raise LoopError(
                    f"{STATE_FILE} is in format {version}, and this Loopwright reads up to {STATE_VERSION}.",
                    "Upgrade Loopwright here to the release that the repository's workflow uses.",
                )
            if version is None:
                raise ValueError("it has no version")
            return Stored(commit, State.model_validate_json(content))
        except (ValueError, AttributeError, RecursionError) as error:
            detail = str(error) if content else "it is missing"
            if isinstance(error, pydantic.ValidationError):
                first = error.errors()[0]
                detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            raise LoopError(
                f"{STATE_FILE} on the branch {STATE_BRANCH} cannot be read ({detail}), so nothing is spent.",
                "Upgrade Loopwright if a newer release wrote it. "
                f"Otherwise revert the commit that broke it: see `git log {STATE_BRANCH} -- {STATE_FILE}`.",
            ) from None


def _as_json(document: State | LedgerEntry, indent: int | None = None) -> bytes:
    """A record as stored. Bytes in git's file names that are not text become `?`."""
    fields = document.model_dump(exclude_none=True)
    text = json.dumps(
        fields,
        indent=indent,
        ensure_ascii=False,
        default=lambda time: f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
    )
    return f"{text}\n".encode(errors="replace")
