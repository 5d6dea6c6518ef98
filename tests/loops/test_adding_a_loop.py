"""The example in docs/contributing.md, followed as written in a copy of the source."""

import re
import runpy
import shutil
import subprocess
import sys

import pytest

import loopwright.loops.builtin
from loopwright.loops import registry
from tests.fakes.github.actions import project
from tests.rig import NO_AUTHORITIES, PATH, ROOT

NAME = "big-issues"


@pytest.fixture
def copy(tmp_path):
    page = (ROOT / "docs/contributing.md").read_text()
    for name, text in re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", page):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_its_own_test_passes(hub, copy, monkeypatch):
    monkeypatch.setattr(registry, "BUILT_IN", (NAME,))
    monkeypatch.setattr(
        loopwright.loops.builtin,
        "__path__",
        [*loopwright.loops.builtin.__path__, str(copy / "src/loopwright/loops/builtin")],
    )
    defined = runpy.run_path(str(copy / "tests/loops/test_big_issues.py"))
    [test] = (each for name, each in defined.items() if name.startswith("test_"))
    test(hub)


@pytest.mark.slow
def test_the_steps_are_all_that_the_command_needs(hub, copy):
    shutil.copytree(ROOT / "src", copy / "src", dirs_exist_ok=True)
    hub.commit(project(loops={NAME: {"ask_model": True}}))
    hub.open_issue("Big", "- [ ] A step\n" * 11)
    (work := copy / "work").mkdir()
    ran = subprocess.run(
        [sys.executable, "-m", "loopwright", "run", "--dry-run", "--repo", hub.name],
        cwd=work,
        env={
            "PATH": PATH,
            "HOME": str(copy),
            "PYTHONPATH": str(copy / "src"),
            **NO_AUTHORITIES,
            **hub.environ,
        },
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert all(words in ran.stdout + ran.stderr for words in ("it could be split", "Split issue 1"))
