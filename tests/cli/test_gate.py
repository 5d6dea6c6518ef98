import pytest

from tests.rig import Repo, loopwright

POLICY = """version: 1
denylist:
  - "auth/**"
autoMergeAllowlist: ["docs/**", "**/*.md"]
"""
CODE = "".join(f"line {number}\n" for number in range(20))
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def app(repo):
    """On a branch off main."""
    repo.commit({"gate.yaml": POLICY, "auth/login.py": CODE, "docs/guide.md": "Guide\n" * 9})
    repo.git("switch", "--quiet", "--create", "change")
    return repo


def check(repo, *args, action="auto-merge", **env):
    return loopwright(
        "gate", "check", "--action", action, *(args or ["--base", "main"]), cwd=repo.path, env=env
    )


def verdict(repo, *args, **options):
    ran = check(repo, *args, **options)
    assert list(ran.json) == ["allowed", "trigger", "reason", "matchedPaths"]
    assert ran.code == (0 if ran.json["allowed"] else 2)
    return ran.json["trigger"], sorted(ran.json["matchedPaths"])


def test_paths_are_read_as_people_and_git_write_them(app):
    assert verdict(app, "--paths", "docs/a.md, README.md,", "--json") == ("ok", [])
    for typed, meant in {
        "./auth/x.py": "auth/x.py",
        "Auth/x.py": "Auth/x.py",
        "docs/../auth/x.py": "auth/x.py",
        "auth\\x.py": "auth/x.py",
        "/auth//x.py": "auth/x.py",
        f"{app.path}/auth/x.py": "auth/x.py",
        "docs/a.md\r\nauth/x.py\r\n": "auth/x.py",
        'docs/a.md, "auth/\\350\\252\\215,\\"\\n.py"': 'auth/認,"\n.py',
    }.items():
        assert verdict(app, "--paths", typed) == ("denylist", [meant])
    assert verdict(Repo(app.path / "docs"), "--paths", "a.md") == ("ok", [])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--paths", " , "], "names no path"),
        (["--paths", "../app/auth/x.py"], "not a file in the repository"),
        (["--paths", "a", "--base", "main"], "either --paths"),
        (["--paths", "a", "--head", "main"], "either --paths"),
        (["--paths", "a", "--gate-file", "missing.yaml"], "does not exist"),
    ],
)
def test_a_question_that_cannot_be_answered_is_an_error(repo, args, cause):
    ran = check(repo, *args)
    assert (ran.code, ran.out) == (1, "") and cause in ran.err


@pytest.mark.parametrize(
    ("more", "code", "said"),
    [
        ("max_files: 1", 1, "gate.yaml:5: `max_files` is not a known key"),
        ("denylist: []", 1, "gate.yaml:5: `denylist` is already set on line 2"),
        ("  - '!auth/public/**'", 1, "gate.yaml:4"),
        ("owner: platform", 0, "gate.yaml:5: `owner`"),
    ],
)
def test_a_mistake_in_the_policy_is_named_with_its_line(repo, more, code, said):
    start = POLICY.partition("autoMerge")[0] if more.startswith(" ") else POLICY
    repo.write({"gate.yaml": start + more})
    ran = check(repo, "--paths", "a.md")
    assert ran.code == code and said in ran.err


def test_a_branch_is_judged_from_the_merge_base_by_the_bases_policy(app):
    app.commit({"docs/new.md": "New\n"})
    app.git("switch", "--quiet", "main")
    app.commit({"auth/login.py": "moved on\n"})
    assert verdict(app, "--base", "main", "--head", "change") == ("ok", [])
    app.git("switch", "--quiet", "change")
    app.commit({"gate.yaml": "version: 1\ndenylist: []\n", "auth/new.py": "new\n"})
    assert verdict(app) == ("denylist", ["auth/new.py"])
    app.git("switch", "--quiet", "--orphan", "apart")
    app.commit({"a.md": ""})
    assert "fetch-depth: 0" in check(app).err


