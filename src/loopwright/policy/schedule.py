"""When a loop is due. Cadences are fixed slots of the clock, so a late tick causes one run and no burst."""

from datetime import datetime, timedelta

from loopwright.documents.findings import LoopRecord


def is_due(record: LoopRecord | None, every: timedelta, now: datetime) -> bool:
    seconds = every.total_seconds()
    return record is None or record.last_run.timestamp() // seconds != now.timestamp() // seconds


def news_since(record: LoopRecord | None, every: timedelta, now: datetime) -> datetime:
    """Where this run's news begins. A second run in one slot tells the same news as the first."""
    if record is None:
        return now - every
    return record.last_run if is_due(record, every, now) or not record.since else record.since
