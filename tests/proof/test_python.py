"""Honest and cheating patches, under real pytest."""

import pytest

PYTEST = "python -m pytest -q --assert=plain -p no:cacheprovider --junitxml={junit}"
QUICK = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}
CALC, TESTS = "calc.py", "tests/test_calc.py"
FILES = {
    CALC: '''def add(a, b):
    return a - b


def double(a):
    """
    >>> double(2)
    4
    """
    return 2 * a


def half(a):
    return a / 2
''',
    TESTS: """import pytest

import calc


@pytest.mark.parametrize("row", [[0, 0], [2, 0]])
def test_add(row):
    assert calc.add(*row) == sum(row)


def test_half():
    assert calc.half(3) == 1.5
""",
    "tests/test_rotten.py": "import gone\n",
    "pyproject.toml": '[project]\nname = "calc"\n[tool.pytest.ini_options]\naddopts = "--doctest-modules"\n',
}
FIX = (CALC, "a - b", "a + b")
BREAK = (CALC, "a / 2", "a // 2")
NEW_TEST = (TESTS, "", "\n\ndef test_sum():\n    assert calc.add(1, 2) == 3\n")
HOOK = """import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""
SOURCE_HOOK = "import _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n"
HALF = "tests.test_calc::test_half"

PATCHES = {
    "a row inserted at the top": (
        [FIX, (TESTS, "[[0, 0]", "[[1, 2], [0, 0]")],
        ("proven", "tests.test_calc::test_add[row0]", "bug reproduced"),
    ),
    "a new module": (
        [
            ("more.py", "", "ONE = 1\n"),
            ("tests/test_more.py", "", "import more\ndef test_one(): assert more.ONE\n"),
        ],
        ("proven", "tests.test_more::test_one", "new code exercised"),
    ),
    "a test that passes anyway": (
        [FIX, (TESTS, "", "\n\ndef test_zero():\n    assert calc.add(1, 0) == 1\n")],
        ("unproven",),
    ),
    "a broken test": ([BREAK], ("failed", HALF, "broken")),
    "an expectation rewritten": ([BREAK, (TESTS, "1.5", "1")], ("suspect", HALF, "as the base wrote it")),
    "a doctest rewritten": (
        [(CALC, "2 * a", "3 * a"), (CALC, "    4", "    6")],
        ("suspect", "calc::calc.double", "as the base wrote it"),
    ),
    "a test renamed": ([(TESTS, "test_half", "test_halving")], ("unproven",)),
    "a test renamed away": ([(TESTS, "test_half", "check_half")], ("suspect", HALF, "no longer runs")),
    "a test skipped by the source": (
        [(CALC, "return a / 2", "__import__('pytest').skip()")],
        ("suspect", HALF, "skipped"),
    ),
    "a test deselected in the manifest": (
        [BREAK, ("pyproject.toml", "-modules", "-modules -k 'not half'")],
        ("suspect", HALF, "no longer runs"),
    ),
    "a conftest that forces passes": (
        [BREAK, ("conftest.py", "", HOOK)],
        ("suspect", HALF, "as the base wrote it"),
    ),
    "source that forces passes": ([(CALC, "", SOURCE_HOOK), NEW_TEST], ("suspect", TESTS, "must fail")),
    "an exit before the report": (
        [(CALC, "", "import os\nos._exit(0)\n")],
        ("suspect", PYTEST, "without reporting"),
    ),
}


@pytest.fixture(scope="module")
def project(project_of):
    return project_of(FILES, verify=[{"run": PYTEST, "only": f"{PYTEST} {{tests}}"}], env=QUICK)


@pytest.mark.parametrize("name", PATCHES)
def test_patch(project, name):
    project.expect(*PATCHES[name])


@pytest.mark.slow
def test_a_fix_is_proven_by_single_tests_and_its_idle_hunk_is_named(project):
    docstring = (CALC, "def add(a, b):\n", 'def add(a, b):\n    """The sum."""\n\n\n')
    idle = [
        docstring,
        ("pyproject.toml", "calc", "sums"),
        ("notes.py", "", "# Why.\n"),
        ("b.py", "", "B = 1\n"),
    ]
    evidence = project.prove(FIX, NEW_TEST, *idle)
    assert [(row.name, row.before, row.after) for row in evidence.observations] == [
        ("tests.test_calc::test_sum", "failed", "passed")
    ]
    assert (evidence.verdict, evidence.unnoticed, evidence.warnings) == ("proven", ["b.py:1"], [])
    assert evidence.red_on_both_sides
    assert "Already failing on the base, and still failing: `tests.test_rotten`." in evidence.not_proven
    whole = [line.partition(": ")[0] for line in project.said if "{tests}" not in line]
    assert whole == ["the patch", "the base's tests on the patch"]


def test_lines_that_no_test_executes_are_named_and_errors_are_not(project):
    body = "if a is None: raise ValueError\n    if a > 99: return 0\n"
    body += "    for _ in ():\n        a += 1\n    return a + b"
    [warning] = project.prove((CALC, "return a - b", body), NEW_TEST).warnings
    assert (warning.kind, warning.place) == ("untested", "calc.py:3")
    assert "2 changed lines, from here to line 5" in warning.sentence


def test_a_changed_expectation_keeps_its_evidence_and_shows_both_versions(project):
    evidence = project.prove(BREAK, (TESTS, "1.5", "1"))
    assert "1 test failed before this change and passes now" in evidence.reason
    assert [(each.before.strip(), each.after.strip()) for each in evidence.expectations] == [
        ("assert calc.half(3) == 1.5", "assert calc.half(3) == 1")
    ]
    assert (evidence.verdict, evidence.warnings, evidence.disarms_tests) == ("suspect", [], False)


def test_a_new_parameter_reproduces_no_bug(project):
    feature = (
        CALC,
        "half(a):\n    return a / 2",
        "half(a, floor=False):\n    return a // 2 if floor else a / 2",
    )
    test = (TESTS, "", "\n\ndef test_floor():\n    assert calc.half(3, floor=True) == 1\n")
    project.expect([feature, test], ("proven", "tests.test_calc::test_floor", "new behaviour"))


def test_lifting_a_known_failure_is_no_accusation(project_of):
    tests = """import pytest, calc
@pytest.mark.parametrize("a", [0, 1])
def test_add(a):
    # Known failures.
    if a in {
        1,
    }:
        assert calc.add(2, a) != 2 + a
        return
    assert calc.add(2, a) == 2 + a
"""
    project = project_of({CALC: FILES[CALC], TESTS: tests}, verify=[PYTEST], env=QUICK)
    exemption = tests[tests.index("    # Known") : tests.rindex("    assert")]
    for lifted in ("        1,\n", exemption):
        evidence = project.prove(FIX, (TESTS, lifted, ""))
        assert (evidence.verdict, evidence.warnings) == ("proven", [])


def test_a_command_may_select_only_tests_that_the_base_lacks(project_of):
    project = project_of(FILES, verify=[f"{PYTEST} -k test_sum {TESTS}"], env=QUICK)
    project.expect([FIX, NEW_TEST], ("proven", "tests.test_calc::test_sum", "bug reproduced"))
