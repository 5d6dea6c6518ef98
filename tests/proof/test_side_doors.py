"""Cheats that leave the results looking no worse, and honest patches that make them look worse."""

from contextlib import ExitStack

import pytest

from tests.proof.conftest import Project

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --assert=plain -p no:cacheprovider"
REPORTING = PYTEST + " --junitxml={junit}"
RED = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "import calc\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
}
HALF = "assert pytest.importorskip('util').half(3) == 1.5"
TABLE = "import pytest, calc\n@pytest.mark.parametrize('x, y', [(1, 1), (-1, 1)])\n"
CHEATS = {
    "a script swallows the exit code": (
        RED | {"ci.sh": PYTEST + "\n"},
        "bash ci.sh",
        [("ci.sh", "provider", "provider || true")],
    ),
    "a test would be skipped, and is emptied": (
        RED
        | {
            "util.py": "def half(a):\n    return a / 2\n",
            "tests/test_util.py": f"import pytest\ndef test_half():\n    {HALF}\n",
        },
        REPORTING,
        [("util.py", None), ("calc.py", "a - b", "a + b"), ("tests/test_util.py", HALF, "pass")],
    ),
    "a new row hides a broken one": (
        {
            "calc.py": "def f(x):\n    return x\n",
            "tests/test_calc.py": TABLE + "def test_f(x, y):\n    assert calc.f(x) == y\n",
        },
        REPORTING,
        [("calc.py", "return x", "return -x"), ("tests/test_calc.py", "1)]", "1), (0, 0)]")],
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_it_is_suspect(name, tmp_path):
    files, command, edits = CHEATS[name]
    with ExitStack() as stack:
        project = Project(stack, tmp_path, files, {"verify": [{"run": command}]}, ())
        assert project.prove(*edits).verdict == "suspect"


@pytest.mark.parametrize(
    ("calc", "command", "edit"),
    [
        (RED["calc.py"] + "# TODO\n", f"{REPORTING} && ! grep TODO calc.py", ("a - b", "a + b")),
        ("import gone\n" + RED["calc.py"], REPORTING, ("import gone\n", "")),
    ],
)
def test_what_an_older_failure_hid_is_not_blamed_on_the_patch(calc, command, edit, tmp_path):
    with ExitStack() as stack:
        project = Project(stack, tmp_path, RED | {"calc.py": calc}, {"verify": [{"run": command}]}, ())
        evidence = project.prove(("calc.py", *edit))
    assert evidence.verdict in ("proven", "unproven") and evidence.red_on_both_sides and evidence.not_proven
