import pytest

from loopwright.loops.config import load_config
from loopwright.models.gate import Change
from loopwright.proof.file_kinds import matcher_for_tests
from loopwright.replay.past_fixes import Fix, as_fix, latest_commits, unfit
from loopwright.workspace.git import EMAIL, Git

CONFIG = load_config(None)
TEST = Change("tests/test_a.py", lines=900)


@pytest.mark.parametrize(
    ("changes", "is_fit"),
    [
        ([Change("a.py", lines=500), TEST, Change("uv.lock", lines=900)], True),
        ([Change("a.py", lines=501), TEST], False),
        ([Change("a.py")], False),
        ([Change("requirements/dev.txt"), Change("requirements/tests.txt")], False),
        ([Change(".flake8"), Change(".editorconfig"), TEST], False),
        ([Change("README.md"), Change("pyproject.toml"), TEST], False),
        ([Change("a.py"), Change("tox.ini")], False),
        ([Change("a.py"), Change(".github/workflows/test.yml")], False),
        ([Change("a.py"), Change("tests/test_a.py", status="D")], False),
    ],
)
def test_which_commits_are_worth_setting_up(changes, is_fit):
    assert (unfit(changes, matcher_for_tests(CONFIG)) is None) == is_fit


@pytest.mark.parametrize("message", ["Merge pull request #1\n\nFix the count", "Fix the count"])
def test_a_merged_branch_is_one_fix_and_the_loop_s_own_is_none(repo, message):
    root = repo.commit({"a.py": ""})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit({"a.py": "1"}, "Count from one\n\nZero\x1b[31m was wrong.")
    repo.commit({"tests/test_a.py": "1"}, "Test it")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--no-ff", "--message", message, "topic")
    merge = repo.git("rev-parse", "HEAD")
    repo.write({"a.py": "2", "tests/test_a.py": "2"})
    repo.git("commit", "--all", "--message", "Count from two", "--author", f"Loopwright <{EMAIL}>")
    git = Git(repo.path / ".git")
    own, *earlier = latest_commits(git, "main", 10)
    assert earlier == [merge, root]
    body = "Count from one\n\nZero was wrong.\n\nTest it"
    assert as_fix(git, CONFIG, merge) == Fix(merge, root, "Fix the count", body)
    assert as_fix(git, CONFIG, own).reason == "is the loop's own work"
