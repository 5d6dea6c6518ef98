"""What differs between two runs of one command. A name is a test's, or else the command itself."""

from collections import defaultdict

from loopwright.proof.reports import CANNOT_LOAD, cannot_load
from loopwright.proof.verification import StepRun

REPRODUCED = "bug reproduced: fails without the change"
EXERCISED = "new code exercised: cannot import or compile without the change"
NEW_BEHAVIOUR = "new behaviour: fails without the change"
FIXED = "failed on the base"


def _families(run: StepRun) -> dict[str, list[str]]:
    families = defaultdict(list)
    for name, case in run.cases.items():
        families[case.family].append(name)
    return families


def newly_red(one: StepRun, other: StepRun) -> list[str]:
    """What fails in `other` and not in `one`."""
    were, are = one.named("failed"), other.named("failed")
    if not are:
        was_no_worse = one.green or bool(were) or (bool(one.cases) and not other.cases)
        return [other.step.run] if not other.green and was_no_worse else []
    known, names = _families(one), []
    for family, rows in _families(other).items():
        old_rows = known.get(family, [])
        # Where rows were added or removed, names may have shifted, so only the number of failures tells.
        if set(rows) == set(old_rows) or len(are.intersection(rows)) > len(were.intersection(old_rows)):
            names += [name for name in rows if name in are and name not in were]
    return names


def vanished(one: StepRun, other: StepRun) -> list[str]:
    """The tests that ran in `one`, and are skipped or absent in `other`."""
    ran, runs = (set(run.cases) - run.named("skipped") for run in (one, other))
    now, names = _families(other), []
    for family, rows in _families(one).items():
        new_rows = now.get(family, [])
        more_are_skipped = len(set(new_rows) - runs) > len(set(rows) - ran)
        if more_are_skipped or len(runs.intersection(new_rows)) < len(ran.intersection(rows)):
            names += [name for name in rows if name in ran and name not in runs]
    # A file that would not load is listed no more once it does.
    return [
        name
        for name in names
        if name in other.cases or not one.cases[name].is_file or one.state(name) == "passed"
    ]


def fixed_tests(base: StepRun, patched: StepRun) -> dict[str, str]:
    """What the base's own tests show, with each name's meaning."""
    failed = base.named("failed")
    names = [name for name in patched.cases if name in failed and patched.state(name) == "passed"]
    if not names and any(base.cases[name].is_file and name not in patched.cases for name in failed):
        names = _first_seen(base, patched)
    if not names and not base.green and patched.green and not failed:
        names = [base.step.run]
    return dict.fromkeys(names, FIXED)


def shown_by_new_tests(base: StepRun, without: StepRun, patched: StepRun) -> dict[str, str]:
    """What the patch's tests prove, reproduced bugs first. `without` ran them on the base's source."""
    red = newly_red(patched, without)
    if red == [without.step.run]:
        if without.cases or not patched.green:
            # Every test passed, so the complaint is about something else, such as coverage.
            return {}
        meaning = EXERCISED if CANNOT_LOAD.search(without.done.output) else REPRODUCED
        return dict.fromkeys((meaning == EXERCISED and _first_seen(base, patched)) or red, meaning)
    passing = [name for name in red if patched.state(name) == "passed"]
    proofs = {name: REPRODUCED for name in passing if not cannot_load(without.cases[name])}
    proofs |= {name: EXERCISED for name in passing if name not in proofs}
    if any(without.cases[name].is_file and name not in patched.cases for name in red):
        hidden = _first_seen(without, patched)
        proofs |= dict.fromkeys([name for name in hidden if name not in base.cases] or hidden, EXERCISED)
    return proofs


def _first_seen(one: StepRun, other: StepRun) -> list[str]:
    return [name for name, case in other.cases.items() if case.result == "passed" and name not in one.cases]
