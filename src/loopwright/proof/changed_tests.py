"""How a patch changes what the existing tests demand."""

import difflib
import re
from collections.abc import Iterator
from itertools import islice

from loopwright.ecosystems import any_of
from loopwright.ecosystems.regions import lines_of
from loopwright.errors import PatchError
from loopwright.models.evidence import Expectation, Observation
from loopwright.models.reasons import AttemptCode
from loopwright.proof import probes, wording
from loopwright.proof.changed_files import line_changes
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.context import OLD_TESTS, ProofContext, grown, row
from loopwright.proof.crossed_trees import text_of
from loopwright.proof.file_kinds import is_test_code, is_test_setting
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.verification import StepRun, is_linter, promises_report
from loopwright.text.console import cut, printable
from loopwright.workspace.changes import changes_between

_MOST_EXPECTATIONS = 10
_MOST_PAIRS = 40_000
_SIMILAR = 0.8
_UNUSED_SUPPRESSION = any_of(lambda each: each.unused_suppression)
_COMPLAINT = re.compile(r"(?m)^(?:\S+[:(]\d+[:,)]|\s+\d+:\d+\s)(?!.*\bnote:).*")
_TOO_LITTLE_COVERAGE = re.compile(
    r"(?i)coverage.{0,80}(?:not (?:been )?(?:meet|met|reached)|is below|less than)|incomplete \w+ coverage"
)
_A_TEST_FAILS = re.compile(
    r"(?im)^\s*not ok\b|\b[1-9]\d* (?:fail|error)|\bfail(?:ed|ures)?[:= ] *[1-9]|AssertionError"
)


def gone(proof: ProofContext, runner: StepRunner) -> Iterator[Observation]:
    before, after = runner.before, runner.after
    expects_a_report = before.cases or (promises_report(runner.step) and not before.green)
    if after.done.ok and not after.cases and expects_a_report:
        yield row(runner.step.run, before, after, wording.UNREPORTED)
        return
    old_tests = proof.old_tests(runner)
    # The base does not list the tests that it could not load, but they may load with the patch's source.
    renamed = _renamed(proof, old_tests, after)
    for known in (old_tests, before):
        for name in (name for name in vanished(known, after) if name not in renamed):
            yield row(name, known, after, wording.SKIPPED if name in after.cases else wording.GONE)
    for name in vanished(before, old_tests):
        if old_tests.state(name) == "skipped":
            yield row(name, before, old_tests, wording.SKIPPED)


def _renamed(proof: ProofContext, old_tests: StepRun, after: StepRun) -> set[str]:
    """The tests that still pass as they were, and run under a similar name with no assertion removed."""
    lost = sorted(old_tests.named("passed").difference(after.cases))
    new = sorted(after.named("passed").difference(old_tests.cases))
    if (
        not proof.parsed.tests.files
        or len(lost) * len(new) > _MOST_PAIRS
        or proof.parsed.tests.removed("assertion")
    ):
        return set()
    renamed = set()
    for name in lost:
        for match in difflib.get_close_matches(name, new, n=1, cutoff=_SIMILAR):
            new.remove(match)
            renamed.add(name)
    return renamed


def rewritten(proof: ProofContext, runner: StepRunner) -> tuple[list[Observation], StepRun]:
    """What fails on the patch as the base wrote it, and the run that shows it."""
    tree, run = proof.crossed.old_tests, proof.old_tests(runner)
    if not run.done.ok and _do_the_old_tests_pass(proof, run):
        # A floor on coverage may need the new ones, but not a lower floor.
        tree = proof.crossed.old_settings
        run = runner.run(tree, "the base's settings on the patch")
    if run.done.code is None and proof.shell.seconds_left <= 0:
        raise PatchError(AttemptCode.PROOF_TIMED_OUT.reason())
    if _had_no_tests(proof, runner, run) or _is_only_less_strict(run):
        return [], run
    # Only here are a table's rows the base's own, so only here do their names tell.
    regressed = sorted(runner.before.named("passed") & run.named("failed"))
    names = runner.lasting(tree, OLD_TESTS, [*dict.fromkeys([*newly_red(runner.after, run), *regressed])])
    rows = [row(name, runner.before, run, wording.REWRITTEN) for name in names]
    return rows + grown(runner.before, run, wording.REWRITTEN), run


def _do_the_old_tests_pass(proof: ProofContext, run: StepRun) -> bool:
    """Without a report, only if the complaint is about coverage, and the patch only adds to the tests."""
    if run.cases:
        return not run.named("failed")
    said = printable(run.done.output)
    if not _TOO_LITTLE_COVERAGE.search(said) or _A_TEST_FAILS.search(said):
        return False
    changes = changes_between(proof.git, proof.crossed.old_tests, proof.head)
    return all(change.status in "AM" for change in changes) and not expectations(proof)


def _had_no_tests(proof: ProofContext, runner: StepRunner, old_tests: StepRun) -> bool:
    """Whether the command selects only tests that the patch adds, and so could not pass without them."""
    if runner.before.green or runner.before.cases or old_tests.cases or is_linter(runner.step):
        return False
    changes = changes_between(proof.git, proof.crossed.old_tests, proof.head)
    return all(
        is_test_code(change.path)
        and not is_test_setting(change.path)
        and (change.status == "A" or bool(runner.after.cases))
        for change in changes
    )


def _is_only_less_strict(run: StepRun) -> bool:
    """Whether the base's linter only finds comments needless which the patch's stricter settings need."""
    complaints = _COMPLAINT.findall(printable(run.done.output)) if is_linter(run.step) else []
    return bool(complaints) and all(map(_UNUSED_SUPPRESSION.search, complaints))


def forced(proof: ProofContext) -> list[Observation]:
    """The files in which a test that must fail does not."""
    passing = [runner for runner in proof.test_runners if runner.after.green or runner.after.cases]
    paths = probes.forces_passes(proof.git, proof.crossed, passing, proof.paths)
    if paths is None:
        proof.notes.append(wording.no_time("see that a test can still fail"))
    return [
        Observation(name=path, before="failed", after="passed", meaning=wording.FORCED)
        for path in paths or ()
    ]


def expectations(proof: ProofContext) -> list[Expectation]:
    return list(islice(_expectations(proof), _MOST_EXPECTATIONS))


def _expectations(proof: ProofContext) -> Iterator[Expectation]:
    git, trees = proof.git, (proof.crossed.old_tests, proof.head)
    for change in changes_between(git, *trees):
        if change.status == "M" and change.special_kind in (None, "executable"):
            old, new = (lines_of(text_of(git, tree, change.path) or "") for tree in trees)
            for was, now in line_changes(git, *trees, change.path):
                before, after = (
                    cut(printable("".join(lines)).rstrip(), 600) for lines in (old[was], new[now])
                )
                if before.strip() and not re.match(r"\s*(?:import|from|use|#|//)\s.*$", before):
                    yield Expectation(path=change.path, line=now.start + 1, before=before, after=after)