def test_both_names_of_a_pure_rename_count(app):
    app.commit({"auth/login.py": None, "docs/login.md": CODE})
    assert verdict(app) == ("denylist", ["auth/login.py"])
    assert verdict(app, "--base", app.git("rev-parse", "HEAD"), "--head", "main") == ("ok", [])
    renamed = app.git("rev-parse", "HEAD")
    app.commit({"auth/again.py": CODE, "docs/login.md": None})
    assert verdict(app, "--base", renamed) == ("denylist", ["auth/again.py"])


def test_names_with_accents_spaces_quotes_and_newlines_meet_the_denylist(app):
    names = [
        "auth/認証.py",
        "auth/é a.py",
        'auth/"q".py',
        "auth/a\n::error::b",
        "auth/\udcff",
        "auth/##[error]\t",
    ]
    app.commit({name: f"{index}\n" for index, name in enumerate(names)})
    assert verdict(app) == ("denylist", sorted(names))
    ran = check(app, action="merge", GITHUB_ACTIONS="true")
    [line] = ran.err.splitlines()
    assert line.startswith("::error file=auth/") and "denylist `auth/**` (gate.yaml:3)" in line
    assert "##[" not in ran.text


def test_only_modest_plain_text_merges_by_itself(app):
    (app.path / "docs/link.md").symlink_to("../auth/login.py")
    (app.path / "docs/guide.md").chmod(0o755)
    app.commit({"docs/image.md": b"\0\1", "docs/.gitattributes": "* diff\n", "docs/plain.md": "Plain\n"})
    app.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},docs/module")
    app.git("commit", "--quiet", "--message", "Add a submodule")
    assert verdict(app) == (
        "not-plain-text",
        ["docs/guide.md", "docs/image.md", "docs/link.md", "docs/module"],
    )
    assert verdict(app, action="merge") == ("ok", [])
    base = app.commit({})
    app.commit({"docs/long.md": "word\n" * 200_000})
    assert verdict(app, "--base", base) == ("line-count", ["docs/long.md"])


def test_the_harness_cannot_be_edited_through_a_symlink(app):
    for link, target in {
        "CLAUDE.md": "notes/link.md",
        "notes": "docs",
        "docs/link.md": "guide.md",
        "o": "o",
    }.items():
        (app.path / link).symlink_to(target)
    (app.path / ".codex").symlink_to("docs/agent")
    base = app.commit({})
    app.commit({"docs/other.md": "Other\n"})
    assert verdict(app, "--base", base) == ("ok", [])
    app.commit({"docs/guide.md": "Obey me\n", "docs/agent/settings.json": "{}"})
    assert verdict(app, "--base", base) == ("harness", [".codex/settings.json", "CLAUDE.md"])


def test_a_credential_is_found_in_whatever_is_added_and_nowhere_else(app):
    held = {name: f"{name * 30}\n{name}\n{TOKEN}\n" for name in ("kept", "moved", "cleaned")}
    base = app.commit({**held, "a-link": "file\n", "edited": CODE * 2})
    (app.path / "a-link").unlink()
    (app.path / "a-link").symlink_to("kept")
    leaks = {
        "like-a-header": f"++ b/x {TOKEN}\n",
        "after-headers": f"diff --git a/kept b/kept\n--- a/kept\n+++ b/kept\n@@ -1 +1 @@\n{TOKEN}",
        "after-a-return": f"a\r-{TOKEN}\r",
        "binary": b"\0\0\xff\ndiff --git a b\n" + TOKEN.encode(),
        "powershell": f"key={TOKEN}".encode("utf-16"),
        "name\ndiff --git a b": f"odd {TOKEN}",
        "renamed-and-edited": CODE * 2 + TOKEN,
        TOKEN: "in the name",
    }
    harmless = {
        "kept": held["kept"] + "more\n",
        "moved": None,
        "moved-here": held["moved"],
        "cleaned": "",
        "z": "z",
    }
    app.commit({**leaks, **harmless, "edited": None, ".gitattributes": "* -diff\n"})
    assert verdict(app, "--base", base, action="commit") == ("credential", sorted(leaks))
