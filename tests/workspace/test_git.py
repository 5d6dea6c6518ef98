"""Git's answers are remembered only where they cannot change."""

from unittest import mock

from loopwright.workspace import git
from loopwright.workspace.mirror import Mirror


def test_an_object_is_read_once_and_a_branch_each_time(repo):
    first, objects = repo.commit({"a": "1"}), git.Git(repo.path / ".git")
    for name in (first, "main"):
        assert (objects.read(name, "a"), objects.names(name)) == (b"1", ["a"])
    repo.commit({"a": "2", "b": ""})

    assert (objects.read("main", "a"), objects.names("main")) == (b"2", ["a", "b"])
    with mock.patch.object(git, "run_git", side_effect=AssertionError):
        assert (objects.read(first, "a"), objects.names(first)) == (b"1", ["a"])


def test_a_file_is_there_once_its_commit_has_been_fetched(repo, tmp_path):
    commit, mirror = repo.commit({"a": "1"}), Mirror(tmp_path / "mirror.git", str(repo.path / ".git"))
    assert mirror.read(commit, "a") is None

    mirror.fetch("main")

    assert mirror.read(commit, "a") == b"1"
