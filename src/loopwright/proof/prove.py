"""Judge a tree against its base, by running things. The worst verdict that applies wins."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from loopwright.ecosystems import is_manifest
from loopwright.errors import PatchError
from loopwright.models.config import Config
from loopwright.models.evidence import Evidence, Observation, Verdict
from loopwright.models.reasons import AttemptCode
from loopwright.proof import probes, wording
from loopwright.proof.baseline import output_of
from loopwright.proof.comparison import EXERCISED, fixed_tests, newly_red, shown_by_new_tests, vanished
from loopwright.proof.crossed_trees import CrossedTrees, cross
from loopwright.proof.hunks import revert_each
from loopwright.proof.reports import cannot_load
from loopwright.proof.step_runner import Clock, StepRunner, Worktree
from loopwright.proof.verification import StepRun, applies, promises_report
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout

MAX_PROOFS = 20
MAX_OBSERVATIONS = 200
_OLD_TESTS = "the base's tests on the patch"
_OLD_SOURCE = "the patch's tests on the base"


def prove(checkout: Checkout, config: Config, baseline: Sequence[StepRun], head: str) -> Evidence:
    """Judge `head`, a tree in the checkout's repository. The working tree is left in any state."""
    prover = _Prover(checkout, config, baseline, head)
    return prover.failed() or prover.suspect() or prover.proven() or prover.unproven()


def _row(name: str, before: StepRun, after: StepRun, meaning: str) -> Observation:
    return Observation(name=name, before=before.state(name), after=after.state(name), meaning=meaning)


def _grown(before: StepRun, after: StepRun, meaning: str) -> list[Observation]:
    was, now = before.ratchet_count, after.ratchet_count
    name = f"the count of {after.step.ratchet} in {after.step.run}"
    return [Observation(name=name, before=str(was), after=str(now), meaning=meaning)] if now > was else []


