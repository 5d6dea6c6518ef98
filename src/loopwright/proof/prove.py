"""Judge a tree against its base, by running things."""

from collections.abc import Sequence

from loopwright.documents.config import Config
from loopwright.documents.evidence import Evidence, Observation
from loopwright.policy.globs import exactly
from loopwright.proof.baseline import failures
from loopwright.proof.verification import StepRun, promises_report, verify
from loopwright.workspace.changes import changes_between
from loopwright.workspace.checkout import Checkout

_is_test = exactly(
    (
        "**/{test,tests,spec,specs,__tests__,testdata}/**",
        "**/{test_*,test-*,test.*,tests.*,*_test.*,*.test.*,*.spec.*,*_spec.*}",
        "**/{conftest.py,pytest.ini,tox.ini,jest.config.*,vitest.config.*}",
    )
)


def prove(checkout: Checkout, config: Config, baseline: Sequence[StepRun], head: str) -> Evidence:
    git, base = checkout.git, checkout.base
    changes = changes_between(git, base, head)
    paths = [name for change in changes for name in change.names]
    before = [run for run in baseline if not run.step.paths or any(map(exactly(run.step.paths), paths))]
    tests = [path for path in paths if _is_test(path) or exactly(config.proof.tests)(path)]

    def run_on(tree: str) -> list[StepRun]:
        checkout.switch(tree)
        return verify(checkout, [run.step for run in before])

    after = run_on(head)
    if broken := _regressions(before, after):
        return Evidence(
            verdict="failed",
            reason="The patch breaks verification.",
            observations=broken,
            output=failures(after),
        )
    restored = run_on(git.graft(head, base, tests)) if tests else after
    if doubts := _regressions(before, restored) + _vanished(before, after):
        reason = "Verification passes only because the patch changed the tests."
        return Evidence(
            verdict="suspect",
            reason=reason,
            observations=doubts,
            test_changes=[
                f"`{row.name}` was {row.before}, and with the base's tests is {row.after}." for row in doubts
            ],
            output=failures(restored),
        )
    proofs = _mended(before, restored, "failed on the base")
    if tests and not proofs:
        proofs = _mended(run_on(git.graft(base, head, tests)), after, "fails without the change")
    not_proven = [f"`{run.step.run}` fails with and without the patch." for run in after if not run.green]
    if not before:
        not_proven.append("No `verify` command applies to this patch.")
    if proofs:
        reason = "What is red without the change is green with it."
        return Evidence(
            verdict="proven",
            reason=reason,
            observations=proofs,
            not_proven=not_proven,
            red_on_both_sides=not all(run.green for run in after),
        )
    reason = "Nothing broke, but nothing shows that the change does anything."
    return Evidence(
        verdict="unproven",
        reason=reason,
        not_proven=not_proven,
        red_on_both_sides=not all(run.green for run in after),
    )


def _regressions(before: Sequence[StepRun], after: Sequence[StepRun]) -> list[Observation]:
    rows = []
    for old, new in zip(before, after, strict=True):
        for name in sorted(new.named("failed") - old.named("failed")):
            was = (old.tests or {}).get(name, "absent")
            rows.append(Observation(name=name, before=was, after="failed", meaning="broken"))
        if not new.green and not new.named("failed") and (old.green or old.tests):
            rows.append(
                Observation(
                    name=new.step.run, before=old.done.ending, after=new.done.ending, meaning="broken"
                )
            )
    return rows


def _vanished(before: Sequence[StepRun], after: Sequence[StepRun]) -> list[Observation]:
    return [
        Observation(
            name=name, before=was, after=(new.tests or {}).get(name, "absent"), meaning="no longer run"
        )
        for old, new in zip(before, after, strict=True)
        if promises_report(old.step)
        for name, was in (old.tests or {}).items()
        if was != "skipped" and (new.tests or {}).get(name, "skipped") == "skipped"
    ]


def _mended(red: Sequence[StepRun], green: Sequence[StepRun], meaning: str) -> list[Observation]:
    rows = []
    for old, new in zip(red, green, strict=True):
        names = sorted(old.named("failed") & new.named("passed"))
        if not names and not old.green and new.green:
            names = [new.step.run]
        rows += [Observation(name=name, before="failed", after="passed", meaning=meaning) for name in names]
    return rows
