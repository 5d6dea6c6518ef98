"""Judge a fix for a flaky test by repeating that test on both sides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.models.evidence import Observation
from loopwright.proof import wording
from loopwright.proof.context import ProofContext
from loopwright.proof.step_runner import StepRunner

_ABOUT_FLAKES = re.compile(
    r"(?i)flak(?:y|ey|e|iness)|intermittent|sporadic|non-?determin|race condition|at random"
)
_ABOUT_RACES = re.compile(rf"{_ABOUT_FLAKES.pattern}|\brac(?:es?|y)\b")
_ENOUGH_FAILURES = 6
"""If nothing had changed, six failures would all fall on the base's side once in 64 times."""
_MOST_RUNS = 100
_RUNS_TO_SEE_A_FAILURE = 30
_RUNS_TO_SEE_A_PASS = 10
_MOST_TESTS = 5
FIXED_FLAKE = "flaky test fixed: repeated on both sides"
STILL_FLAKY = "flaky: repeated on both sides"


@dataclass
class Repeats:
    name: str
    runs: int = 0
    base_failures: int = 0
    patch_failures: int = 0

    @property
    def is_flaky_on_the_base(self) -> bool:
        return 0 < self.base_failures < self.runs

    @property
    def is_fixed(self) -> bool:
        return (
            self.is_flaky_on_the_base and self.base_failures >= _ENOUGH_FAILURES and not self.patch_failures
        )

    @property
    def is_decided(self) -> bool:
        if self.is_flaky_on_the_base:
            is_too_rare = self.runs >= _RUNS_TO_SEE_A_FAILURE * (self.base_failures + 1)
            return self.base_failures >= _ENOUGH_FAILURES or is_too_rare
        return self.runs >= (_RUNS_TO_SEE_A_PASS if self.base_failures else _RUNS_TO_SEE_A_FAILURE)

    def observation(self) -> Observation:
        before, after = (f"failed {n} of {self.runs} runs" for n in (self.base_failures, self.patch_failures))
        meaning = FIXED_FLAKE if self.is_fixed else STILL_FLAKY
        return Observation(name=self.name, before=before, after=after, meaning=meaning)


def repeat_suspected(proof: ProofContext) -> list[Repeats]:
    """The tests that are flaky on the base, of those that the patch may be meant to steady."""
    found = []
    for runner in proof.test_runners:
        if names := _suspected(proof, runner):
            found += (flaky := _repeat(proof, runner, names, proof.base))
            runner.flaky.update(each.name for each in flaky)
    return found


def repeat_new_tests(proof: ProofContext) -> list[Repeats]:
    """The new tests that fail only now and then without the change, as a test of a race does."""
    if not proof.crossed.source or proof.crossed.inseparable or not _ABOUT_RACES.search(proof.purpose):
        return []
    found = []
    for runner in proof.test_runners:
        names = sorted(runner.after.named("passed") - set(runner.before.cases))[:_MOST_TESTS]
        if names and runner.alone(names):
            found += (flaky := _repeat(proof, runner, names, proof.crossed.old_source))
            if not any(each.is_fixed for each in flaky):
                proof.notes.append(wording.about_unshown_race(names))
    return found


def _suspected(proof: ProofContext, runner: StepRunner) -> list[str]:
    before, after = runner.before, runner.after
    is_said, is_only_tests = bool(_ABOUT_FLAKES.search(proof.purpose)), not proof.crossed.source
    if not after.cases:
        return [runner.step.run] if after.green and (is_said or (is_only_tests and not before.green)) else []
    names = sorted(before.named("failed") & after.named("passed"))
    if is_said:
        passing = sorted(after.named("passed").intersection(before.cases))
        names += [name for name in passing if after.cases[name].name.partition("[")[0] in proof.purpose]
    if is_said or (is_only_tests and runner.step.only and after.cases.keys() == before.cases.keys()):
        names += proof.edited_tests(runner)
    names = list(dict.fromkeys(names))
    # Many whole runs are worth their time only on a sign of flakiness.
    is_affordable = runner.step.only or is_said or is_only_tests
    return names[:_MOST_TESTS] if is_affordable and (is_said or len(names) <= _MOST_TESTS) else []


def _repeat(proof: ProofContext, runner: StepRunner, names: Sequence[str], before: str) -> list[Repeats]:
    counts, tests = [Repeats(name) for name in names], runner.selectors(runner.after, names)
    # The patch's side needs as long again, and other probes come after.
    reserve = proof.clock.left * 2 / 3
    for _ in range(_MOST_RUNS):
        flaky = [each for each in counts if each.is_flaky_on_the_base]
        if all(each.is_decided for each in flaky or counts) or proof.clock.left < reserve:
            break
        if not (run := runner.probe(before, "repeating on the base", tests)):
            break
        for each in counts:
            each.runs += 1
            each.base_failures += run.state(each.name) not in ("passed", "absent", "skipped")
    flaky = [each for each in counts if each.is_flaky_on_the_base]
    for _ in range(flaky[0].runs if flaky else 0):
        if not (run := runner.probe(proof.head, "repeating on the patch", tests)):
            proof.notes.append(wording.no_time("repeat a flaky test on the patch"))
            runner.flaky.update(each.name for each in flaky)
            return []
        for each in flaky:
            each.patch_failures += run.state(each.name) != "passed"
    return flaky
