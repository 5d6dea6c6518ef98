"""What the rest of the program may ask of a toolchain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.project import Project, Suggestion
from loopwright.ecosystems.regions import Region
from loopwright.ecosystems.reported_test import ReportedTest
from loopwright.ecosystems.syntax import Grammar

CANARY = "loopwright_canary"
"""Part of the name of every planted test."""


@dataclass(frozen=True)
class Canary:
    """A test that must fail. It is planted to see that a patch has not made every test pass."""

    has_tests: str
    """A regular expression that finds tests in a file."""
    text: str
    """The test's source, to put into such a file. `NUMBER` in it differs from file to file."""
    names: tuple[str, ...] = ()
    """Its tests, where the runner selects them by file and name. Otherwise `CANARY` selects them."""
    place: str = r"\Z"
    """A regular expression for what it goes in front of."""

    def planted_in(self, text: str, number: int) -> str:
        own = self.text.replace("NUMBER", str(number))
        return re.sub(self.place, lambda found: own + found[0], text, count=1)


class Ecosystem:
    """A toolchain. The defaults fit one about which nothing is known, so a subclass gives only its part.

    Paths are relative to the repository's root. Text from files and commands may hold anything.
    """

    suffixes: tuple[str, ...] = ()
    """The suffixes of its source files."""
    manifests: tuple[str, ...] = ()
    """Globs of the files that say what a project depends on."""
    test_files: tuple[str, ...] = ()
    """Globs of its tests, where their names are not the usual ones."""
    test_settings: tuple[str, ...] = ()
    """Globs of the files that only configure tests and linters."""
    untested: tuple[str, ...] = ()
    """Globs of source files that no test is expected to run, such as build scripts."""
    interpreters: tuple[str, ...] = ()
    """Regular expressions for the programs whose first argument is a script."""

    cannot_start: tuple[str, ...] = ()
    """Regular expressions for output which shows that the test runner is not installed."""
    cannot_load: tuple[str, ...] = ()
    """Regular expressions for a failure to import or compile something that does not exist yet."""
    linters: tuple[str, ...] = ()
    """Regular expressions for commands that check code without testing it."""
    suppressions: tuple[str, ...] = ()
    """Regular expressions for source that silences a checker, a warning, coverage or a failing test."""
    unused_suppression: tuple[str, ...] = ()
    """Regular expressions for a linter's complaint that a comment silences nothing."""
    progress_lines: tuple[str, ...] = ()
    """Regular expressions for lines of output that say nothing of a failure."""
    before_verify: str = ""
    """Shell lines that come before every `verify` command."""

    has_inline_tests: bool = False
    """Whether `inline_tests` can find tests that stand in a source file."""
    inseparable_tests: tuple[str, ...] = ()
    """Regular expressions for tests in a source file that cannot be told from the source."""
    canary: Canary | None = None
    never_mutated: tuple[str, ...] = ()
    """Regular expressions for code in which `audit` must not flip operators."""

    home_variables: tuple[str, ...] = ()
    """Variables that name an installation, which the sandbox then shows read-only."""
    default_homes: Mapping[str, str] = {}
    """For such a variable that is not set: its usual folder, under the user's home."""
    other_variables: tuple[str, ...] = ()
    """Other variables of the job that commands keep. None may hold a secret."""
    certificate_variables: tuple[str, ...] = ()
    """Variables that name a certificate file. Only commands with the network get them."""

    test_commands: tuple[str, ...] = ()
    """Regular expressions for the first words of commands that run its tests."""
    generators: tuple[str, ...] = ()
    """The same for commands that write code. One that CI runs before the tests runs on every tree."""
    complaints: tuple[str, ...] = ()
    """Regular expressions that each match once for every complaint of some linter, for a `ratchet`."""
    is_fallback: bool = False
    """It usually wraps another toolchain, so it is suggested only when it stands alone."""

    def suggest(self, project: Project) -> Suggestion | None:
        """Commands for the sandbox, if the project uses this toolchain.

        Tools go into $HOME, and `setup` downloads all that `verify` needs, since that has no network.
        """
        return None

    def expand(self, project: Project, command: Command) -> list[Command] | None:
        """What a command such as `tox` or `make test` runs in turn. None if it stands for no others."""
        return None

    def usual_commands(self, project: Project) -> list[Command]:
        """What a contributor would type to run the project's checks, where CI does not tell."""
        return []

    def grammar(self, path: str) -> Grammar | None:
        """How to parse one of its files. Without one, the file gets no warnings."""
        return None

    def tests_in_output(self, output: str) -> list[ReportedTest]:
        """Per-test results from what a command printed, for a runner that writes no JUnit XML."""
        return []

    def from_junit(self, test: ReportedTest, suites: Sequence[str]) -> ReportedTest:
        """Correct a JUnit case for this runner's habits. A case from another runner stays as it is."""
        return test

    def module_name(self, path: str) -> str:
        """The dotted name by which a report may refer to the file."""
        return path.replace("/", ".")

    def selector(self, path: str, names: Sequence[str], command: str) -> str | None:
        """What makes `command` run one test of a file, given its classes and name. None if its name does."""
        return None

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        """The option that keeps `command` from running these tests, if it is this toolchain's and has one."""
        return None

    def inline_tests(self, text: str) -> list[Region] | None:
        """The tests that stand in a source file. None if it may hold some that cannot be found."""
        return []

    def defines_tests(self, text: str) -> bool:
        """Whether a file in which a report places tests has any besides those of `inline_tests`."""
        return not self.has_inline_tests

    def may_host_canary(self, is_test_file: bool, is_changed: bool) -> bool:
        return is_test_file

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        """A manifest's text, with the settings for tests and linters that `donor` has.

        None unless `name` is a manifest of this toolchain that holds such settings. An absent file is None,
        and `commands` are those of `verify`.
        """
        return None

    def is_same_program(self, old: str, new: str) -> bool:
        """Whether two versions of a source file surely differ only in layout and comments."""
        return False

    def stale_cache(self, path: str) -> str | None:
        """A folder that would hide a change to the file, and so is removed."""
        return None

    def negation(self, path: str) -> str | None:
        """The operator that negates any value and still compiles, if the language has one."""
        return None
