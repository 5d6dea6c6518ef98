import pytest

from loopwright.errors import LoopError
from loopwright.forge.clone import Clone
from loopwright.loops.slash_commands import expanded

FILES = {
    ".claude/skills/review-pr/SKILL.md": "\ufeff---\r\nname: look\r\n---\r\nReview $ARGUMENTS.\r\n",
    ".claude/commands/review-pr.md": "The skill wins.",
    ".claude/commands/ops/compare.md": "Compare $0 with $ARGUMENTS[1], not $2, for $1.50.",
    ".codex/skills/tidy/SKILL.md": "---\ndisable-model-invocation: true\n---\nTidy up.",
    ".claude/commands/empty.md": "---\nname: empty\n---\n",
    ".claude/commands/echo.md": "$ARGUMENTS " * 2000,
    "notes.md": "Anyone's patch can change this.",
}


@pytest.fixture
def expand(repo):
    repo.write(FILES)
    (repo.path / ".claude/commands/linked.md").symlink_to("../../notes.md")
    commit = repo.commit({})
    return lambda prompt: expanded(Clone.around(repo.path).git, commit, prompt)


def test_a_skill_or_command_gets_its_arguments(expand):
    expected = {
        "/review-pr 1234": "Review 1234.",
        " /look  it's \\1 $ARGUMENTS\n": "Review it's \\1 $ARGUMENTS.",
        '/ops:compare "a b" c': 'Compare a b with c, not $2, for $1.50.\n\nARGUMENTS: "a b" c',
        "/compare": "Compare $0 with $ARGUMENTS[1], not $2, for $1.50.",
        "/tidy docs": "Tidy up.\n\nARGUMENTS: docs",
    }
    assert {prompt: expand(prompt).partition("\n\n")[2] for prompt in expected} == expected
    assert ".codex/skills/tidy/SKILL.md" in expand("/tidy")


def test_other_prompts_stay_as_they_are(expand):
    for prompt in ("/etc/hosts is read by what?", "see /review-pr", "/ is the root"):
        assert expand(prompt) == prompt


def test_what_cannot_be_run_is_an_error(expand):
    for prompt, words in {
        "/reveiw-pr 1": "Did you mean `/review-pr`",
        "/linked": "no skill or command `/linked`",
        "/empty": "has no instructions",
        f"/echo {'x' * 20_000}": "longer than 25,000",
    }.items():
        with pytest.raises(LoopError, match=words):
            expand(prompt)
