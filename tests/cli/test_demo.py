import shutil

import pytest

from tests.rig import Repo, loopwright, need


@pytest.mark.parametrize("sandboxed", [True, False])
def test_the_demo_publishes_refuses_and_escalates(tmp_path, sandboxed):
    programs = tmp_path / "bin"
    programs.mkdir()
    links = {
        name: shutil.which(name)
        for name in ("git", "bash", "head", "cat", "mkdir", "xargs", "env", "rm", "cp")
    }
    for name, target in (links | ({"bwrap": need("bwrap")} if sandboxed else {})).items():
        (programs / name).symlink_to(target)
    ran = loopwright("demo", "--dir", tmp_path / "shop", cwd=tmp_path, env={"PATH": str(programs)})
    shop = Repo(tmp_path / "shop")
    assert ran.code == 0, ran.text
    assert sorted(shop.outcomes()) == ["accepted", "escalated", "rejected"]
    assert shop.branches() == ["agent/TASK-1", "loopwright/state", "main"]
    assert "scripted" in ran.err
    assert "patches/TASK-3.patch | git apply" in ran.out
    assert "test_split_loses_no_cent | failed | passed" in ran.out
    assert ("without a sandbox" in ran.out) == ("bwrap was not found" in ran.err) == (not sandboxed)


def test_the_demo_overwrites_nothing(repo):
    ran = loopwright("demo", "--dir", repo.path, cwd=repo.path)
    assert (ran.code, [path.name for path in repo.path.iterdir()]) == (1, [".git"])


def test_a_live_demo_needs_a_key(tmp_path):
    ran = loopwright("demo", "--live", cwd=tmp_path)
    assert ran.code == 1
    assert "ANTHROPIC_API_KEY" in ran.err
