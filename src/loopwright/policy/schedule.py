"""When a loop is due. Cadences are fixed slots of the clock, so a late tick causes one run and no burst."""

from datetime import UTC, datetime, timedelta

from loopwright.documents.findings import LoopRecord
from loopwright.documents.loops import Loop
from loopwright.documents.values import duration


def is_due(record: LoopRecord | None, every: timedelta, now: datetime) -> bool:
    seconds = every.total_seconds()
    return record is None or record.last_run.timestamp() // seconds != now.timestamp() // seconds


def news_since(record: LoopRecord | None, every: timedelta, now: datetime) -> datetime:
    """Where this run's news begins. A second run in one slot tells the same news as the first."""
    if record is None:
        return now - every
    return record.last_run if is_due(record, every, now) or not record.since else record.since


def next_run(settings: Loop, default_every: str, record: LoopRecord | None, now: datetime) -> datetime:
    """When the loop is next due, which is `now` if it is due already. It runs at the first tick from then."""
    every = duration(settings.every or default_every)
    if is_due(record, every, now):
        return now
    seconds = every.total_seconds()
    return datetime.fromtimestamp((now.timestamp() // seconds + 1) * seconds, UTC)
