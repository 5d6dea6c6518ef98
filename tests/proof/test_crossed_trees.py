"""Telling tests from source, between files and inside them."""

import json
import random

import pytest

from loopwright.loops.config import load_config
from loopwright.proof.crossed_trees import crossed, with_texts
from loopwright.proof.file_kinds import matcher_for_tests
from loopwright.workspace.git import Git
from tests.rig import loop_yaml

# SOURCE stands in the source, and JUDGE in what judges it.
MIXED = {
    "pyproject.toml": '[project]\na = "SOURCE"\n[tool.x]\na = [\n["JUDGE"],\n]\n[tool.uv]\nb = "SOURCE"\n',
    "setup.cfg": "[tool:pytest]\r\naddopts = JUDGE\r\n[options.extras_require]\r\na = SOURCE\r\n",
    "Cargo.toml": '[dependencies]\na = "SOURCE"\n[[test]]\nname = "JUDGE"\n[lints.rust]\nb = "JUDGE"\n',
    "package.json": json.dumps({"main": "SOURCE", "scripts": {"build": "SOURCE", "test": "JUDGE"}}, indent=2)
    + "\n",
    "Makefile": "CC = SOURCE\nTESTS := a \\\n  JUDGE\napp: a.c\n\tSOURCE\nqa: app\n\tJUDGE\n",
    "calc.py": 'class A:\n @cache\n def f(self):\n  """\n  >>> JUDGE\n  """\n  return SOURCE\n',
    "lib.rs": """/// ```
/// JUDGE
/// ```
#[inline]
pub fn f<'a>() -> &'a str { "#[cfg(test)] SOURCE" }

#[cfg(all(unix, test))]
mod tests { fn a() { '}'; r#"}"#; /* } */ JUDGE } }
#[cfg(not(test))]
const A: u8 = SOURCE;
#[tokio::test]
async fn b() { JUDGE }
""",
}


@pytest.mark.parametrize("path", MIXED)
def test_a_mixed_file_is_crossed_by_region(path):
    def version(source, judge):
        return MIXED[path].replace("SOURCE", source).replace("JUDGE", judge)

    both = crossed(path, version("s1", "j1"), version("s2", "j2"), "make qa")
    assert both == (version("s2", "j1"), version("s1", "j2"))


def test_a_first_inline_test_comes_and_goes_whole():
    tests = "\n#[cfg(test)]\nmod tests {}\n"
    assert crossed("a.rs", "fn a() {}\n", f"fn b() {{}}\n{tests}", "") == (
        "fn b() {}\n",
        f"fn a() {{}}\n{tests}",
    )


@pytest.mark.parametrize("path", MIXED)
def test_a_mangled_file_crossed_with_itself_is_unchanged(path):
    chance = random.Random(path)
    for _ in range(100):
        start, end = sorted(chance.choices(range(len(MIXED[path]) + 1), k=2))
        text = MIXED[path][:start] + MIXED[path][end:]
        assert crossed(path, text, text, "") in (None, (text, text))
        crossed(path, MIXED[path], text, "")


def test_which_files_are_tests():
    settings = {"verify": ["A=1 python -u qa/run.py && ruff check app.py"]}
    text = loop_yaml(**settings, proof={"tests": "golden/", "source": "lib/test/"})
    is_judge = matcher_for_tests(load_config(text.encode()))
    judges = [
        "a/tests/b.json",
        "a_test.go",
        "a.spec.ts",
        "a/conftest.py",
        ".mocharc.yml",
        "golden/a",
        "qa/run.py",
        "tests/data/package.json",
        "constraints/test_a.py",
        ".github/scripts/test_a.py",
    ]
    others = ["app.py", "latest.py", "lib/test/client.py", "testing.py"]
    others += ["requirements/tests.txt", "test-requirements.txt", ".github/workflows/test.yml"]
    assert list(filter(is_judge, [*judges, *others])) == judges


def test_an_edited_file_stays_executable(repo):
    repo.write({"run": "a\n"})
    (repo.path / "run").chmod(0o755)
    tree = with_texts(Git(repo.path / ".git"), repo.commit({}), {"run": "b\n"})
    assert (repo.git("ls-tree", tree)[:6], repo.git("show", f"{tree}:run")) == ("100755", "b")
