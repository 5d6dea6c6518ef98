"""Run a past fix's own tests: first to see that they tell it from its parent, then to score a patch."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from loopwright.ecosystems.dependencies.approval import PackageApproval
from loopwright.errors import Cancelled, LoopError, PatchError
from loopwright.models.config import Config
from loopwright.proof.baseline import run_baseline
from loopwright.proof.comparison import EXERCISED, shown_by_new_tests
from loopwright.proof.crossed_trees import cross
from loopwright.proof.step_runner import Worktree
from loopwright.proof.verification import StepRun, run_step, timeout_after
from loopwright.replay.past_fixes import Fix, Skipped, as_fix, latest_commits
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.git import Git
from loopwright.workspace.installer import BuildInDoubt, Installer, InstallRefused
from loopwright.workspace.preparation import prepared
from loopwright.workspace.sandbox import require_sandbox

TRIES_A_CASE = 5
"""The search sets up at most this many commits for each case that is wanted."""

HiddenTest = tuple[int, str]
"""The position of a `verify` command, and a test's name or the command itself."""


@dataclass(frozen=True)
class ReplayCase:
    fix: Fix
    deciding: frozenset[HiddenTest]
    """The tests that fail on the parent, and pass with the true fix."""
    kept: frozenset[HiddenTest]
    """The tests that pass both before and after the true fix."""
    timeout: float
    """A command that takes longer than this hangs."""
    needs_names: bool
    """Without the fix, tests cannot even load, so a patch must hit on the same new names."""


@dataclass(frozen=True)
class Score:
    still_red: list[str]
    broken: list[str]

    @property
    def solved(self) -> bool:
        return not self.still_red and not self.broken


@dataclass
class Search:
    cases: list[ReplayCase] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    ended: str = "no more commits are in range"


def green_in(runs: Sequence[StepRun]) -> frozenset[HiddenTest]:
    """What passes. A command that reports no tests counts as one test."""
    return frozenset(
        (position, name)
        for position, run in enumerate(runs)
        for name in run.cases or [run.step.run]
        if run.state(name) == "passed"
    )


def red_in(runs: Sequence[StepRun], checks: frozenset[HiddenTest]) -> frozenset[HiddenTest]:
    """What does not pass, which includes a skipped or absent test."""
    return frozenset((position, name) for position, name in checks if runs[position].state(name) != "passed")


def deciding_checks(
    parent: Sequence[StepRun], unfixed: Sequence[StepRun], fixed: Sequence[StepRun]
) -> dict[HiddenTest, str]:
    """The checks that the fix makes pass, each with why it failed. Linters make no case."""
    has_reports = any(run.cases for run in fixed)
    return {
        (position, name): meaning
        for position, runs in enumerate(zip(parent, unfixed, fixed, strict=True))
        if runs[-1].cases or not has_reports
        for name, meaning in shown_by_new_tests(*runs).items()
    }


def names_of(checks: frozenset[HiddenTest]) -> list[str]:
    return [name for _, name in sorted(checks)]


