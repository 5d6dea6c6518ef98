"""Why jobs failed. A log is read once, by whichever loop comes first, and remembered while its job is red."""

from dataclasses import dataclass
from datetime import timedelta

from loopwright.errors import LoopError
from loopwright.loops.common.ci_memory import CiMemory, StoredCause
from loopwright.loops.spec import LoopContext
from loopwright.models.facts import Check, CiJob
from loopwright.text.console import cut

MOST_LOGS = 100
"""The most logs that a loop reads in one run, to save the rate limit. The next run reads on."""
_QUOTED_CHARACTERS = 10_000
_LOG_DELAY = timedelta(hours=1)
"""How long after a job its log may still appear."""


@dataclass(frozen=True)
class Cause:
    id: str
    best: tuple[str, ...]
    is_infrastructure: bool
    quote: str = ""
    """The long excerpt, which is kept only where a maker may need it."""


class Causes:
    def __init__(self, context: LoopContext) -> None:
        self._context = context
        self._jobs: dict[str, str | None] = {}
        self._known: dict[str, Cause] = {}
        for memory in CiMemory.of_every_loop(context.state):
            self._jobs |= memory.jobs
            for key, stored in memory.causes.items():
                self._learn(Cause(key, *stored))
        self._used: dict[str, str | None] = {}
        self._quoted: set[str] = set()
        self._allowance = MOST_LOGS
        self.is_incomplete = False
        """Some log could not be read this time, so nothing follows from a cause's absence."""

    def of(self, check: Check, quoted: bool = False) -> Cause | None:
        if not (job := check.job):
            return None
        key = str(job.id)
        cause = self._cause(key)
        if key not in self._jobs or (quoted and cause and not cause.quote):
            self._read(check, job)
            cause = self._cause(key)
        if key in self._jobs:
            self._used[key] = self._jobs[key]
        if cause and quoted:
            self._quoted.add(cause.id)
        return cause

    @property
    def jobs(self) -> dict[str, str | None]:
        """For `CiMemory`: the jobs that this run has asked about."""
        return dict(self._used)

    @property
    def stored(self) -> dict[str, StoredCause]:
        """For `CiMemory`: those jobs' causes."""
        used = (self._known[key] for key in self._used.values() if key)
        return {
            cause.id: StoredCause(
                cause.best, cause.is_infrastructure, cause.quote if cause.id in self._quoted else ""
            )
            for cause in used
        }

    def _cause(self, key: str) -> Cause | None:
        return self._known.get(self._jobs.get(key) or "")

    def _learn(self, cause: Cause) -> None:
        """Remember a cause. Its first wording stays, so that a finding does not change with every run."""
        if cause.id not in self._known or (cause.quote and not self._known[cause.id].quote):
            self._known[cause.id] = cause

    def _read(self, check: Check, job: CiJob) -> None:
        if self._allowance <= 0:
            self.is_incomplete = True
            return
        self._allowance -= 1
        try:
            found = self._context.facts.log(job)
        except LoopError:
            self._allowance, self.is_incomplete = 0, True
            return
        if found and found.lines:
            quote = cut("\n".join(found.lines), _QUOTED_CHARACTERS)
            self._learn(Cause(found.cause, tuple(found.best), found.is_infrastructure, quote))
            self._jobs[str(job.id)] = found.cause
        elif not found and check.finished and self._context.now - check.finished < _LOG_DELAY:
            self.is_incomplete = True
        else:
            self._jobs[str(job.id)] = None
