"""The history of flaky jobs."""

from collections.abc import Sequence
from datetime import timedelta

from loopwright.loops.common.causes import Causes
from loopwright.loops.common.ci_memory import CiMemory, Flake
from loopwright.loops.common.failures import results
from loopwright.loops.spec import LoopContext
from loopwright.models.facts import CheckedCommit

REMEMBERED = timedelta(days=60)


class Flakes:
    def __init__(self, context: LoopContext) -> None:
        self._today = context.now
        self._oldest = f"{context.now - REMEMBERED:%Y-%m-%d}"
        kept = {
            key: flake for each in CiMemory.of_every_loop(context.state) for key, flake in each.flakes.items()
        }
        self._flakes = {key: flake for key, flake in kept.items() if flake.day >= self._oldest}

    def notice(self, history: Sequence[CheckedCommit], causes: Causes) -> None:
        for commit in history:
            for last, *before in filter(None, map(results, commit.checks)):
                failed = next((each for each in before if each.state == "failed"), None)
                key = f"{commit.sha[:12]} {last.workflow} {last.name}"
                if not failed or last.state != "passed":
                    continue
                if (day := f"{failed.finished or self._today:%Y-%m-%d}") < self._oldest:
                    continue
                cause = causes.of(failed)
                if key in self._flakes or (cause.is_infrastructure if cause else causes.is_incomplete):
                    continue
                self._flakes[key] = Flake(
                    day, last.workflow, last.name, cause.id if cause else "", failed.url or ""
                )

    @property
    def all(self) -> list[Flake]:
        return sorted(self._flakes.values())

    @property
    def causes(self) -> set[str]:
        return {flake.cause for flake in self._flakes.values()}

    @property
    def stored(self) -> dict[str, Flake]:
        """For `CiMemory`."""
        return dict(self._flakes)