@dataclass
class Examiner:
    """Finds and scores cases, in checkouts of its own, so no agent works where the hidden tests have been."""

    git: Git
    config: Config
    environ: Mapping[str, str]
    stop: threading.Event
    say: Callable[[str], None]
    _scores: dict[tuple[str, str], Score] = field(default_factory=dict, init=False)

    def search(self, head: str, commits: int, wanted: int) -> Search:
        """Find cases, newest first."""
        if not self.config.verify:
            raise LoopError(
                "loop.yaml has no `verify` command.", "Add the one that runs the tests, and commit it."
            )
        if self.config.sandbox != "none":
            require_sandbox(self.environ)
        search, tried = Search(), 0
        for commit in latest_commits(self.git, head, commits):
            if self.stop.is_set():
                raise Cancelled
            found: Fix | ReplayCase | Skipped = as_fix(self.git, self.config, commit)
            if isinstance(found, Fix):
                tried += 1
                self.say(f"{commit[:8]}: trying `{found.title}`")
                found = self.validated(found)
                said = (
                    f"case {len(search.cases) + 1} of {wanted}"
                    if isinstance(found, ReplayCase)
                    else found.reason
                )
                self.say(f"{commit[:8]}: {said}")
            if isinstance(found, ReplayCase):
                search.cases.append(found)
            else:
                search.skipped.append(found)
            if len(search.cases) == wanted:
                search.ended = "as many cases as were asked for are found"
                break
            if tried == TRIES_A_CASE * wanted:
                search.ended = f"{tried} commits were set up, which is the most for that many cases"
                break
        return search

    def validated(self, fix: Fix) -> ReplayCase | Skipped:
        try:
            with self._checkout(fix) as checkout:
                return self._validated(fix, checkout)
        except (LoopError, PatchError) as error:
            detail = error.cause if isinstance(error, LoopError) else str(error)
            return Skipped(fix.commit, "today's set-up does not work on its parent", detail)

    def score(self, case: ReplayCase, patch: bytes) -> Score:
        tree = self._under_its_tests(case.fix, patch)
        if (key := (case.fix.commit, tree)) not in self._scores:
            self.say(f"{case.fix.commit[:8]}: running the hidden tests")
            self._scores[key] = self._scored(case, tree)
        return self._scores[key]

    def _scored(self, case: ReplayCase, tree: str) -> Score:
        with self._checkout(case.fix) as checkout:
            checkout.settle_in()
            try:
                approval = PackageApproval(f"{case.fix.title}\n{case.fix.body}")
                with suppress(InstallRefused, BuildInDoubt):
                    Installer(checkout, self.config, approval).install(self._own(checkout, tree))
                runs = self._run(checkout, tree, case.timeout)
                still_red, broken = red_in(runs, case.deciding), red_in(runs, case.kept)
                if broken and not still_red:
                    # A flaky test elsewhere must not cost the case.
                    broken = red_in(self._run(checkout, tree, case.timeout), broken)
            except PatchError:
                still_red, broken = case.deciding, frozenset()
        return Score(names_of(still_red), names_of(broken))

    def _validated(self, fix: Fix, checkout: Checkout) -> ReplayCase | Skipped:
        # As strict as the maker's job, for which a parent that cannot be verified would be trouble.
        parent = run_baseline(checkout, self.config, f"{fix.title}\n{fix.body}")
        fixed = self._run(checkout, fix.commit)
        if not green_in(fixed):
            return Skipped(fix.commit, "nothing passes on the commit itself")
        limit = timeout_after(*parent, *fixed)
        tree = self._under_its_tests(fix, b"")
        unfixed = self._run(checkout, tree, limit)
        if not (deciding := deciding_checks(parent, unfixed, fixed)):
            return Skipped(fix.commit, "no test goes from red to green")
        if not (steady := red_in(self._run(checkout, tree, limit), frozenset(deciding))):
            return Skipped(fix.commit, "its red tests are flaky")
        self._scores[fix.commit, tree] = Score(names_of(steady), [])
        # A test that comes only with the fix's own source or prose is one that no other patch could pass.
        kept = green_in(fixed) & (green_in(parent) | green_in(unfixed))
        return ReplayCase(fix, steady, kept.difference(deciding), limit, EXERCISED in deciding.values())

    def _under_its_tests(self, fix: Fix, patch: bytes) -> str:
        """The patched parent, with every test and test setting as the true fix has it."""
        tree = self.git.apply(fix.parent, patch)
        changes = changes_between(self.git, fix.commit, tree)
        return cross(self.git, self.config, fix.commit, tree, changes, ()).old_tests

    def _own(self, checkout: Checkout, tree: str) -> str:
        """The same tree, in the checkout's repository."""
        return checkout.git.apply(checkout.base, self.git.diff(checkout.base, tree))

    def _run(self, checkout: Checkout, tree: str, seconds: float = float("inf")) -> list[StepRun]:
        changed = [change.path for change in changes_between(self.git, checkout.base, tree)]
        Worktree(checkout, changed).show(self._own(checkout, tree))
        return [
            run_step(checkout, step, "the hidden tests", seconds=seconds) for step in self.config.verify_steps
        ]

    def _checkout(self, fix: Fix) -> AbstractContextManager[Checkout]:
        return prepared(self.git, fix.parent, self.config, self.environ, self.stop)
