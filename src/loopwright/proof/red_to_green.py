"""What fails without a patch and passes with it."""

import re
from itertools import islice

from loopwright.models.evidence import Observation
from loopwright.proof import wording
from loopwright.proof.comparison import NEW_BEHAVIOUR, REPRODUCED, fixed_tests, shown_by_new_tests
from loopwright.proof.context import ProofContext, row
from loopwright.proof.reports import cannot_load
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.verification import StepRun
from loopwright.text.names import listed

MAX_PROOFS = 20
_OLD_SOURCE = "the patch's tests on the base"
_ASKS_FOR_A_FEATURE = re.compile(
    r"(?i)\W*(?:feat(?:ure)?|add(?:s|ed)?|support|allow|accept|implement|introduce)\b"
)


def red_to_green(proof: ProofContext) -> dict[StepRunner, list[Observation]]:
    if proof.crossed.inseparable:
        files = listed(proof.crossed.inseparable)
        proof.notes.append(
            f"The tests inside {files} cannot be told from the source, so nothing counts as proof."
        )
        return {}
    found = {runner: _by_old_tests(proof, runner) for runner in proof.runners}
    if not any(found.values()) and proof.crossed.old_source not in (proof.base, proof.head):
        found = {runner: _by_new_tests(proof, runner) for runner in proof.test_runners}
    return found


def _by_old_tests(proof: ProofContext, runner: StepRunner) -> list[Observation]:
    meanings = fixed_tests(runner.before, proof.old_tests(runner))
    return _confirmed(proof, runner, proof.base, "the base", runner.before, meanings)


def _by_new_tests(proof: ProofContext, runner: StepRunner) -> list[Observation]:
    tree, new = proof.crossed.old_source, sorted(runner.after.named("passed") - set(runner.before.cases))
    likely = [*new, *proof.edited_tests(runner), *_expect_otherwise(proof, runner)]
    alone = runner.alone(likely) if likely else None
    run = runner.probe(tree, _OLD_SOURCE, alone[0]) if alone else None
    # Where a file does not load, the runner may not have tried the tests of the others.
    if alone and run and len({alone[1].cases[name].group for name in likely}) > 1 and _any_unloaded(run):
        run = None
    meanings = shown_by_new_tests(runner.before, run, alone[1]) if alone and run else {}
    if not run or not meanings:
        run = runner.run(tree, _OLD_SOURCE, runner.timeout)
        meanings = shown_by_new_tests(runner.before, run, runner.after)
    if _ASKS_FOR_A_FEATURE.match(proof.purpose) or proof.parsed.tests_use_new_names:
        meanings = {name: NEW_BEHAVIOUR if each == REPRODUCED else each for name, each in meanings.items()}
    return _confirmed(proof, runner, tree, _OLD_SOURCE, run, meanings) if proof.shell.seconds_left > 0 else []


def _expect_otherwise(proof: ProofContext, runner: StepRunner) -> list[str]:
    return sorted(proof.old_tests(runner).named("failed") & runner.after.named("passed"))


def _any_unloaded(run: StepRun) -> bool:
    return any(case.is_file and cannot_load(case) for case in run.cases.values())


def _confirmed(
    proof: ProofContext, runner: StepRunner, tree: str, what: str, red: StepRun, meanings: dict[str, str]
) -> list[Observation]:
    """The proofs that give the same result on a rerun, on both trees."""
    steady = (name for name in meanings if name not in runner.flaky and runner.after.state(name) == "passed")
    if not (names := list(islice(steady, MAX_PROOFS))):
        return []
    is_rerun = runner.stay_green(names)
    alone = runner.alone(names)
    if not (runner.stay_red(tree, what, names, alone[0] if alone else ()) and is_rerun):
        proof.notes.append(wording.no_time("run the proof again, so it may be flaky"))
    rows = [row(name, red, runner.after, meanings[name]) for name in names if name not in runner.flaky]
    return [each.replace(before="cannot load") if each.before == "absent" else each for each in rows]
