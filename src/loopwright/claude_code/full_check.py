"""Read the rules, the state and the transcripts, and write the cache that the fast path uses."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import bracex

from loopwright.claude_code import other_sessions, spending
from loopwright.claude_code.cache import Cache, CacheKey
from loopwright.claude_code.files import signatures_of
from loopwright.claude_code.session import HookEvent, SessionRepo, files_of_branches
from loopwright.claude_code.transcripts import today
from loopwright.forge.state_branch import STATE_BRANCH, Store
from loopwright.models.gate import Change, Gate
from loopwright.models.state import State
from loopwright.policy.gate import HARNESS, decide
from loopwright.stages.context import utc_now
from loopwright.workspace.git import run_git

_UNBOOKED_SHARE = 0.05
"""The share of `day_usd` that may wait for a later booking, since each booking is a commit."""


@dataclass(frozen=True)
class FullCheck:
    cache: Cache
    bills: list[spending.Bill]
    state: State
    """The state with all of the session's spend, booked or not."""
    spent_cap: str | None
    """The name of a cap that is reached."""


def full_check(repo: SessionRepo, event: HookEvent, books: bool = False) -> FullCheck:
    """Run the full check. Spend is booked if `books`, if it has mounted up, or if a cap is reached."""
    bills, store = spending.bills_of(event, repo.rules.config), Store(repo.forge.mirror)
    other_sessions.register(repo, event)
    # Only once a day, or two live sessions would keep making each other's caches stale.
    if event.recall("swept") != today():
        for other in other_sessions.with_new_spend(repo, event):
            spending.book(store, other, spending.bills_of(other, repo.rules.config))
        event.remember("swept", today())
    found = _against_the_state(repo, event, store, bills)
    if found.cache.usd > found.cache.booked_usd and (books or found.cache.usd >= found.cache.check_at_usd):
        spending.book(store, event, bills)
        found = _against_the_state(repo, event, store, bills)
    found.cache.save(event.transcript_path)
    return found


def _against_the_state(
    repo: SessionRepo, event: HookEvent, store: Store, bills: list[spending.Bill]
) -> FullCheck:
    links = _links(repo.clone.root)
    watched = [*files_of_branches(repo.clone, STATE_BRANCH), *(repo.clone.root / name for name in links)]
    key = CacheKey.now(signatures_of(watched) | repo.signatures)
    config, stored = repo.rules.config, store.read()
    unbooked = list(spending.unbooked(store, stored, event, bills))
    state = spending.with_booked(stored.state, unbooked)
    left, cap = spending.money_left(state, config, utc_now())
    rules, usd = [*HARNESS, *repo.rules.gate.rules.denylist], sum(bill.usd for bill in bills)
    booked = usd - sum(entry.usd for entry in unbooked)
    cache = Cache(
        key=key,
        root=str(repo.clone.root),
        rules={rule: clues(rule) for rule in rules},
        links=links,
        highest_price=spending.highest_prices(config, bills),
        read={str(bill.path): (bill.size, bill.usd) for bill in bills},
        booked_usd=booked,
        check_at_usd=min(booked + _UNBOOKED_SHARE * config.budget.day_usd, usd + left),
        task_usd=config.budget.task_usd,
    )
    return FullCheck(cache, bills, state, cap if left <= 0 else None)


def _links(root: Path) -> dict[str, str]:
    """Where each symlink leads: those in git's index, and any at the top or in `.claude`."""
    index = os.fsdecode(run_git("ls-files", "-z", "--stage", cwd=root)).split("\0")
    tracked = (root / entry.partition("\t")[2] for entry in index if entry.startswith("120000"))
    paths = (path for path in (*tracked, *root.iterdir(), *root.glob(".claude/*")) if path.is_symlink())
    return {str(path.relative_to(root)): os.path.realpath(path) for path in paths}


def clues(rule: str) -> list[str]:
    """Texts of which every path that the rule matches holds one. A complex rule gives the empty text."""
    folded = unicodedata.normalize("NFKC", rule).casefold().strip()
    patterns = [""] if re.search(r"[\[(\\]", folded) else bracex.expand(folded, limit=0)
    pieces = ([piece for piece in re.split(r"[*?/]", pattern) if piece.strip(".")] for pattern in patterns)
    return [max(some, key=len, default="") for some in pieces]


def gate_refusal(gate: Gate, protected: list[str]) -> str | None:
    return decide(gate, "commit", [Change(name) for name in protected]).reason if protected else None
