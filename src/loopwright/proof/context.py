"""One patch under proof: its trees, its commands, and what has been noted about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from loopwright.models.config import Config
from loopwright.models.evidence import Observation
from loopwright.proof.changed_files import ParsedPatch
from loopwright.proof.crossed_trees import CrossedTrees, cross
from loopwright.proof.file_kinds import matcher_for_tests
from loopwright.proof.step_runner import Clock, StepRunner, Worktree
from loopwright.proof.verification import StepRun, applies, is_linter
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.declarations import dependency_change

OLD_TESTS = "the base's tests on the patch"


def row(name: str, before: StepRun, after: StepRun, meaning: str) -> Observation:
    return Observation(name=name, before=before.state(name), after=after.state(name), meaning=meaning)


def grown(before: StepRun, after: StepRun, meaning: str) -> list[Observation]:
    was, now = before.ratchet_count, after.ratchet_count
    name = f"the count of {after.step.ratchet} in {after.step.run}"
    return [Observation(name=name, before=str(was), after=str(now), meaning=meaning)] if now > was else []


class ProofContext:
    def __init__(
        self, checkout: Checkout, config: Config, baseline: Sequence[StepRun], head: str, purpose: str
    ) -> None:
        self.git, self.shell, self.config, self.purpose = checkout.git, checkout.shell, config, purpose
        self.base, self.head = self.git.word(
            "rev-parse", f"{checkout.base}^{{tree}}", f"{head}^{{tree}}"
        ).split()
        self.changes = changes_between(self.git, self.base, self.head)
        self.paths = [name for change in self.changes for name in change.names]
        self.dependencies = dependency_change(self.git, self.base, self.head)
        self._is_installed = checkout.installed == self.dependencies.declared
        worktree, self.clock = Worktree(checkout, self.paths), Clock(checkout, config)
        self.runners = [
            StepRunner(worktree, self.clock, self.base, run, self.head)
            for run in baseline
            if applies(run.step, self.paths)
        ]
        self.notes: list[str] = []

    @cached_property
    def parsed(self) -> ParsedPatch:
        return ParsedPatch(self.git, self.base, self.head, self.changes, matcher_for_tests(self.config))

    @cached_property
    def crossed(self) -> CrossedTrees:
        hosts = {
            runner.files.file(case)
            for runner in self.runners
            for run in (runner.before, runner.after)
            for case in run.cases.values()
        }
        trees = cross(self.git, self.config, self.base, self.head, self.changes, hosts)
        if not (self._is_installed and self.dependencies.only_adds):
            return trees
        # Otherwise any test that imports a new package would fail on the base, and pass for a proof.
        return replace(trees, old_source=self.git.with_files(trees.old_source, self.dependencies.files))

    @property
    def test_runners(self) -> list[StepRunner]:
        """The commands that run tests. Where some report tests, the others count as linters and builds."""
        reporting = [runner for runner in self.runners if runner.after.cases]
        return reporting or [runner for runner in self.runners if not is_linter(runner.step)]

    def old_tests(self, runner: StepRunner) -> StepRun:
        return runner.run(self.crossed.old_tests, OLD_TESTS)

    def edited_tests(self, runner: StepRunner) -> list[str]:
        """The existing tests whose code the patch changes, and which pass with it."""
        passing = sorted(runner.after.named("passed").intersection(runner.before.cases))
        titles = tuple(self.parsed.edited_titles)
        return [name for name in passing if runner.after.cases[name].name.partition("[")[0].endswith(titles)]
