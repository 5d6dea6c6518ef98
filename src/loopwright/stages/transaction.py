"""Change the state in one commit, with STATE.md kept in step."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from loopwright.errors import LoopError
from loopwright.forge.state_branch import FileEdit, StateUpdate, Stored, swap
from loopwright.models.config import Config
from loopwright.models.ledger import LedgerEntry
from loopwright.models.paths import STATE_MD
from loopwright.models.state import State
from loopwright.render import state_md
from loopwright.render.overview import overview
from loopwright.stages.context import Context
from loopwright.tasks.memory import Memory


def commit_state(context: Context, config: Config, decide: Callable[[Stored], StateUpdate | None]) -> State:
    changed = False

    def with_page(stored: Stored) -> StateUpdate | None:
        nonlocal changed
        update = decide(stored)
        changed = update is not None
        if not update or config.state_md != "state-branch":
            return update
        return replace(update, edits={**update.edits, STATE_MD: _page(context, config, update.state)})

    state = context.store.update(with_page)
    at_rest = not any(record.delivery for record in state.tasks.values())
    if changed and at_rest and config.state_md == "default-branch" and context.mode.keeps_results:
        _commit_to_default_branch(context, _page(context, config, state))
    return state


def _page(context: Context, config: Config, state: State) -> FileEdit:
    def edit(earlier: bytes | None) -> bytes:
        now, mirror = context.clock(), context.forge.mirror
        # The first page starts from the one that people already keep.
        if earlier is None and (head := mirror.fetch(context.forge.default_branch())):
            earlier = mirror.read(head, STATE_MD)
        # Bytes that are not UTF-8 are a person's too, and go back as they came.
        text = (earlier or b"").decode("utf-8-sig", errors="surrogateescape")
        sections = overview(state, config, now, context.apply_command)
        return state_md.updated(text, context.forge.name, now, sections).encode(errors="surrogateescape")

    return edit


def _commit_to_default_branch(context: Context, page: FileEdit) -> None:
    mirror = context.forge.mirror

    def next_commit(tip: str | None) -> str | None:
        tree = mirror.with_files(tip, {STATE_MD: page(mirror.read(tip, STATE_MD) if tip else None)})
        return mirror.commit(tree, [tip] if tip else [], f"Update {STATE_MD} [skip ci]\n", context.clock())

    swap(mirror, context.forge.default_branch(), next_commit)


@dataclass
class Transaction:
    """The state commit that a stage is putting together."""

    state: State
    entries: list[LedgerEntry] = field(default_factory=list)
    patches: dict[str, bytes] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    errors: list[LoopError] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    """What writers have said that is to be kept."""
    edits: dict[str, FileEdit] = field(default_factory=dict)

    def as_update(self, message: str, at: datetime) -> StateUpdate:
        return StateUpdate(self.state, message, at, self.entries, self.patches, self.edits)
