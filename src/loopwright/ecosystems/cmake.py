"""C and C++, with CMake and CTest. The build lies in $HOME, and is brought up to date for every tree."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.commands import Command, plain, quoted
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of
from loopwright.ecosystems.regions import Region, with_regions_of
from loopwright.ecosystems.reported_test import ReportedTest, any_named

_LISTS = "CMakeLists.txt"
_BUILD = '"$HOME/build"'
_CONFIGURES = r"cmake(?!.* (?:--build|--install|--version|-E|-P)\b)"
_NOT_FOR_TESTS = re.compile(
    r"(?i)cov|valgrind|memcheck|fuzz|bench|docs?\b|install|launcher|compiler|toolchain"
    r"|werror|pedantic|_flags"
)
_TEST_SWITCH = re.compile(
    r"(?i)\boption\s*\(\s*((?:\w*(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?|[^\W_]+_)TEST(?:S|ING)?)\s"
)
_STATEMENT = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*\(\s*([^\s()]*)((?:[^()]|\([^()]*\))*+)\)[^\n]*\n?")
_CONTROL = re.compile(r"(?i)(?:end|else)?(?:if|foreach|while|function|macro|block)?")
_ABOUT_TESTS = re.compile(r"(?i)(?<![a-z])(?:unit)?test")
# A file of tests is a program, and CTest goes by its exit status. So the whole program is made to fail.
_CANARY_TEXT = f"""
#include <stdio.h>
#include <stdlib.h>
__attribute__((destructor)) static void {CANARY}_NUMBER(void) {{
    fputs("{CANARY}\\n", stderr);
    abort();
}}
"""


class CMake(Ecosystem):
    suffixes = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp")
    suppressions = (r"\bNOLINT|diagnostic ignored|warning\s*\(\s*disable|\b[LG]COVR?_EXCL",)
    test_files = ("**/*_unittest.*", "**/unittests/**")
    cannot_load = (
        "undefined reference to",
        r"implicit declaration of|undeclared|was not declared|has no member",
    )
    progress_lines = (r"\[ *\d+%\] (?:Buil|Link).*", r" *Start +\d+: .*", r" *\d+/\d+ Test +#.* Passed .*")
    test_commands = ("ctest", r"cmake --build .*(?:--target|-t) (?:test|check)")
    canary = Canary(r"\bmain *\(|\bTEST\w*\(", _CANARY_TEXT)

    def suggest(self, project: Project) -> Suggestion | None:
        lists = "\n".join(map(project.text, project.matching(r"(.*/)?CMakeLists\.txt")))
        has_tests = re.search(r"(?i)enable_testing|include\s*\(\s*CTest", lists)
        if not project.has(_LISTS) or not has_tests:
            return None
        own = replace(next(iter(project.runs(_CONFIGURES)), Command((), _LISTS)), cwd=".")
        # The job may be one that only builds, with the tests switched off.
        settings = _definitions(own) | dict.fromkeys(_TEST_SWITCH.findall(project.text(_LISTS)), "ON")
        settings |= {"BUILD_TESTING": "ON"} if "BUILD_TESTING" in settings else {}
        options = [quoted(f"-D{name}={value}") for name, value in settings.items()]

        configure = " ".join(["cmake -S . -B", _BUILD, *options])
        test = f"ctest --test-dir {_BUILD} --output-on-failure --output-junit {{junit}}"
        # Configuring again finds the files that a glob gains or loses.
        build = f'cmake {_BUILD} && cmake --build {_BUILD} --parallel "$(nproc)"'
        step = step_of(own, test, only=f"{test} -R {{pattern}}", build=build)
        return Suggestion("CMake", [Sourced(configure, own.source)], [step])

    def expand(self, project: Project, command: Command) -> list[Command] | None:
        """CI often runs these in a build folder that it has made, and that the repository lacks."""
        if command.matches("cmake|ctest") and not project.has_folder(command.cwd):
            return [replace(command, cwd=".")]
        return None

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        return f"-E {quoted(f'^({any_named(tests)})$')}" if "ctest " in command else None

    def from_junit(self, test: ReportedTest, suites: Sequence[str]) -> ReportedTest:
        """CTest gives a test's name as its class too. Only a file that has no tests is otherwise so named."""
        return replace(test, group="") if test.group == test.name and not test.is_file else test

    def with_checks_of(self, name: str, text: str | None, donor: str | None, commands: str) -> str | None:
        return with_regions_of(text, donor, _test_statements) if name == _LISTS and text and donor else None


def _definitions(command: Command) -> dict[str, str]:
    words = map(plain, command.words)
    given = [*command.values_of("-D"), *(word[2:] for word in words if word.startswith("-D"))]
    pairs = (each.partition("=") for each in given)
    return {
        name.partition(":")[0]: value for name, _, value in pairs if value and not _NOT_FOR_TESTS.search(name)
    }


def _test_statements(text: str) -> list[Region]:
    """The statements that declare tests, which come and go with the tests' files."""
    return [
        Region(
            f"{found[1].lower()} {' '.join(found[3].split()[:1]) if found[2] == 'NAME' else found[2]}",
            *found.span(),
        )
        for found in _STATEMENT.finditer(text)
        if not _CONTROL.fullmatch(found[1]) and _ABOUT_TESTS.search(f"{found[1]} {found[2]}")
    ]
