"""Whether a task waits on a person or on the loop, and whether the person has been told."""

from loopwright.models.config import Config
from loopwright.models.state import State, TaskRecord
from loopwright.policy.levels import may_merge
from loopwright.tasks.auto_merge import SELF_RESOLVING
from loopwright.tasks.phase import Phase, phase_of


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
