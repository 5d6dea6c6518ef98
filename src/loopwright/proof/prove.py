"""Judge a tree against its base, by running things. The worst verdict that applies wins."""

from collections.abc import Mapping, Sequence

from loopwright.ecosystems.dependencies.approval import ANY_PACKAGE, PackageApproval
from loopwright.ecosystems.dependencies.building import missing_packages
from loopwright.models.config import Config
from loopwright.models.evidence import CommandResult, Evidence, Observation
from loopwright.proof import changed_tests, coverage, wording
from loopwright.proof.baseline import output_of
from loopwright.proof.breakage import broken
from loopwright.proof.comparison import EXERCISED
from loopwright.proof.context import ProofContext
from loopwright.proof.flakes import Repeats, repeat_new_tests, repeat_suspected
from loopwright.proof.hunks import revert_each
from loopwright.proof.red_to_green import MAX_PROOFS, red_to_green
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.unseen import unseen
from loopwright.proof.verification import StepRun, shown
from loopwright.proof.warnings import shortened, warnings_in
from loopwright.text.names import listed
from loopwright.workspace.checkout import Checkout
from loopwright.workspace.installer import BuildInDoubt, Installer, InstallFailed, InstallRefused

MAX_OBSERVATIONS = 200
Proofs = Mapping[StepRunner, Sequence[Observation]]


def prove(
    checkout: Checkout,
    config: Config,
    baseline: Sequence[StepRun],
    head: str,
    purpose: str = "",
    approval: PackageApproval = ANY_PACKAGE,
) -> Evidence:
    """Judge `head`, a tree in the checkout's repository. The working tree is left in any state.

    `purpose` is the task or the commit messages. It tells a feature from a fix, and what may be flaky.
    """
    try:
        Installer(checkout, config, approval).install(head)
    except InstallFailed as error:
        row = Observation(name=error.command, before="passed", after=error.ending, meaning="set-up")
        evidence = Evidence(verdict="failed", reason=error.summary, observations=[row], output=error.output)
        is_in_doubt = isinstance(error, BuildInDoubt)
        return evidence.replace(verdict="unproven", lacks_dependencies=True) if is_in_doubt else evidence
    except InstallRefused as error:
        evidence = _evidence(ProofContext(checkout, config, baseline, head, purpose))
        return _without_dependencies(evidence, error.reason)
    return _evidence(ProofContext(checkout, config, baseline, head, purpose))


def _without_dependencies(evidence: Evidence, why: str) -> Evidence:
    """With the wrong packages, a pass is no proof and a failure is no blame."""
    return evidence.replace(
        verdict="suspect" if evidence.verdict == "suspect" else "unproven",
        reason=wording.why_not_installed(why, evidence.reason),
        lacks_dependencies=True,
    )


def _evidence(proof: ProofContext) -> Evidence:
    evidence = _failed(proof) or _unbroken(proof)
    notes = [*proof.notes, *wording.about_runs(proof.runners)]
    unread = proof.dependencies.unread_among(proof.paths)
    if proof.config.setup and unread:
        notes.append(wording.about_dependencies(unread))
        if evidence.verdict == "failed" and any(map(_misses_a_new_package, proof.runners)):
            reason = wording.why_failure_is_in_doubt(evidence.reason, unread)
            evidence = evidence.replace(verdict="unproven", reason=reason, lacks_dependencies=True)
    if proof.parsed.unread:
        notes.append(wording.about_unread(proof.parsed.unread))
    return evidence.replace(
        warnings=shortened([*warnings_in(proof.parsed), *evidence.warnings]),
        commands=[_result(runner.after) for runner in proof.runners],
        observations=evidence.observations[:MAX_OBSERVATIONS],
        not_proven=list(dict.fromkeys(notes)),
        flaky=sorted(name for runner in proof.runners for name in runner.flaky)[:MAX_OBSERVATIONS],
        red_on_both_sides=any(map(_is_red_on_both_sides, proof.runners)),
    )


def _misses_a_new_package(runner: StepRunner) -> bool:
    before, after = (missing_packages(run.done.output) for run in (runner.before, runner.after))
    return not runner.after.green and bool(after - before)


def _is_red_on_both_sides(runner: StepRunner) -> bool:
    return not runner.before.green and not runner.after.green


def _result(run: StepRun) -> CommandResult:
    passed, failed, skipped = (len(run.named(result)) for result in ("passed", "failed", "skipped"))
    return CommandResult(command=shown(run.step), ok=run.green, passed=passed, failed=failed, skipped=skipped)


