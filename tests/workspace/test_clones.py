"""Clones and gits as people have them."""

import os

import pytest

from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.workspace.changes import changes_between
from loopwright.workspace.git import Git
from loopwright.workspace.mirror import Mirror
from tests.rig import HONEST_FIX, PATH, SAMPLE, Repo, by_command, git, loop_yaml, loopwright, need

PROJECT = {**SAMPLE, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))}


def with_git_as(tmp_path, script):
    """An environment whose git runs `script` first."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").write_text(f'#!/bin/sh\n{script}\nexec {need("git")} "$@"\n')
    (tmp_path / "bin" / "git").chmod(0o755)
    return {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{PATH}"}


def test_a_task_is_done_and_merged_in_a_clone_with_settings_of_every_kind(tmp_path, home):
    git(tmp_path, "init", "--quiet", "--object-format=sha256", "--initial-branch=release", "app")
    repo = Repo(tmp_path / "app")
    head = repo.commit({**PROJECT, ".gitattributes": "*.bin filter=lfs\n", "a.bin": "a pointer\n"})
    (repo.path / "module").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},module")
    repo.commit({".gitmodules": '[submodule "module"]\npath = module\nurl = ./absent\n'})
    (home / ".gitconfig").write_text("[safe]\nbareRepository = explicit\n[core]\nautocrlf = true\n")
    for name in ("commit.gpgSign", "log.showSignature", "submodule.recurse", "diff.noprefix"):
        repo.git("config", name, "true")
    repo.git("config", "merge.ff", "false")
    for hook in ("pre-commit", "pre-push"):
        repo.write({f".git/hooks/{hook}": "#!/bin/sh\nexit 1\n"})
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    repo.task()
    ran = loopwright("run", cwd=repo.path)
    assert "published on agent/TASK-1 (proven)" in ran.text
    assert loopwright("merge", "TASK-1", cwd=repo.path).code == 0
    assert (repo.path / "calc.py").read_bytes() == b"def add(a, b):\r\n    return a + b\r\n"
    assert repo.git("diff", "--name-only", "release^", "release").split() == ["calc.py", "tests/test_sum.py"]


def test_another_owner_s_clone_is_used_once_the_person_has_called_it_safe(repo, tmp_path, home):
    repo.commit(SAMPLE)
    env = with_git_as(tmp_path, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
    assert "safe.directory" in loopwright("run", cwd=repo.path, env=env).err
    (home / ".gitconfig").write_text(f"[safe]\ndirectory = {repo.path}\n")
    assert loopwright("run", cwd=repo.path, env=env).code == 0
    assert "loopwright/state" in repo.branches()


def test_an_old_git_is_refused_at_once(repo, tmp_path):
    ran = loopwright("run", cwd=repo.path, env=with_git_as(tmp_path, "echo git version 2.34.1; exit"))
    assert ran.code == 1 and "2.34.1" in ran.err and "Install git 2.38" in ran.err


def test_a_partial_clone_is_told_how_to_become_whole(repo, tmp_path):
    repo.commit({"a": "1"})
    head = repo.commit({"a": "2"})
    repo.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--filter=blob:none", repo.path.as_uri(), "part")
    # Before 2.39.4, git fetches what is missing by itself if it can.
    repo.path.rename(tmp_path / "away")
    mirror = Mirror(tmp_path / "mirror", str(tmp_path / "part" / ".git"))
    with pytest.raises(LoopError, match="partial clone") as refusal:
        mirror.fetch("main")
    (tmp_path / "away").rename(repo.path)
    git(tmp_path / "part", *refusal.value.fix.split("`")[1].split()[1:])
    assert mirror.fetch("main") == head


@pytest.mark.parametrize(
    ("first", "switch", "default"),
    [
        ("trunk", "--create=topic", "trunk"),
        ("release", "--detach", "release"),
        ("release", "--create=agent/TASK-1", "release"),
    ],
)
def test_the_default_branch_is_not_just_what_is_checked_out(repo, first, switch, default):
    repo.commit({})
    repo.git("branch", "--move", first)
    repo.git("switch", "--quiet", switch)
    assert Clone.around(repo.path).default_branch() == default


def test_a_branch_that_another_worktree_has_is_left_with_a_word_on_where_to_go(repo, tmp_path):
    repo.commit({})
    repo.git("worktree", "add", "--quiet", "-b", "topic", str(tmp_path / "other"))
    clone, ahead = Clone.around(tmp_path / "other"), Repo(tmp_path / "other").commit({"a": ""})
    with pytest.raises(LoopError, match="Go to the worktree that has main"):
        clone.fast_forward("main", ahead, clone.git)


def test_a_mirror_takes_objects_whole_and_obeys_no_attributes(repo, tmp_path):
    repo.git("switch", "--quiet", "--create", "master")
    old = repo.commit({".gitattributes": "*.md diff\n", "a.md": "text\n"})
    new = repo.commit({"a.md": "\0"})
    repo.git("branch", "master\u00a0too")
    mirror = Mirror(tmp_path / "mirror", str(repo.path / ".git"))
    assert mirror.fetch("master") == new
    assert mirror.word("count-objects").startswith("0 objects")
    assert [change.special_kind for change in changes_between(mirror, old, new)] == ["binary"]


def test_a_file_is_read_by_any_name(repo):
    files = {"a": b"1", "a\nb": b"2", "a\r": b"3", "empty": b""}
    tree, objects = repo.commit(files), Git(repo.path / ".git")
    assert {name: objects.read(tree, name) for name in files} == files
    assert objects.read(tree, "no blob here") is None
