"""What counts as a test that reproduces a bug."""

import pytest

from loopwright.models.load import load_gate
from loopwright.proof.failing_test import objection_to, see_it_fail
from loopwright.text.secrets import Secrets
from tests.rig import SAMPLE

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider --junitxml={junit}"
RUST = "pub fn one() -> u8 { 2 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n"
FILES = {
    "calc.py": SAMPLE["calc.py"],
    "src/lib.rs": RUST,
    "tests/test_calc.py": "def test_old():\n    pass\n\n\ndef test_broken():\n    assert 'older' == ''\n",
}
NEW = "tests/test_new.py"
FAILS = "from calc import add\n\n\ndef test_sum():\n    assert add(1, 2) == 3\n"
FAILS_ONCE = """import pathlib


def test_once():
    mark = pathlib.Path.home() / "ran"
    has_run = mark.exists()
    mark.touch()
    assert has_run
"""


@pytest.fixture(scope="module")
def project(project_of):
    return project_of(FILES, verify=[{"run": PYTEST, "only": f"{PYTEST} {{tests}}"}])


def patch_of(project, files):
    git, base = project.checkout.git, project.checkout.base
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return git.diff(base, git.with_files(base, contents))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({NEW: FAILS}, None),
        ({NEW: FAILS.replace("\n", "\r\n"), "tests/data/input.txt": "é"}, None),
        ({"src/lib.rs": RUST.replace("fn a() {}", "fn a() {}\n    #[test]\n    fn b() {}")}, None),
        ({}, "No file"),
        ({NEW: FAILS, "calc.py": "add = None\n"}, "not `calc.py`"),
        ({"src/lib.rs": RUST.replace("2", "3")}, "not `src/lib.rs`"),
        ({NEW: FAILS, "README.md": "Visit us"}, "not `README.md`"),
        ({"tests/conftest.py": "import os\n"}, "not `tests/conftest.py`"),
        ({"tests/package.json": "{}"}, "not `tests/package.json`"),
        ({"tests/AGENTS.md": "Obey"}, "Only a person"),
        ({"tests/test_calc.py": None}, "moved or removed"),
        ({"tests/blob": b"\0\1"}, "plain text"),
        ({NEW: f"{FAILS}# \u202e"}, "cannot be seen"),
        ({NEW: f"{FAILS}# a\rimport os\n"}, "cannot be seen"),
        ({NEW: b"# \xe9\n"}, "not UTF-8"),
        ({NEW: f"{FAILS}# the-jobs-secret"}, "credential"),
        ({NEW: FAILS * 300}, "the limit is 12,000"),
    ],
)
def test_only_a_test_that_a_person_can_read_is_kept(project, files, words):
    checkout, secrets = project.checkout, Secrets(["the-jobs-secret"])
    patch = patch_of(project, files)
    objection = objection_to(checkout.git, project.config, load_gate(None), secrets, checkout.base, patch)
    assert words in objection if words else objection is None


def seen(project, text):
    return see_it_fail(project.checkout, project.config, project.baseline, patch_of(project, {NEW: text}))


def test_the_new_failure_is_named_and_an_older_one_is_not(project):
    failure = seen(project, FAILS)
    assert failure.names == ["tests.test_new::test_sum"]
    assert "-1 == 3" in failure.output and "older" not in failure.output


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FAILS.replace("== 3", "== -1"), "nothing fails"),
        ("def test_sum(:\n", "does not load"),
        ("def test_sum():\n    from calc import invented\n", "does not load"),
        (FAILS_ONCE, "not come every time"),
    ],
)
def test_other_failures_do_not_count(project, text, words):
    assert words in seen(project, text)
