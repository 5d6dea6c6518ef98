"""Go. Per-test results come from what `go test` prints, which it is told to do for every test."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.go.grammar import GRAMMAR
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of
from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest, any_named
from loopwright.ecosystems.syntax import Grammar

_PACKAGE_ENDS = re.compile(r"(?m)^(ok  |FAIL)\t(\S+)(?:[\t ].*)?$")
_TEST_ENDS = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d[\d.]*s\)")
_RESULTS: dict[str, ReportedResult] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_SPECIAL = r" -(?:bench|fuzz|c\b)"
_AUXILIARY = r"(?:^|/)(?:[._]|(?:examples?|testdata|tools|vendor|bench\w*|fixtures)(?:/|$))"
_CANARY_TEXT = f"""
func Test_{CANARY}_NUMBER(t *testing.T) {{ t.Fatal("{CANARY}") }}
"""


class Go(Ecosystem):
    suffixes = (".go",)
    manifests = ("**/go.{mod,sum,work}",)
    test_settings = ("**/.golangci*",)
    cannot_load = (r"\[(?:build|setup) failed\]",)
    linters = (r"go (?:vet|build|fmt)|gofmt|golangci-lint|staticcheck",)
    suppressions = (r"//\s*(?:nolint|lint:(?:file-)?ignore|go:build ignore)|#nosec|\bt\.Skip\w*\(",)
    unused_suppression = (r"\(nolintlint\)",)
    progress_lines = (r"=== (?:RUN|PAUSE|CONT|NAME) .*", r" *--- (?:PASS|SKIP): .*", "PASS")
    # Without `-count`, a rerun would only replay the cached result.
    before_verify = (
        "if command -v go >/dev/null; then\n"
        '  export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -test.v -count=1"\n'
        "fi\n"
    )
    canary = Canary(r"func Test\w*\(\w+ \*testing\.T\)", _CANARY_TEXT)
    test_commands = ("go test|gotestsum",)
    generators = ("go generate",)
    home_variables = ("GOROOT",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not (modules := _modules(project)):
            return None
        own = next((each for each in project.runs("go test") if not re.search(_SPECIAL, each.text)), None)
        options = _build_options(own) if own else []
        setup, verify = [], []
        for module in modules:
            manifest = posixpath.normpath(f"{module}/go.mod")
            command = Command((), own.source if own else manifest, cwd=module)
            test = shlex.join(["go", "test", *options, "./..."])
            folder = "" if module == "." else f"cd {shlex.quote(f'./{module}')} && "
            setup.append(Sourced(f"{folder}go mod download", manifest))
            verify.append(step_of(command, test, only=f"{test} -run {{pattern}}"))
            verify.append(step_of(replace(command, source=manifest), "go vet ./..."))
        return Suggestion("Go", setup, verify)

    def leaving_out(self, command: str, tests: Sequence[ReportedTest]) -> str | None:
        return f"-skip {shlex.quote(f'^({any_named(tests)})$')}" if "go test " in command else None

    def grammar(self, path: str) -> Grammar:
        return GRAMMAR

    def tests_in_output(self, output: str) -> list[ReportedTest]:
        tests, start = [], 0
        for end in _PACKAGE_ENDS.finditer(output):
            tests += _tests_of(end[2], output[start : end.end()], has_failed=end[1] == "FAIL")
            start = end.end()
        return tests


def _tests_of(package: str, text: str, has_failed: bool) -> list[ReportedTest]:
    results = {name: _RESULTS[word] for word, name in _TEST_ENDS.findall(text)}
    if has_failed and "failed" not in results.values():
        # A test that times out or ends the process has no result of its own.
        started = re.findall(r"(?m)^=== RUN +(\S+)", text)
        results |= dict.fromkeys((name for name in started if name not in results), "failed")
    if has_failed and not results:
        return [ReportedTest("", package, "failed", is_file=True, message=text[-500:])]
    return [
        ReportedTest(package, name, result, selector=name.partition("/")[0])
        for name, result in results.items()
    ]


def _modules(project: Project) -> list[str]:
    """The folders of the root's module, and of each other one with tests. `./...` stops at a go.mod."""
    folders = [posixpath.dirname(name) or "." for name in project.matching(r"(.*/)?go\.mod")]
    return [
        folder
        for folder in sorted(folders)
        if folder == "."
        or (not re.search(_AUXILIARY, folder) and project.matching(rf"{re.escape(folder)}/.*_test\.go"))
    ]


def _build_options(command: Command) -> list[str]:
    """Those of a command's options that decide which tests run and what they can notice."""
    flags = [flag for flag in ("-race", "-short") if {flag, f"-{flag}"} & set(command.words)]
    return flags + [f"{name}={value}" for name in ("-tags", "-p") for value in command.values_of(name)]