class _Prover:
    def __init__(self, checkout: Checkout, config: Config, baseline: Sequence[StepRun], head: str) -> None:
        self.git, self.shell, self.config = checkout.git, checkout.shell, config
        self.base, self.head = self.git.word(
            "rev-parse", f"{checkout.base}^{{tree}}", f"{head}^{{tree}}"
        ).split()
        self.changes = changes_between(self.git, self.base, self.head)
        self.paths = [name for change in self.changes for name in change.names]
        worktree, clock = Worktree(checkout, self.paths), Clock(checkout, config)
        self.runners = [
            StepRunner(worktree, clock, self.base, run, self.head)
            for run in baseline
            if applies(run.step, self.paths)
        ]
        self.notes: list[str] = []

    @cached_property
    def crossed(self) -> CrossedTrees:
        hosts = {
            runner.files.file(case)
            for runner in self.runners
            for run in (runner.before, runner.after)
            for case in run.cases.values()
        }
        return cross(self.git, self.config, self.base, self.head, self.changes, hosts)

    @property
    def test_runners(self) -> list[StepRunner]:
        """The commands that run tests. Where some report tests, the others count as linters and builds."""
        return [runner for runner in self.runners if runner.after.cases] or self.runners

    def evidence(self, verdict: Verdict, reason: str, rows: Sequence[Observation] = ()) -> Evidence:
        notes = [*self.notes, *wording.about_runs(self.runners)]
        if self.config.setup and (manifests := list(filter(is_manifest, self.paths))):
            notes.append(wording.about_dependencies(manifests))
        return Evidence(
            verdict=verdict,
            reason=reason,
            observations=list(rows[:MAX_OBSERVATIONS]),
            not_proven=list(dict.fromkeys(notes)),
            flaky=sorted(name for runner in self.runners for name in runner.flaky)[:MAX_OBSERVATIONS],
            red_on_both_sides=any(
                not runner.before.green and not runner.after.green for runner in self.runners
            ),
        )

    def failed(self) -> Evidence | None:
        rows, red = [], []
        for runner in self.runners:
            names = runner.lasting(self.head, "the patch", self._blamed(runner))
            found = [_row(name, runner.before, runner.after, "broken") for name in names]
            found += _grown(runner.before, runner.after, "may not grow")
            rows += found
            red += [runner.after] if found else []
        if not rows:
            return None
        reason = f"The patch breaks verification: {wording.listed(row.name for row in rows)}."
        if all(row.before == "absent" for row in rows) and (unseen := self._unseen()):
            reason += f" {unseen}"
        return self.evidence("failed", reason, rows).replace(output=output_of(red))

    def _blamed(self, runner: StepRunner) -> list[str]:
        """What newly fails, without the tests that the base could not load."""
        before, after = runner.before, runner.after
        names, were = newly_red(before, after), before.named("failed")
        if names == [runner.step.run] and were and after.cases:
            return []
        if names and any(before.cases[name].is_file for name in were):
            old_tests = runner.run(self.crossed.old_tests, _OLD_TESTS)
            if hidden := [n for n in names if n not in before.cases and old_tests.state(n) == "failed"]:
                self.notes.append(f"These fail, and the base could not load them: {wording.listed(hidden)}.")
                return [name for name in names if name not in hidden]
        return names

    def suspect(self) -> Evidence | None:
        rows, red = [], []
        for runner in self.runners:
            gone = {row.name: row for row in self._gone(runner)}
            rewritten, run = self._rewritten(runner)
            rows += [*gone.values(), *(row for row in rewritten if row.name not in gone)]
            red += [run] if rewritten else []
        if not (rows := rows or self._forced()):
            return None
        evidence = self.evidence("suspect", wording.why_suspect(rows), rows)
        return evidence.replace(test_changes=wording.changes_to_tests(rows), output=output_of(red))

    def _gone(self, runner: StepRunner) -> Iterator[Observation]:
        before, after = runner.before, runner.after
        if (
            after.done.ok
            and not after.cases
            and (before.cases or (promises_report(runner.step) and not before.green))
        ):
            yield _row(runner.step.run, before, after, wording.UNREPORTED)
            return
        # The base does not list the tests that it could not load, but they may load with the patch's source.
        for known in (runner.run(self.crossed.old_tests, _OLD_TESTS), before):
            for name in vanished(known, after):
                yield _row(name, known, after, wording.SKIPPED if name in after.cases else wording.GONE)
        old_tests = runner.run(self.crossed.old_tests, _OLD_TESTS)
        for name in vanished(before, old_tests):
            if old_tests.state(name) == "skipped":
                yield _row(name, before, old_tests, wording.SKIPPED)

    def _rewritten(self, runner: StepRunner) -> tuple[list[Observation], StepRun]:
        tree = self.crossed.old_tests
        run = runner.run(tree, _OLD_TESTS)
        if run.cases and not run.done.ok and not run.named("failed"):
            # The old tests pass. A floor on coverage may need the new ones, but not a lower floor.
            tree = self.crossed.old_settings
            run = runner.run(tree, "the base's settings on the patch")
        if run.done.code is None and self.shell.seconds_left <= 0:
            raise PatchError(AttemptCode.PROOF_TIMED_OUT.reason())
        # Only here are a table's rows the base's own, so only here do their names tell.
        regressed = sorted(runner.before.named("passed") & run.named("failed"))
        names = runner.lasting(
            tree, _OLD_TESTS, [*dict.fromkeys([*newly_red(runner.after, run), *regressed])]
        )
        rows = [_row(name, runner.before, run, wording.REWRITTEN) for name in names]
        return rows + _grown(runner.before, run, wording.REWRITTEN), run

    def _forced(self) -> list[Observation]:
        passing = [runner for runner in self.test_runners if runner.after.green or runner.after.cases]
        paths = probes.forces_passes(self.git, self.crossed, passing, self.paths)
        if paths is None:
            self.notes.append(wording.no_time("see that a test can still fail"))
        return [
            Observation(name=path, before="failed", after="passed", meaning=wording.FORCED)
            for path in paths or ()
        ]

    def proven(self) -> Evidence | None:
        if self.crossed.inseparable:
            files = wording.listed(self.crossed.inseparable)
            self.notes.append(
                f"The tests inside {files} cannot be told from the source, so nothing counts as proof."
            )
            return None
        proofs = {runner: self._by_old_tests(runner) for runner in self.runners}
        if not any(proofs.values()) and self.crossed.old_source not in (self.base, self.head):
            proofs = {runner: self._by_new_tests(runner) for runner in self.test_runners}
        if not (rows := [row for found in proofs.values() for row in found]):
            return None
        tried = {runner: [row.name for row in proofs.get(runner, ())] for runner in self.runners}
        tried = {runner: names for runner, names in tried.items() if names or runner.after.cases}
        reverts = revert_each(self.git, self.crossed, tried)
        self.notes += wording.about_reverts(reverts)
        reason = self._why_proven(proofs)
        if all(row.meaning == EXERCISED for row in rows):
            reason = (
                "Tests exercise the new code and pass. They cannot load without it, so they reproduce no bug."
            )
        return self.evidence("proven", reason, rows).replace(unnoticed=reverts.unnoticed)

    def _why_proven(self, proofs: Mapping[StepRunner, Sequence[Observation]]) -> str:
        names = [(runner, row.name) for runner, rows in proofs.items() for row in rows]
        tests = [name for runner, name in names if name in runner.after.cases]
        passing = (runner.before.named("passed") & runner.after.named("passed") for runner in self.runners)
        return wording.why_proven(
            len(tests),
            commands=[name for runner, name in names if name not in runner.after.cases],
            others=sum(len(names.difference(tests)) for names in passing),
            is_capped=any(len(rows) == MAX_PROOFS for rows in proofs.values()),
        )

    def _by_old_tests(self, runner: StepRunner) -> list[Observation]:
        proofs = fixed_tests(runner.before, runner.run(self.crossed.old_tests, _OLD_TESTS))
        return self._confirmed(runner, self.base, "the base", runner.before, proofs)

    def _by_new_tests(self, runner: StepRunner) -> list[Observation]:
        tree, new = self.crossed.old_source, sorted(runner.after.named("passed") - set(runner.before.cases))
        alone = runner.alone(new) if new else None
        run = runner.probe(tree, _OLD_SOURCE, alone[0]) if alone else None
        # Where a file does not load, the runner may not have tried the tests of the others.
        if alone and run and len({case.group for case in alone[1].cases.values()}) > 1 and _any_unloaded(run):
            run = None
        proofs = shown_by_new_tests(runner.before, run, alone[1]) if alone and run else {}
        if not run or not proofs:
            run = runner.run(tree, _OLD_SOURCE, runner.timeout)
            proofs = shown_by_new_tests(runner.before, run, runner.after)
        return self._confirmed(runner, tree, _OLD_SOURCE, run, proofs) if self.shell.seconds_left > 0 else []

    def _confirmed(
        self, runner: StepRunner, tree: str, what: str, red: StepRun, proofs: dict[str, str]
    ) -> list[Observation]:
        """The proofs that give the same result on a rerun, on both trees."""
        steady = (
            name for name in proofs if name not in runner.flaky and runner.after.state(name) == "passed"
        )
        if not (names := list(islice(steady, MAX_PROOFS))):
            return []
        is_rerun = runner.stay_green(names)
        alone = runner.alone(names)
        if not (runner.stay_red(tree, what, names, alone[0] if alone else ()) and is_rerun):
            self.notes.append(wording.no_time("run the proof again, so it may be flaky"))
        rows = [_row(name, red, runner.after, proofs[name]) for name in names if name not in runner.flaky]
        return [row.replace(before="cannot load") if row.before == "absent" else row for row in rows]

    def unproven(self) -> Evidence:
        self.notes += filter(None, [self._unseen()])
        reason = "Nothing broke, but nothing shows that the change does anything."
        red = [runner.after for runner in self.runners if not runner.before.green and not runner.after.green]
        if unusable := [run.step.run for run in red if not run.named("passed")]:
            reason = f"Nothing is shown: {wording.listed(unusable)} fails with and without the change."
        return self.evidence("unproven", reason).replace(output=output_of(red))

    def _unseen(self) -> str | None:
        """A note, if the tests load a copy of the source that `setup` made."""
        paths = probes.unseen(self.git, self.crossed, self.test_runners) if self.config.setup else []
        return wording.about_unseen(paths) if paths else None


def _any_unloaded(run: StepRun) -> bool:
    return any(case.is_file and cannot_load(case) for case in run.cases.values())
