"""What enters a patch, and that it comes out as it went in."""

import os

import pytest

from loopwright.errors import PatchError
from loopwright.workspace.changes import changes_between
from tests.fakes.messages import bash, call, making
from tests.rig import HONEST_FIX, SAMPLE, VERIFY, Repo, by_command, git, loop_yaml, loopwright

ODD_NAMES = [
    "café.txt", "two words ", 'a"b\'c', "line\nbreak", "tab\there", "return\r", "-rf", "*", "[x]",
    "back\\slash", ":(glob)", "#!", os.fsdecode(b"latin\xe9"),
]  # fmt: skip
BINARY = bytes(range(256)) * 4


def do(checkout, command):
    done = checkout.shell.run(command, 60)
    assert done.ok, done.output
    return done.output


def changed(checkout):
    return {change.path for change in changes_between(checkout.git, checkout.base, checkout.snapshot())}


def files_in(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts)
    return {
        str(path.relative_to(root)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def test_every_kind_of_change_survives_a_patch(checkout_of, repo):
    before = ["gone", "moved", "script", "to-folder", "to-link", "to-file/a", "folder-to-link/a", "emptied"]
    checkout = checkout_of(
        {name: f"{name}\n" * 20 for name in before}
        | {f"old/{name}": name.encode(errors="replace") for name in ODD_NAMES}
        | {"image": BINARY, "dos": b"a\r\nb\r\n"}
    )
    do(
        checkout,
        r"""set -e
        rm -r gone to-folder to-link to-file folder-to-link
        mv moved renamed; chmod +x script; : > emptied; : > empty
        mkdir to-folder; echo new > to-folder/a; echo new > to-file
        ln -s /nowhere to-link; ln -s to-folder folder-to-link
        cp -r old new; for name in old/*; do echo more >> "$name"; done
        printf '\0\377' >> image; printf 'a\r\nc \r\nno end' > dos""",
    )
    made, tree = files_in(checkout.root), checkout.snapshot()
    patch = checkout.git.diff(checkout.base, tree)
    changes = {change.path: change for change in changes_between(checkout.git, checkout.base, tree)}

    assert {f"new/{name}" for name in ODD_NAMES} <= changes.keys()
    assert set(changes["renamed"].names) == {"moved", "renamed"}
    assert [changes[name].special_kind for name in ("image", "script", "to-link")] == [
        "binary",
        "executable",
        "a symlink",
    ]
    checkout.switch(checkout.base)
    assert files_in(checkout.root) == files_in(repo.path)
    checkout.switch(checkout.git.apply(checkout.base, patch))
    assert files_in(checkout.root) == made
    (kept := repo.path.parent / "change.patch").write_bytes(patch)
    repo.git("apply", kept)
    assert files_in(repo.path) == made


@pytest.mark.slow
def test_odd_names_reach_the_branch(run_loop, repo):
    ran = run_loop(HONEST_FIX + r"""; echo 1 > $'caf\xe9'; echo 2 > $'é "a"\nb'""")

    assert repo.outcomes() == ["accepted"], ran.text
    names = repo.git("diff", "-z", "--name-only", "main", "agent/TASK-1").split("\0")
    assert {os.fsdecode(b"caf\xe9"), 'é "a"\nb'} <= set(names)


@pytest.mark.parametrize("rule", ["* text", "* text=auto", "* text eol=lf", "* eol=lf", "* text eol=crlf"])
@pytest.mark.slow
def test_a_one_line_edit_stays_one_line_whatever_the_line_endings(checkout_of, repo, rule):
    repo.commit({"dos file": b"a\r\nb\r\nc\r\n", "mixed": b"a\r\nb\nc\n", "unix": b"a\nb\nc\n"})
    repo.write({".gitattributes": f"{rule}\n.gitattributes -text\n"})
    repo.git("add", ".gitattributes")
    repo.git("commit", "--message", "Add attributes")
    checkout = checkout_of(None)
    assert (b"\r\n" in checkout.read("unix")) == ("crlf" in rule)

    do(checkout, "sed -i s/b/B/ 'dos file' mixed unix")

    tree = checkout.snapshot()
    assert checkout.git.read(tree, "dos file") == b"a\r\nB\r\nc\r\n"
    assert checkout.git.read(tree, "mixed") == b"a\r\nB\nc\n"
    assert checkout.git.read(tree, "unix") == b"a\nB\nc\n"


def test_a_warning_from_git_is_not_taken_for_its_answer(checkout_of):
    checkout = checkout_of({".gitattributes": "!negated text\n", "a": "a\n"}, setup=["touch left"])
    do(checkout, "echo b > a")
    assert changed(checkout) == {"a"}


def test_leftovers_stay_out_of_the_patch_and_stay_in_place(checkout_of):
    setup = r"""mkdir built ignored; touch built/a ignored/a '[x] ' $'new\nline' $'return\r'
        git init -q vendored; sed -i 1s/.*/stamped/ version; rm template"""
    files = {".gitignore": "ignored/\n", "version": "dev\n" + "-\n" * 9, "template": "t\n"}
    checkout = checkout_of(files, setup=[setup])
    assert changed(checkout) == set()

    do(checkout, ": > .gitignore; echo last >> version; touch built/b x")

    assert changed(checkout) == {".gitignore", "version", "x"}
    tree = checkout.snapshot()
    assert checkout.git.read(tree, "version") == b"dev\n" + b"-\n" * 9 + b"last\n"
    checkout.switch(checkout.base)
    checkout.switch(tree)
    do(
        checkout,
        r"grep stamped version && ls built/a ignored/a $'return\r' vendored/.git && test ! -e template",
    )


def test_a_change_to_what_setup_rewrites_is_refused_with_the_cause(checkout_of):
    checkout = checkout_of({"version": "dev\n"}, setup=["echo stamped > version"])
    do(checkout, "echo mine > version")
    with pytest.raises(PatchError, match="overlaps what `setup` or `verify` rewrites"):
        checkout.snapshot()


def test_a_switch_removes_what_hides_behind_a_gitignore(checkout_of):
    checkout = checkout_of({".gitignore": "*.o\n", "src/a": "a\n"})
    before = files_in(checkout.root)
    do(checkout, "echo '*' > src/.gitignore; touch src/hidden stale.o; git init -q nested")
    checkout.switch(checkout.base)
    assert files_in(checkout.root) == before
    assert not (checkout.root / "nested").exists()


def test_only_the_makers_work_is_published(run_loop, repo, model):
    designing = "echo '# mine' >> calc.py; echo plan > notes; rm tests/test_calc.py"
    model.script = making(
        f"{HONEST_FIX}\necho again > verify.log",
        designer=[bash(designing), call("submit", plan="Add.", criteria=[])],
    )
    ran = run_loop(
        None,
        {**SAMPLE, "lock": "1\n", "stamp": "1\n"},
        model.environ,
        agents={},
        setup=["echo 2 > lock; touch installed"],
        verify=[f"echo 2 > stamp; date > verify.log; {VERIFY}"],
    )

    assert repo.outcomes() == ["accepted"], ran.text
    assert repo.git("diff", "--name-only", "main", "agent/TASK-1").split() == ["calc.py", "tests/test_sum.py"]
    assert "mine" not in repo.git("show", "agent/TASK-1:calc.py")


def test_git_reads_and_applies_inside(checkout_of, repo):
    repo.commit({"old": "old\n"}, "The first commit")
    checkout = checkout_of()
    said = do(
        checkout,
        """set -e
        git diff-files --quiet
        sed -i 's/a - b/a + b/' calc.py
        git status --short; git log --format=%s
        git blame -s old; git grep -c add; git show HEAD:calc.py
        git diff > $TMPDIR/patch; git apply -R $TMPDIR/patch
        git diff --exit-code; git apply $TMPDIR/patch""",
    )
    assert " M calc.py" in said
    assert "The first commit" in said
    assert changed(checkout) == {"calc.py"}


@pytest.mark.slow
def test_tags_are_visible_and_other_branches_are_not(run_loop, repo):
    repo.commit(SAMPLE)
    repo.git("tag", "--annotate", "v1.2", "--message", "Release")
    repo.git("switch", "--create", "private")
    private = repo.commit({"plans": "later\n"})
    repo.git("tag", "v2")
    repo.git("switch", "main")

    ran = run_loop(f"{HONEST_FIX}\ngit describe > seen; git tag >> seen; ! git cat-file -e {private}")

    assert repo.outcomes() == ["accepted"], ran.text
    described = repo.git("describe", "main")
    assert repo.git("show", "agent/TASK-1:seen").split() == [described, "v1.2"]


@pytest.mark.slow
def test_a_shallow_clone_is_enough(repo, tmp_path):
    repo.commit(SAMPLE)
    repo.commit({"loop.yaml": loop_yaml(agents=by_command(f"git log && {HONEST_FIX}"))})
    git(tmp_path, "clone", "--depth=1", repo.path.as_uri(), "shallow")
    shallow = Repo(tmp_path / "shallow")
    shallow.task()

    ran = loopwright("run", cwd=shallow.path)

    assert shallow.outcomes() == ["accepted"], ran.text
    assert shallow.git("rev-parse", "agent/TASK-1^") == repo.git("rev-parse", "main")


def test_what_cannot_be_read_is_refused(checkout_of):
    checkout = checkout_of()
    do(checkout, "mkfifo pipe; ln -s loop loop; truncate -s 1G huge")
    for path in ("tests", "missing", "a\0b", "x" * 5000, "\ud800", "pipe", "loop", "huge"):
        with pytest.raises(PatchError):
            checkout.read(path)


@pytest.mark.parametrize(
    ("maker", "code"),
    [
        ("echo pixels > new.png", "needs-filter"),
        ("echo pixels > old.png", "needs-filter"),
        ("echo words > vault/new.txt", "needs-filter"),
        ("mv old.png moved.png; rm vault/old.txt", None),
    ],
)
def test_a_file_for_lfs_or_for_encryption_is_never_committed_plain(run_loop, repo, maker, code):
    files = {
        ".gitattributes": "*.png filter=lfs -text\n",
        "old.png": "version https://lfs.test/spec/v1\n",
        "vault/.gitattributes": "*.txt filter=git-crypt\n",
        "vault/old.txt": b"\0GITCRYPT\0",
    }

    ran = run_loop(maker, SAMPLE | files)

    assert ("agent/TASK-1" in repo.branches()) == (not code), ran.text
    assert ("stored through the filter" in ran.text) == bool(code)
    assert "patches/" not in repo.git("ls-tree", "-r", "loopwright/state")
