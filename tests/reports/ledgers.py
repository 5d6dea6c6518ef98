"""Ledgers, written briefly."""

from datetime import UTC, datetime, timedelta

from loopwright.forge.clone import Clone
from loopwright.forge.local.forge import LocalForge
from loopwright.forge.state_branch import StateUpdate, Store
from loopwright.models.ledger import LedgerEntry
from loopwright.models.state import Run

START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=10)
EVENTS = ("published", "feedback", "merged", "closed", "reverted")


def entry(hour, task, what, usd=0.0, **fields):
    """`what` is an event, or an attempt's outcome."""
    kind = (
        {"event": what}
        if what in EVENTS
        else {"event": "attempt", "outcome": what, "step": "design", "harness": "one"}
    )
    usual = {"loop": "issue-queue", "title": f"About {task}", "run": Run(id=str(hour)), "usd": usd}
    return LedgerEntry(at=START + timedelta(hours=hour), task=task, **usual | kind | fields)


def record(repo, entries):
    store = Store(LocalForge(Clone.around(repo.path)).mirror)
    store.update(lambda stored: StateUpdate(stored.state, "Record", START, entries))
    return store
