"""Tell tests and their settings from source files."""

import posixpath
import re
from collections.abc import Callable

from loopwright.ecosystems import any_of, ecosystem_of, from_all, is_manifest
from loopwright.models.config import Config
from loopwright.policy.globs import exactly
from loopwright.workspace.git import Git

_is_among_tests = exactly(
    (
        "**/{test,tests,spec,specs,__tests__,__snapshots__,__mocks__,__fixtures__,testdata,e2e}/**",
        "**/{fixtures,golden,goldens,test{-,_}{data,fixtures}}/**",
        "**/*.{golden,expected,approved}{,.*}",
        *from_all(lambda each: each.test_files),
    )
)
_is_named_as_a_test = exactly(
    (
        "**/{test_*,test-*,test.*,tests.*,*_test.*,*_tests.*,*-test.*,*.test.*,*.test-d.*,*.spec.*,*_spec.*,*.snap}",
    )
)
_configures_ci = exactly((".*/**/*.{yml,yaml}",))
is_test_setting = exactly(from_all(lambda each: each.test_settings))
is_prose = exactly(
    ("**/*.{md,rst,adoc}", "**/{README,CHANGE,NEWS,HISTORY,AUTHORS,LICENSE}*", "{doc,docs}/**/*.txt")
)
_INTERPRETER = any_of(lambda each: each.interpreters).pattern
_PROGRAM = re.compile(
    rf"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:(?:\S*/)?(?:{_INTERPRETER})\s+(?:-[A-Za-z]\s+)*)?([\w./-]+)"
)


def is_test_code(path: str) -> bool:
    """Whether a file is a test or its data. `requirements/tests.txt` and a CI workflow are not."""
    return _is_among_tests(path) or (
        _is_named_as_a_test(path) and not is_manifest(path) and not _configures_ci(path)
    )


def programs_in(command: str) -> list[str]:
    """The programs and scripts that a shell command starts."""
    return _PROGRAM.findall(command)


def matcher_for_tests(config: Config) -> Callable[[str], bool]:
    """Tells whether a whole file is a test, a check's configuration, or a script that `verify` runs."""
    added, excepted = exactly(config.proof.tests), exactly(config.proof.source)
    scripts = {
        posixpath.normpath(f"{step.cwd}/{program}")
        for step in config.verify_steps
        for program in programs_in(step.run)
    }
    return lambda path: (
        added(path)
        or (not excepted(path) and (is_test_code(path) or is_test_setting(path) or path in scripts))
    )


def is_test_data(git: Git, config: Config, base: str, path: str) -> bool:
    """Whether a file that is not code is named only by tests, wherever it lies."""
    if ecosystem_of(path).suffixes or is_manifest(path) or exactly(config.proof.source)(path):
        return False
    folder, name = posixpath.split(path)
    if "." not in name[1:] or not path.isprintable() or git.read(base, path) is None:
        return False
    # Source may reach the file through its folder alone.
    users = git.grep(base, list(filter(None, [name, posixpath.basename(folder)])))
    code = [user for user in users if ecosystem_of(user).suffixes]
    return bool(code) and all(map(is_test_code, code))
