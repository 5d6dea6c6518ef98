"""The one rerun that a failure gets, where that is safe, before anything is paid to fix it."""

import re
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

from loopwright.errors import LoopError
from loopwright.loops.common.ci_memory import CiMemory
from loopwright.loops.common.failures import Failure, Red
from loopwright.loops.spec import LoopContext
from loopwright.models.forge_actions import Rerun
from loopwright.models.loops import Loop
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.callers import WORKFLOWS

_REMEMBERED = 200
_OLDEST = timedelta(days=29)
"""GitHub reruns nothing after 30 days."""
_DEPLOYS = re.compile(r"(?i)deploy|publish|release|roll[ _-]?out|promot|terraform|\bship\b")


class CiSettings(Loop):
    rerun_deployments: bool = False
    """Also rerun failed jobs when that may deploy or publish."""


class Reruns:
    def __init__(self, context: LoopContext[CiSettings, CiMemory]) -> None:
        self._context = context
        self._done = {run for memory in CiMemory.of_every_loop(context.state) for run in memory.reruns}
        self._due: set[int] = set()

    def consider(self, failure: Failure) -> None:
        """Ask for a rerun of a flake, an outage, or a failure that has not been seen twice."""
        if self._context.acts:
            self._due |= self._runs_to_repeat(failure)

    def may_yet_pass(self, failure: Failure) -> bool:
        """Whether it is too early to pay for a fix: its run is not over, or is to be repeated."""
        context = self._context
        pending = {each.action for each in context.state.actions}
        return any(
            red.is_running or (red.check.job and Rerun(red.check.job.run) in pending) for red in failure.reds
        ) or (context.settings.level >= "L2" and bool(self._runs_to_repeat(failure)))

    @property
    def actions(self) -> list[Rerun]:
        return [Rerun(run) for run in sorted(self._due)]

    @property
    def stored(self) -> list[int]:
        """For `CiMemory`."""
        return sorted({*self._context.memory.reruns, *self._due})[-_REMEMBERED:]

    def _runs_to_repeat(self, failure: Failure) -> set[int]:
        is_new = failure.kind == "real" and all(red.streak == 1 for red in failure.reds)
        if not is_new and failure.kind not in ("flaky", "infrastructure"):
            return set()
        jobs = ((red, job) for red in failure.reds if (job := red.check.job) and job.attempt == 1)
        return {job.run for red, job in jobs if job.run not in self._done and self._is_safe(red)}

    def _is_safe(self, red: Red) -> bool:
        """A rerun also starts the jobs that needed the failed one. An old commit's could deploy it."""
        context, check = self._context, red.check
        if not red.is_latest or red.is_running or context.now - (check.finished or context.now) > _OLDEST:
            return False
        if context.settings.rerun_deployments:
            return True
        return not any(map(_DEPLOYS.search, (check.workflow, *red.rerun_with))) and (
            check.workflow not in self._with_environments
        )

    @cached_property
    def _with_environments(self) -> set[str]:
        """The names of the workflows in which a job has an `environment`."""
        mirror, head, names = self._context.mirror, self._context.head, set()
        for path in mirror.names(head, WORKFLOWS):
            with suppress(LoopError, LookupError, TypeError, AttributeError):
                workflow: Any = parse_yaml(mirror.read(head, path) or b"", path).data
                if any("environment" in job for job in workflow["jobs"].values()):
                    names.add(str(workflow.get("name") or path))
        return names
