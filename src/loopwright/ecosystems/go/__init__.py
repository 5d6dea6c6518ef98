"""Go. Per-test results come from what `go test` prints, which it is told to do for every test."""

import re

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.go.grammar import GRAMMAR
from loopwright.ecosystems.project import Project, Suggestion
from loopwright.ecosystems.reported_test import ReportedResult, ReportedTest
from loopwright.ecosystems.syntax import Grammar

_PACKAGE_ENDS = re.compile(r"(?m)^(ok  |FAIL)\t(\S+)(?:[\t ].*)?$")
_TEST_ENDS = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d[\d.]*s\)")
_RESULTS: dict[str, ReportedResult] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_CANARY_TEXT = f"""
func Test_{CANARY}_NUMBER(t *testing.T) {{ t.Fatal("{CANARY}") }}
"""


class Go(Ecosystem):
    suffixes = (".go",)
    manifests = ("**/go.{mod,sum,work}",)
    test_settings = ("**/.golangci*",)
    cannot_load = (r"\[(?:build|setup) failed\]",)
    linters = (r"go (?:vet|build|fmt)|gofmt|golangci-lint|staticcheck",)
    unused_suppression = (r"\(nolintlint\)",)
    progress_lines = (r"=== (?:RUN|PAUSE|CONT|NAME) .*", r" *--- (?:PASS|SKIP): .*", "PASS")
    # Without `-count`, a rerun would only replay the cached result.
    before_verify = (
        "if command -v go >/dev/null; then\n"
        '  export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -test.v -count=1"\n'
        "fi\n"
    )
    canary = Canary(r"func Test\w*\(\w+ \*testing\.T\)", _CANARY_TEXT)
    home_variables = ("GOROOT",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not project.has("go.mod"):
            return None
        tests = {"run": "go test ./...", "only": "go test ./... -run {pattern}"}
        return Suggestion("Go", ["go mod download"], [tests, "go vet ./..."])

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
