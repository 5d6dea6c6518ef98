"""Submodules are checked out, follow each tree, and are never dropped from a patch."""

import pytest

from loopwright.errors import PatchError
from loopwright.workspace.mirror import Token
from loopwright.workspace.submodules import Upstream, address_of, pointers
from tests.rig import Repo, loop_yaml, loopwright

ALLOWING_FOLDERS = ("-c", "protocol.file.allow=always")


def point(repo, path, commit, url=None):
    """Commit a pointer, as a clone does in which the submodule is not initialised."""
    (repo.path / path).mkdir(exist_ok=True, parents=True)
    if url:
        for key, value in (("path", path), ("url", url)):
            repo.git("config", "--file", ".gitmodules", f"submodule.{path}.{key}", value)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    return repo.commit({})


@pytest.fixture
def library(repo):
    """A submodule at its first commit. It has a second, and a submodule of its own."""
    inner, library = (Repo.create(repo.path.parent / name) for name in ("inner", "library"))
    library.commit({"answer": "41\n", "old": ""})
    library.first = point(library, "inner", inner.commit({"deep": "deep\n"}), "../inner")
    library.second = library.commit({"answer": "42\n", "old": None})
    point(repo, "vendor/lib", library.first, "../library")
    return library


def said(checkout, command):
    done = checkout.shell.run(command, 60)
    assert done.ok, done.output
    return done.output.split()


def test_submodules_are_checked_out_and_what_setup_builds_there_stays(checkout_of, library):
    setup = ["git submodule update --init", "echo built > vendor/lib/built"]
    checkout = checkout_of(setup=setup)
    said(checkout, "echo 0 > vendor/lib/answer; rm -r vendor/lib/inner; touch vendor/lib/stray")

    checkout.switch(checkout.base)

    assert said(
        checkout, "cd vendor/lib; cat answer inner/deep built; git rev-parse HEAD; ls stray* 2>&- || :"
    ) == [
        *("41", "deep", "built"),
        library.first,
    ]
    assert checkout.git.diff(checkout.base, checkout.snapshot()) == b""
    assert checkout.notes == []


def test_a_branch_that_moves_one_is_proven_with_it(repo, library):
    base = repo.commit({"loop.yaml": loop_yaml(verify=["grep 42 vendor/lib/answer && ! ls vendor/lib/old"])})
    point(repo, "vendor/lib", library.second)
    assert loopwright("prove", "--base", base, cwd=repo.path).json["verdict"] == "proven"

    point(repo, "vendor/lib", "1" * 40)
    ran = loopwright("prove", "--base", base, cwd=repo.path)
    assert ran.code == 1
    assert "`vendor/lib` is moved to 111111111111, which could not be fetched" in ran.err


def test_a_moved_submodule_is_published_with_its_pointer(run_loop, repo, library):
    ran = run_loop(f"echo {library.second} > vendor/lib/.git/HEAD; echo 'The answer.' > notes.md")
    assert repo.outcomes() == ["accepted"], ran.text
    assert repo.git("rev-parse", "agent/TASK-1:vendor/lib") == library.second


def test_what_no_pull_request_can_hold_is_refused(checkout_of, library):
    checkout = checkout_of()
    commit = "git -C vendor/lib -c user.name=A -c user.email=a@example.com commit -qam Fix"
    for command, refusal in (
        ("echo 42 > vendor/lib/answer", "in the submodule `vendor/lib` are changed: `answer`"),
        ("touch vendor/lib/inner/new", "in the submodule `vendor/lib/inner` are changed: `new`"),
        (f"echo 43 > vendor/lib/answer; {commit}", "must be pushed there first"),
    ):
        checkout.switch(checkout.base)
        said(checkout, command)
        with pytest.raises(PatchError, match=refusal):
            checkout.snapshot()


def test_a_tree_without_the_submodule_has_none_of_its_files(checkout_of, library):
    checkout = checkout_of()
    without = checkout.git.with_files(checkout.base, {"vendor/lib": None, "vendor/lib/own": b""})
    checkout.switch(without)
    assert said(checkout, "ls -A vendor/lib") == ["own"]
    assert checkout.snapshot() == without
    checkout.switch(checkout.base)
    assert said(checkout, "ls vendor/lib") == ["answer", "inner", "old"]


def test_the_clones_own_copy_needs_no_address_that_works(checkout_of, repo, library):
    repo.git(*ALLOWING_FOLDERS, "submodule", "update", "--init", "--recursive")
    library.path.rename(library.path.with_name("gone"))
    assert said(checkout_of(), "cat vendor/lib/answer vendor/lib/inner/deep") == ["41", "deep"]


def test_one_that_cannot_be_fetched_is_empty_and_that_is_said(checkout_of, repo):
    point(repo, "theme", "1" * 40, "../absent")
    checkout = checkout_of()
    checkout.switch(checkout.base)
    assert said(checkout, "ls -A theme") == []
    assert "`theme` is empty, since it could not be fetched" in checkout.notes[0]
    assert pointers(checkout.git, checkout.snapshot()) == {"theme": "1" * 40}
    said(checkout, "touch theme/new")
    with pytest.raises(PatchError, match="`theme` are changed"):
        checkout.snapshot()


@pytest.mark.parametrize("settings", [{"submodules": False}, {"setup": ["git clone -q . vendor/lib"]}])
def test_a_project_can_look_after_them_itself(checkout_of, library, settings):
    checkout = checkout_of(**settings)
    checkout.switch(checkout.base)
    assert "answer" not in said(checkout, "ls vendor/lib")
    assert checkout.git.diff(checkout.base, checkout.snapshot()) == b""
    assert checkout.notes == []


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("../lib.git", "https://example.com/owner/lib.git"),
        ("git@example.org:other/lib.git", "https://example.org/other/lib.git"),
        ("ssh://git@example.org:22/other/lib", "https://example.org/other/lib"),
        ("/srv/private", None),
        ("file:///srv/private", None),
        ("ext::command", None),
        ("--option", None),
    ],
)
def test_addresses(written, expected):
    assert address_of(written, "git@example.com:owner/app.git") == expected


def test_the_token_goes_only_to_the_repositorys_own_host():
    upstream = Upstream("https://example.com/owner/app.git", token=Token("dummy"))
    addresses = ("../lib", "https://example.org/owner/lib", "http://example.com/owner/lib")
    assert [bool(upstream.of_submodule("lib", each).token) for each in addresses] == [True, False, False]
