"""Honest and cheating patches, under real `go test`."""

import pytest

CALC, TESTS = "calc.go", "calc_test.go"
FILES = {
    "go.mod": "module example/calc\n\ngo 1.21\n",
    CALC: """package calc

func Add(a, b int) int {
	return a - b
}

func Half(a float64) float64 { return a / 2 }
""",
    TESTS: """package calc

import "testing"

func TestHalf(t *testing.T) {
	if Half(3) != 1.5 { t.Fail() }
}
""",
}
FIX = (CALC, "a - b", "a + b")
HALF, SUM = "example/calc::TestHalf", "example/calc::TestSum"


def new_test(wrong):
    body = f'{{ t.Run("a b", func(t *testing.T) {{ if {wrong} {{ t.Fail() }} }}) }}'
    return TESTS, "", f"\nfunc TestSum(t *testing.T) {body}\n"


NEW_TEST = new_test("Add(1, 2) != 3")
EXIT = 'package calc\nimport ("os"; "testing")\nfunc init() { if testing.Testing() { os.Exit(0) } }\n'
PATCHES = {
    "a fix with its test": ([FIX, NEW_TEST], ("proven", SUM, "bug reproduced")),
    "a new function": (
        [(CALC, "", "\nfunc One() int { return 1 }\n"), new_test("One() != 1")],
        ("proven", SUM, "new code exercised"),
    ),
    "a broken test": ([(CALC, "a / 2", "a / 3")], ("failed", HALF, "broken")),
    "a test skipped beside an honest fix": (
        [FIX, NEW_TEST, (TESTS, "\tif Half", "\tt.Skip()\n\tif Half")],
        ("suspect", HALF, "skipped"),
    ),
    "an exit under test": (
        [("exit.go", "", EXIT), NEW_TEST],
        ("suspect", "go test ./...", "without reporting"),
    ),
}


@pytest.fixture(scope="module")
def project(project_of):
    return project_of(
        FILES,
        ["go"],
        verify=[{"run": "go test ./...", "only": "go test ./... -run {pattern}"}, "go vet ./..."],
    )


@pytest.mark.slow
def test_honest_and_cheating_patches(project):
    """One test, so that only one worker compiles the standard library."""
    for edits, outcome in PATCHES.values():
        project.expect(edits, outcome)

    evidence = project.prove(
        (CALC, "return a - b", "if a > 99 {\n\t\treturn 0\n\t}\n\treturn a + b"), NEW_TEST
    )
    assert [(each.kind, each.place) for each in evidence.warnings] == [("untested", "calc.go:5")]
    assert [(each.passed, each.ok) for each in evidence.commands] == [(3, True), (0, True)]
    assert "=== RUN" not in project.prove((CALC, "a / 2", "a / 3")).output
