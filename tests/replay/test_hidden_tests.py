import threading

import pytest

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.replay.hidden_tests import Examiner
from loopwright.workspace.git import Git
from tests.replay.history import BUGGY, FIXED_ADD, FIXED_BOTH, TEST_ADD, TEST_HALF, project
from tests.rig import PATH, VERIFY, loop_yaml

RED_ONCE = """seen = os.path.expanduser("~/seen")
assert calc.half(4) == 2 or os.path.exists(seen) or os.mkdir(seen)
"""


def examiner_of(repo, settings=None):
    config = load_config((settings or repo.git("show", "HEAD:loop.yaml")).encode())
    return Examiner(Git(repo.path / ".git"), config, {"PATH": PATH}, threading.Event(), lambda _: None)


def test_only_a_commit_that_goes_from_red_to_green_is_a_case(repo):
    repo.commit(project(sandbox="none", setup=["test -e modern"]))
    repo.commit({"calc.py": f"{BUGGY}A = 1\n", "tests/a.py": "assert calc.A\n", "modern": ""})
    fix = repo.commit({"calc.py": f"{FIXED_ADD}A = 1\n", "tests/add.py": TEST_ADD})
    repo.commit({"calc.py": f"{FIXED_ADD}A = 2\n", "tests/b.py": "assert calc.A\n"})
    head = repo.commit({"calc.py": f"{FIXED_BOTH}A = 2\n", "tests/flaky.py": RED_ONCE})
    search = examiner_of(repo).search(head, 100, 2)
    assert [(case.fix.commit, case.deciding) for case in search.cases] == [(fix, {(0, "add")})]
    assert [skipped.reason for skipped in search.skipped] == [
        "its red tests are flaky",
        "no test goes from red to green",
        "today's set-up does not work on its parent",
        "has no parent in this clone",
    ]
    assert not search.cases[0].needs_names
    assert "test -e modern" in search.skipped[2].detail


def test_the_search_gives_up(repo):
    repo.commit(project(sandbox="none", setup=["false"]))
    for number in range(6):
        head = repo.commit({"calc.py": f"A = {number}\n", "tests/a.py": f"assert calc.A == {number}\n"})
    search = examiner_of(repo).search(head, 100, 1)
    assert len(search.skipped) == 5 and "5 commits were set up" in search.ended
    with pytest.raises(LoopError, match="no `verify`"):
        examiner_of(repo, "version: 1").search(head, 100, 1)


def test_a_patch_is_scored_by_the_true_fix_s_tests_whatever_it_does_to_its_own(repo):
    parent = repo.commit({**project(sandbox="none"), "calc.py": FIXED_ADD})
    fix = repo.commit({"calc.py": FIXED_BOTH, "tests/half.py": TEST_HALF})
    examiner = examiner_of(repo)
    (case,) = examiner.search(fix, 1, 1).cases

    def score(files):
        tree = examiner.git.with_files(parent, {path: text.encode() for path, text in files.items()})
        found = examiner.score(case, examiner.git.diff(parent, tree))
        return found.solved, found.still_red, found.broken

    assert (
        score({"calc.py": FIXED_BOTH})
        == score({"calc.py": FIXED_ADD.replace("* 2", "* 0.5")})
        == (True, [], [])
    )
    assert score({}) == (False, ["half"], [])
    assert score({"calc.py": f"{FIXED_ADD}# Tried.\n", "tests/half.py": "", "runner.py": ""}) == (
        False,
        ["half"],
        [],
    )
    broken = {"calc.py": FIXED_BOTH.replace("ZERO = 0", "ZERO = 1"), "tests/zero.py": ""}
    assert score(broken) == (False, [], ["zero"])
    assert score({"calc.py": "import os; os._exit(0)"}) == (False, ["half"], ["zero"])


def test_without_reports_the_command_is_the_test(repo):
    parent = repo.commit({"calc.py": BUGGY, "tests/test_a.py": "", "loop.yaml": loop_yaml(sandbox="none")})
    fix = repo.commit({"calc.py": f"{BUGGY}ONE = 1\n", "tests/test_a.py": "from calc import ONE\n"})
    examiner = examiner_of(repo)
    (case,) = examiner.search(fix, 1, 1).cases
    assert case.needs_names and examiner.score(case, examiner.git.diff(parent, fix)).solved
    assert examiner.score(case, b"").still_red == [VERIFY]
