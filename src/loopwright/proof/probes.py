"""Test the tests: can they still fail, and do they see the patch at all?"""

import posixpath
import re
from collections.abc import Sequence

from loopwright.ecosystems import ECOSYSTEMS, ecosystem_of
from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.proof.comparison import newly_red
from loopwright.proof.crossed_trees import CrossedTrees, text_of, with_texts
from loopwright.proof.file_kinds import is_test_code, is_test_setting
from loopwright.proof.step_runner import StepRunner
from loopwright.proof.verification import StepRun
from loopwright.workspace.git import Git

_MOST_FILES, _MOST_READ = 3, 30


_WITH_A_CANARY = {each: each.canary for each in ECOSYSTEMS if each.canary}
_PROSE = (".md", ".rst", ".txt")


def forces_passes(
    git: Git, crossed: CrossedTrees, runners: Sequence[StepRunner], changed: Sequence[str]
) -> list[str] | None:
    """The files in which a test that must fail does not, with the patch. None if there was no time."""
    # A script or a Makefile can silence the tests of any language.
    languages = {ecosystem_of(path) for path in changed if not path.endswith(_PROSE)}
    has_other = bool(languages - _WITH_A_CANARY.keys())
    for language, canary in _WITH_A_CANARY.items():
        paths = hosts(git, crossed, language, changed) if has_other or language in languages else []
        for runner in runners if paths else ():
            caught = _catches(git, crossed, runner, canary, paths)
            if caught is None:
                return None
            if not caught:
                return paths
    return []


def hosts(git: Git, crossed: CrossedTrees, language: Ecosystem, changed: Sequence[str]) -> list[str]:
    """The files of tests that are most likely to load the changed source."""
    stems = {posixpath.basename(path).partition(".")[0] for path in crossed.source}
    touched = set(changed)
    paths = [
        path
        for path in git.names(crossed.head)
        if path.endswith(language.suffixes) and not is_test_setting(path)
        if language.may_host_canary(is_test_code(path), path in touched)
    ]
    paths.sort(key=lambda path: (path not in touched, stems.isdisjoint(re.split(r"[/_.-]", path))))
    found = (
        path
        for path in paths[:_MOST_READ]
        if re.search(_WITH_A_CANARY[language].has_tests, text_of(git, crossed.head, path) or "")
    )
    return [path for path, _ in zip(found, range(_MOST_FILES), strict=False)]


def _catches(
    git: Git, crossed: CrossedTrees, runner: StepRunner, canary: Canary, paths: Sequence[str]
) -> bool | None:
    """Whether a planted test fails.

    False only if the patch is to blame: the command may not run those files.
    """
    selectors = (runner.files.selector_in(path, [name]) for path in paths for name in canary.names)
    tests = list(filter(None, selectors)) or [CANARY]

    def planted(tree: str, what: str) -> StepRun | None:
        texts = {
            path: canary.planted_in(text, number)
            for number, path in enumerate(paths)
            if (text := text_of(git, tree, path))
        }
        tree = with_texts(git, tree, texts)
        run = runner.probe(tree, what, tests) if runner.step.only else None
        return run if run and _canaries(run) else runner.probe(tree, what) or run

    if not (run := planted(crossed.head, "a test that must fail")):
        return None
    if "passed" in _canaries(run):
        return False
    if _canaries(run) or newly_red(runner.after, run):
        return True
    if not (control := planted(crossed.old_source, "a test that must fail, without the patch")):
        return None
    left_early = [name for name in control.named("failed") if name in run.cases and run.cases[name].is_file]
    if any(
        run.state(name) == "passed" and runner.files.file(run.cases[name]) in paths for name in left_early
    ):
        return False
    return not (
        "failed" in _canaries(control) or (run.green and CANARY in control.done.output and not control.green)
    )


def _canaries(run: StepRun) -> set[str]:
    return {case.result for case in run.cases.values() if CANARY in case.name and case.result != "skipped"}
