"""Run a `verify` command on trees. Runs that the verdict needs are cached, and the rest have a time limit."""

from collections.abc import Sequence
from functools import cached_property

from loopwright.ecosystems import ecosystem_of
from loopwright.models.config import Config
from loopwright.models.values import duration
from loopwright.proof.selection import FileIndex
from loopwright.proof.verification import StepRun, run_step, timeout_after
from loopwright.workspace.checkout import Checkout

MAX_SELECTED = 50


class Clock:
    """The time that is left for runs which the verdict can do without."""

    def __init__(self, checkout: Checkout, config: Config) -> None:
        self._shell = checkout.shell
        self._left = duration(config.proof.time_limit).total_seconds()

    @property
    def left(self) -> float:
        # The checker comes afterwards, in the same job.
        return min(self._left, self._shell.seconds_left / 2)

    def spend(self, seconds: float) -> None:
        self._left -= seconds


class Worktree:
    """The one working tree, which every command's runs share."""

    def __init__(self, checkout: Checkout, changed: Sequence[str]) -> None:
        self.checkout = checkout
        folders = {ecosystem_of(path).stale_cache(path) for path in changed}
        self._caches = [checkout.root / folder for folder in folders if folder]

    def show(self, tree: str) -> None:
        self.checkout.switch(tree)
        if stale := [str(cache) for cache in self._caches if cache.is_dir()]:
            self.checkout.shell.trusted('rm -rf -- "$@"', *stale)


def _retried(run: StepRun) -> set[str]:
    return {name for name, case in run.cases.items() if case.is_flaky}


class StepRunner:
    """One `verify` command."""

    def __init__(self, worktree: Worktree, clock: Clock, base: str, baseline: StepRun, head: str) -> None:
        self._worktree, self._clock, self._head = worktree, clock, head
        self.step = baseline.step
        self.before = baseline
        self._runs = {base: baseline}
        self._on_head: dict[tuple[str, ...], StepRun | None] = {}
        self.flaky = _retried(baseline)

    @property
    def after(self) -> StepRun:
        return self.run(self._head, "the patch")

    @cached_property
    def files(self) -> FileIndex:
        git = self._worktree.checkout.git
        return FileIndex({*git.names(self._worktree.checkout.base), *git.names(self._head)}, self.step)

    @property
    def timeout(self) -> float:
        return timeout_after(self.before, self.after)

    def run(self, tree: str, what: str, seconds: float = float("inf")) -> StepRun:
        if tree not in self._runs:
            self._worktree.show(tree)
            self._runs[tree] = run_step(self._worktree.checkout, self.step, what, seconds=seconds)
            self.flaky |= _retried(self._runs[tree])
        return self._runs[tree]

    def probe(self, tree: str, what: str, tests: Sequence[str] = ()) -> StepRun | None:
        """A fresh run of `tests`, or of everything. None if there is no time for it."""
        left = self._clock.left
        if left <= (0 if any(tests) else self.after.seconds):
            return None
        self._worktree.show(tree)
        run = run_step(self._worktree.checkout, self.step, what, tests, min(left, self.timeout))
        self._clock.spend(run.seconds)
        return None if run.done.code is None and left < self.timeout else run

    def selectors(self, run: StepRun, names: Sequence[str]) -> tuple[str, ...]:
        """What selects these tests for `only`. Empty unless it can run them all."""
        if not self.step.only or not all(name in run.cases for name in names):
            return ()
        selectors = sorted({self.files.selector(run.cases[name]) for name in names})
        is_usable = all(word and word.isprintable() and not word.startswith("-") for word in selectors)
        return tuple(selectors) if is_usable and len(selectors) <= MAX_SELECTED else ()

    def alone(self, names: Sequence[str]) -> tuple[tuple[str, ...], StepRun] | None:
        """The selectors of tests that pass with the patch, and their run, if they also pass on their own."""
        for tests, run in self._on_head.items():
            if run and all(run.state(name) == "passed" for name in names):
                return tests, run
        if (tests := self.selectors(self.after, names)) and tests not in self._on_head:
            self._on_head[tests] = self.probe(self._head, "single tests with the patch", tests)
            return self.alone(names)
        return None

    def stay_green(self, names: Sequence[str]) -> bool:
        """Run again what passed with the patch, and note what flips. False if there was no time."""
        if self.alone(names):
            return True
        if again := self.probe(self._head, "the patch, again"):
            self.flaky.update(name for name in names if again.state(name) != "passed")
        return again is not None

    def stay_red(self, tree: str, what: str, names: Sequence[str], tests: Sequence[str]) -> bool:
        """Run again what did not pass on `tree`, and note what flips. False if there was no time."""
        again = self.probe(tree, f"{what}, again", tests) if tests else None
        # A test that passes on its own may still fail, every time, among the others.
        if not again or any(again.state(name) == "passed" for name in names):
            again = self.probe(tree, f"{what}, again")
        if not again:
            return False
        self.flaky.update(name for name in names if again.state(name) == "passed")
        if self.step.run in self.flaky and again.green:
            self._runs[tree] = again
        return True

    def lasting(self, tree: str, what: str, names: Sequence[str]) -> list[str]:
        """Those of the failures on `tree` that a rerun does not show to be flaky."""
        first = self._runs[tree]
        if (names := [name for name in names if name not in self.flaky]) and first.done.code is not None:
            self.stay_red(tree, what, names, self.selectors(first, names[:MAX_SELECTED]))
        return [name for name in names if name not in self.flaky]
