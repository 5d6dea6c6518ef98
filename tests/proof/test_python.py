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
    evidence = project.prove(FIX, NEW_TEST, (CALC, "a / 2", "a * 0.5"), ("pyproject.toml", "calc", "sums"))
    assert [(row.name, row.before, row.after) for row in evidence.observations] == [
        ("tests.test_calc::test_sum", "failed", "passed")
    ]
    assert (evidence.verdict, evidence.unnoticed) == ("proven", ["calc.py:14", "pyproject.toml:2"])
    assert evidence.red_on_both_sides
    assert "Already failing on the base, and still failing: `tests.test_rotten`." in evidence.not_proven
    whole = [line.partition(": ")[0] for line in project.said if "{tests}" not in line]
    assert whole == [
        "the patch",
        "the base's tests on the patch",
        "without calc.py:14",
        "without pyproject.toml:2",
    ]
