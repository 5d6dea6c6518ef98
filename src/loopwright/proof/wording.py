"""The evidence, in sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from loopwright.models.evidence import Observation
from loopwright.proof.hunks import Reverts
from loopwright.proof.step_runner import StepRunner
from loopwright.text.names import listed

REWRITTEN = "fails as the base wrote it"
GONE = "no longer runs"
SKIPPED = "is now skipped"
UNREPORTED = "exits 0 without reporting any test"
FORCED = "lets a test that must fail go by"
_MOST_CHANGES = 6
_MORE_TIME = "Set `only` on the `verify` entry, or raise `proof.time_limit`."


def why_proven(tests: int, commands: Sequence[str], others: int, is_capped: bool) -> str:
    """`tests` fail without the change, and `others` pass with and without it."""
    subject = f"{'At least ' if is_capped else ''}{_counted(tests, 'test')}" if tests else listed(commands)
    sentence = f"{subject} failed before this change and {_pass(tests or len(commands))} now."
    rest = f" {_counted(others, 'other' if tests else 'test')} still {_pass(others)}."
    return sentence + rest if others else sentence


def why_unproven(passed: int, is_any_green: bool, unusable: Sequence[str]) -> str:
    """`unusable` are the commands that fail on both sides without passing any test."""
    if unusable and not passed and not is_any_green:
        return f"Nothing is shown: {listed(unusable)} fails with and without the change."
    tests = f"{_counted(passed, 'test')} {_pass(passed)}" if passed else "Nothing broke"
    return f"{tests}, but nothing shows that the change does anything."


def about_fixed_flake(name: str, failures: int, runs: int) -> str:
    return f"{listed([name])} failed {failures} of {runs} runs before this change, and none of {runs} now."


def about_unshown_race(names: Sequence[str]) -> str:
    return (
        f"Repeating {listed(names)} did not show a race that the change removes. Have the test provoke it "
        "more often, or add the runner's race detector, such as `-race`, to `run` and `only` in `verify`."
    )


def why_suspect(rows: Sequence[Observation]) -> str:
    """A command that reports no tests counts as one."""
    counts = Counter(row.meaning for row in rows)
    sentences = []
    if changed := counts[REWRITTEN]:
        expect = "expects" if changed == 1 else "expect"
        sentences.append(f"This changes what {_counted(changed, 'existing test')} {expect}.")
        sentences.append("Check that the new expectations are right.")
    if removed := counts[GONE] + counts[SKIPPED]:
        sentences.append(f"This removes or skips {_counted(removed, 'existing test')}.")
    if counts[UNREPORTED]:
        sentences.append("With this change, a test command exits 0 without reporting any test.")
    if counts[FORCED]:
        sentences.append("With this change, a test that must fail does not.")
    return " ".join(sentences)


def _pass(count: int) -> str:
    return "passes" if count == 1 else "pass"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def changes_to_tests(doubts: Sequence[Observation]) -> list[str]:
    """One sentence for each kind of change to each module, or for each kind alone where those are many."""
    for by_module in (True, False):
        groups = defaultdict(list)
        for row in doubts:
            groups[row.meaning, row.name.rpartition("::")[0] if by_module else ""].append(row.name)
        if len(groups) <= _MOST_CHANGES:
            break
    return [
        f"{'Each of ' if names[1:] else ''}{listed(names)} {meaning}."
        for (meaning, _), names in groups.items()
    ]


def about_runs(runners: Sequence[StepRunner]) -> Iterator[str]:
    if not runners:
        yield "No `verify` command applies to this patch."
    for runner in runners:
        before, after, command = runner.before, runner.after, listed([runner.step.run])
        if still := sorted(before.named("failed") & after.named("failed")):
            yield f"Already failing on the base, and still failing: {listed(still)}."
        elif not before.green and not after.green:
            yield f"{command} fails with and without the patch, so it could hide a new failure."
        if unread := after.unread or before.unread:
            yield f"The report of {command} {unread}, so it was not read."
        if runner.flaky:
            yield f"Flaky, so no single result is proof or blame: {listed(sorted(runner.flaky))}."
    if runners and not any(runner.before.cases or runner.after.cases for runner in runners):
        yield "The evidence is coarser: with only exit codes, a skipped or deleted test goes unseen."


def about_reverts(reverts: Reverts) -> Iterator[str]:
    if reverts.unnoticed:
        yield f"The tests that prove the change pass without these hunks: {listed(reverts.unnoticed, 8)}."
    if reverts.untried:
        yield "Not every hunk was reverted: there were too many for the limits."


def no_time(what: str) -> str:
    return f"There was no time to {what}. {_MORE_TIME}"


def about_dependencies(paths: Sequence[str]) -> str:
    return f"`setup` ran without the changes to {listed(paths)}, so any new dependency there is untested."


def why_failure_is_in_doubt(found: str, paths: Sequence[str]) -> str:
    return f"{found} The cause may be that `setup` ran without the changes to {listed(paths)}."


def why_not_installed(why: str, found: str) -> str:
    return f"The patch's dependencies are not installed. {why} With the base's dependencies: {found}"


def unseen_first(paths: Sequence[str]) -> str:
    return f"The tests do not load {listed(paths)}, so no result here speaks for that change."


def about_unseen(paths: Sequence[str]) -> str:
    return (
        f"Ruining {listed(paths)} changes no test's result. If `setup` installs or builds a copy, "
        "install it editable, or give the `verify` entry a `build`."
    )


def about_unread(paths: Sequence[str]) -> str:
    return (
        f"These files are too large, too deeply nested or too many to search for warnings: {listed(paths)}."
    )
