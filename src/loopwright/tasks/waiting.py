"""Whether a task waits on a person or on the loop, and whether the person has been told."""

import re
from datetime import datetime, timedelta

from loopwright.models.config import Config
from loopwright.models.state import State, TaskRecord
from loopwright.models.tasks import Task
from loopwright.policy.levels import hold_on, may_merge
from loopwright.tasks.auto_merge import SELF_RESOLVING
from loopwright.tasks.phase import Phase, phase_of

REMINDER_AFTER = timedelta(weeks=1)


def waits_on_a_person(state: State, config: Config, record: TaskRecord) -> bool:
    """A pull request at L3 is the loop's, unless something that only a person can settle blocks its merge."""
    phase, pull = phase_of(record), record.open_pull
    if phase is not Phase.IN_REVIEW or not pull:
        return phase is Phase.BLOCKED
    self_resolving = sum(code in SELF_RESOLVING for code in pull.missing_codes)
    return not may_merge(state, config, record.task.loop) or self_resolving < len(pull.missing)


def notification_key(state: State, config: Config, record: TaskRecord) -> str | None:
    """What `told` holds once the forge shows the record. People are notified when it takes a new value.

    It is kept while the loop works, so a pull request that was only brought up to date notifies nobody twice.
    """
    if waits_on_a_person(state, config, record):
        return f"{record.status} {record.round}"
    return None if phase_of(record) is Phase.IN_REVIEW else record.told


def reviewers_of(config: Config, task: Task) -> list[str]:
    if config.reviewers is not None:
        return config.reviewers
    return [task.approved_by] if task.number and re.fullmatch(r"[\w-]+", task.approved_by) else []


def is_reminder_due(state: State, config: Config, record: TaskRecord, now: datetime) -> bool:
    pull = record.open_pull
    if not pull or pull.is_reminded or hold_on(state, config, record.task):
        return False
    return now - record.since >= REMINDER_AFTER and waits_on_a_person(state, config, record)