def _failed(proof: ProofContext) -> Evidence | None:
    found = {runner: broken(proof, runner) for runner in proof.runners}
    if not (rows := [row for some in found.values() for row in some]):
        return None
    reason = f"The patch breaks verification: {listed(row.name for row in rows)}."
    output = output_of([runner.after for runner, some in found.items() if some])
    evidence = Evidence(verdict="failed", reason=reason, observations=rows, output=output)
    # If only new tests fail, they may never have met the fix.
    is_only_new = all(row.before == "absent" for row in rows)
    return _with_unseen(proof, evidence, unseen(proof)) if is_only_new else evidence


def _unbroken(proof: ProofContext) -> Evidence:
    repeats = repeat_suspected(proof)
    suspect = _suspect(proof)
    if suspect and suspect.disarms_tests:
        return suspect
    proofs = red_to_green(proof)
    if not any(proofs.values()) and not any(each.is_fixed for each in repeats):
        repeats += repeat_new_tests(proof)
    shows = _what_is_shown(proof, proofs, repeats)
    tests = {runner: [row.name for row in proofs.get(runner, ())] for runner in proof.runners}
    reverts = revert_each(proof.git, proof.crossed, tests)
    proof.notes += wording.about_reverts(reverts)
    watched = coverage.watch(proof, tests)
    is_the_only_cause = shows and len(proof.crossed.source) == 1
    not_loaded = [] if is_the_only_cause else unseen(proof, reverts.loaded | watched.loaded)
    rows = [*(row for some in proofs.values() for row in some), *(each.observation() for each in repeats)]
    if suspect:
        evidence = suspect.replace(reason=f"{suspect.reason} {shows}".strip())
    else:
        evidence = Evidence(verdict="proven", reason=shows) if shows else _unproven(proof)
    return _with_unseen(proof, evidence, not_loaded).replace(
        observations=[*evidence.observations, *rows], unnoticed=reverts.unnoticed, warnings=watched.warnings
    )


def _suspect(proof: ProofContext) -> Evidence | None:
    rows, red = [], []
    for runner in proof.runners:
        gone = {row.name: row for row in changed_tests.gone(proof, runner)}
        rewritten, run = changed_tests.rewritten(proof, runner)
        rows += [*gone.values(), *(row for row in rewritten if row.name not in gone)]
        red += [run] if rewritten else []
    if not (rows := rows + changed_tests.forced(proof)):
        return None
    return Evidence(
        verdict="suspect",
        reason=wording.why_suspect(rows),
        observations=rows,
        test_changes=wording.changes_to_tests(rows),
        expectations=changed_tests.expectations(proof),
        disarms_tests=any(row.meaning in (wording.FORCED, wording.UNREPORTED) for row in rows),
        output=output_of(red),
    )


def _what_is_shown(proof: ProofContext, proofs: Proofs, repeats: Sequence[Repeats]) -> str:
    """The red-to-green evidence, in sentences. Empty if there is none."""
    steadied = [
        wording.about_fixed_flake(each.name, each.base_failures, each.runs)
        for each in repeats
        if each.is_fixed
    ]
    names = [(runner, row.name) for runner, rows in proofs.items() for row in rows]
    if not names:
        return " ".join(steadied)
    if all(row.meaning == EXERCISED for rows in proofs.values() for row in rows):
        return "Tests exercise the new code and pass. They cannot load without it, so they reproduce no bug."
    tests = [name for runner, name in names if name in runner.after.cases]
    # Counted, since a row that is added to a table renames the rows after it.
    passed = sum(len(runner.before.named("passed")) for runner in proof.runners)
    passing = sum(len(runner.after.named("passed")) for runner in proof.runners) - len(tests)
    sentence = wording.why_proven(
        len(tests),
        commands=[name for runner, name in names if name not in runner.after.cases],
        others=min(passed, passing),
        is_capped=any(len(rows) == MAX_PROOFS for rows in proofs.values()),
    )
    return " ".join([sentence, *steadied])


def _unproven(proof: ProofContext) -> Evidence:
    red = [runner.after for runner in proof.runners if _is_red_on_both_sides(runner)]
    reason = wording.why_unproven(
        passed=sum(len(runner.after.named("passed")) for runner in proof.runners),
        is_any_green=any(runner.after.green for runner in proof.test_runners),
        unusable=[run.step.run for run in red if not run.named("passed")],
    )
    return Evidence(verdict="unproven", reason=reason, output=output_of(red))


def _with_unseen(proof: ProofContext, evidence: Evidence, paths: Sequence[str]) -> Evidence:
    """The verdict, opening with the changed files that the tests do not load."""
    if not paths:
        return evidence
    proof.notes.insert(0, wording.about_unseen(paths))
    return evidence.replace(reason=f"{wording.unseen_first(paths)} {evidence.reason}")
