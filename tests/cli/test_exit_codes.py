import pytest

from tests.rig import loopwright


@pytest.mark.parametrize(
    ("words", "helped"),
    [
        ("nonsense", "loopwright"),
        ("init --nonsense", "loopwright init"),
        ("run --issue twelve", "loopwright run"),
        ("gate check", "loopwright gate check"),
        ("stage make", "loopwright stage make"),
    ],
)
def test_a_usage_error_exits_1_and_never_looks_like_a_refusal(repo, words, helped):
    ran = loopwright(*words.split(), cwd=repo.path)
    assert (ran.code, ran.out) == (1, "")
    assert ran.err.endswith(f"\nFix: See `{helped} --help`.\n")


def test_asking_for_help_is_no_error(repo):
    assert [loopwright(*words, cwd=repo.path).code for words in (["-h"], ["--version"], [])] == [0, 0, 1]


def test_in_actions_a_usage_error_is_one_annotation_whatever_was_typed(repo):
    ran = loopwright("init", "x\n::warning::forged", cwd=repo.path, env={"GITHUB_ACTIONS": "true"})
    assert ran.err.startswith("::error::")
    assert len(ran.err.splitlines()) == 1
