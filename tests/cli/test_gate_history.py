from tests.rig import loopwright


def test_each_merge_or_squash_is_judged_whole_by_the_working_copys_policy(repo):
    repo.commit({"auth/login.py": "first\n"}, "Start")
    repo.commit({"docs/a.md": "a\n"}, "Explain (#1)")
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"auth/login.py": "second\n"})
    repo.commit({"app.py": "app\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit({"lib.py": "lib\n"}, "::error::Add a library")
    repo.git("merge", "--quiet", "side", "--message", "Merge pull request #3")
    repo.git("switch", "--quiet", "side")
    repo.write({"gate.yaml": "version: 1\ndenylist: [auth/]\nautoMergeAllowlist: [docs/]\n"})

    def history(*args):
        return loopwright("gate", "history", *args, cwd=repo.path)

    data = history("--json").json
    assert [
        (each["subject"], each["files"], each["outcome"], each["trigger"]) for each in data["changes"]
    ] == [
        ("Merge pull request #3", 2, "refused", "denylist"),
        ("::error::Add a library", 1, "review", "not-allowlisted"),
        ("Explain (#1)", 1, "auto-merge", "ok"),
    ]
    assert data["tally"] == {"auto-merge": 1, "review": 1, "refused": 1}
    assert data["rules"] == {"denylist `auth/` (gate.yaml:2)": 1}

    table = history("--last", 2)
    assert table.code == 0 and "Explain" not in table.out
    assert table.out.splitlines()[1].endswith("2  refused     denylist `auth/` (gate.yaml:2)")
    assert "Of 2 under gate.yaml: 0 could merge by themselves, 1 need a review, 1 refused." in table.out

    repo.write({"open.yaml": "version: 1\ndenylist: []\nautoMergeAllowlist: ['**']\n"})
    assert history("--gate-file", "open.yaml", "--branch", "side", "--json").json["tally"]["auto-merge"] == 3
